"""The grammar's types, as tuples: `dict[int,T]` is `("dict", ("int",), ("T",))`.

A capital letter is a variable. T and U stand for any type, K for a hashable one, O for one that can
be sorted, N for a number, and D and E for dtypes, of which I is an integer's.
"""

import ast
import functools

NUMBERS = ["int", "int", "float", "bool", "number", "big"]
INTEGER_DTYPES = ["int64", "int64", "int8", "uint8", "int16", "int32", "uint32", "uint64"]
DTYPES = [*INTEGER_DTYPES, "int64", "float64", "float64", "float32", "bool_"]
_ORDERED = {*NUMBERS, "scalar", "str", "Point", "Card", "Rank", "Version", "tuple", "pair"}
_HASHABLE = {*_ORDERED, "Colour", "Suit", "Vector", "frozenset", "optional", "mixed"}


@functools.cache
def parsed(text):
    def convert(node):
        if isinstance(node, ast.Name):
            return (node.id,)
        return node.value.id, *map(convert, getattr(node.slice, "elts", [node.slice]))

    return convert(ast.parse(text, mode="eval").body)


def is_variable(type_):
    return len(type_[0]) == 1


def depth(type_):
    return 0 if type_[0] in DTYPES else 1 + max(map(depth, type_[1:]), default=0)


def _is_made_of(type_, names):
    return type_[0] == "scalar" or (
        type_[0] in names and all(_is_made_of(part, names) for part in type_[1:])
    )


def may_stand_for(variable, type_):
    """Whether the type variable called `variable` can be `type_`."""
    if variable in "DEI":
        return type_[0] in (INTEGER_DTYPES if variable == "I" else DTYPES)
    if variable == "N":
        return type_[0] in (*NUMBERS, "scalar")
    if variable == "K":
        return _is_made_of(type_, _HASHABLE)
    if variable == "O":
        return _is_made_of(type_, {*_ORDERED, "list"})
    return type_[0] not in (*DTYPES, "iterable", "iterator", "function", "any", "array")


def matched(pattern, type_, bound):
    """`bound` with the variables that make `pattern` equal to `type_`, or None if none do."""
    if is_variable(pattern):
        fits = bound.get(pattern[0], type_) == type_ and may_stand_for(pattern[0], type_)
        return bound | {pattern[0]: type_} if fits else None
    if pattern[0] != type_[0]:
        return None
    for inner, part in zip(pattern[1:], type_[1:], strict=True):
        if (bound := matched(inner, part, bound)) is None:
            return None
    return bound


def variables_in(pattern):
    if is_variable(pattern):
        return [pattern[0]]
    return [name for part in pattern[1:] for name in variables_in(part)]


def substituted(pattern, bound):
    if is_variable(pattern):
        return bound[pattern[0]]
    return pattern[0], *(substituted(part, bound) for part in pattern[1:])
