"""Python's expressions."""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import TYPE_CHECKING

from . import (
    calls,
    comparisons,
    containers,
    functions,
    hashes,
    loops,
    names,
    objects,
    operators,
    statements,
    subscripts,
)
from .emitter import LimitError
from .kinds import Record, Struct, Unsupported, class_of, options_of
from .numbers import is_whole
from .registry import SPREAD
from .sources import local_names
from .values import NONE, Value, static

if TYPE_CHECKING:
    from .translator import Translator

#: The name in `operator` of each of Python's operators.
OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.MatMult: "matmul"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
# The low bits of their results depend on nothing but the low bits of their operands.
_MODULAR = (ast.Add, ast.Sub, ast.Mult, ast.BitOr, ast.BitXor, ast.LShift)
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


class _CannotWrap(Unsupported):
    """Something under a mask is not one of Python's integers."""


def evaluate(t: "Translator", node: ast.expr, wraps: bool = False) -> Value:
    """If it `wraps`, a mask is about to drop its high bits, so that it cannot overflow."""
    if isinstance(node, ast.Name):
        return names.read(t, node.id)
    frame = t.frame
    outer, frame.line = frame.line, node.lineno
    with t.within(node):
        value = _binary(t, node, wraps) if isinstance(node, ast.BinOp) else _evaluate(t, node)
    frame.line = outer
    if t.is_listing and names.REFUSED in options_of(value.kind):
        raise names.AlreadyRefused
    return value


def is_trivial(node: ast.expr | None) -> bool:
    """Whether it computes nothing, so that there is nothing in it to check."""
    if isinstance(node, ast.Tuple | ast.List):
        return all(map(is_trivial, node.elts))
    return node is None or isinstance(node, ast.Name | ast.Constant)


def in_branch(t: "Translator", node: ast.expr) -> Value:
    if not is_trivial(node):
        t.mark(node)
    return evaluate(t, node)


def item(t: "Translator", node: ast.expr) -> Value:
    """What a comprehension gives each time."""
    _mark_if_call(t, node)
    return evaluate(t, node)


def _mark_if_call(t: "Translator", node: ast.expr) -> None:
    """A mark on every operand of `and` would slow the loops in which a game spends its time."""
    if not t.frame.is_library and any(isinstance(each, ast.Call) for each in ast.walk(node)):
        t.mark(node)


def condition(t: "Translator", node: ast.expr) -> str:
    """Whether an expression is true. Unlike its value, that has the same kind for all operands."""
    if isinstance(node, ast.BoolOp):
        with t.within(node):
            value = _either(t, node.op, node.values, lambda part: t.boolean(condition(t, part)))
        return comparisons.condition_of(t, value)
    return operators.truth(t, evaluate(t, node))


def _evaluate(t: "Translator", node: ast.expr) -> Value:
    match node:
        case ast.Constant(value):
            return t.constant(value, is_lasting=True)
        case ast.Call():
            return _call(t, node)
        case ast.Attribute(ast.Call(ast.Name("super"), arguments, []), name):
            return _inherited(t, arguments, name)
        case ast.Attribute(owner, name):
            return t.split(evaluate(t, owner), lambda option: objects.attribute(t, option, name))
        case ast.Subscript(owner, index):
            return subscripts.get_item(t, evaluate(t, owner), evaluate(t, index))
        case ast.Compare(left, ops, rights):
            return _compare(t, evaluate(t, left), ops, rights)
        case ast.UnaryOp(ast.Not(), operand):
            return t.boolean(t.negated(condition(t, operand)))
        case ast.UnaryOp(op, operand):
            return operators.unary(t, OPERATORS[type(op)], evaluate(t, operand))
        case ast.BoolOp(op, parts):
            return _either(t, op, parts, functools.partial(evaluate, t))
        case ast.IfExp(test, then, otherwise):
            return t.choose(
                condition(t, test), lambda: in_branch(t, then), lambda: in_branch(t, otherwise)
            )
        case ast.NamedExpr(target, inner):
            names.write(t, target.id, evaluate(t, inner))
            return names.read(t, target.id)
        case ast.Slice(lower, upper, step):
            bounds = [evaluate(t, bound) if bound else NONE for bound in (lower, upper, step)]
            return containers.record(bounds, slice)
        case ast.Lambda():
            return functions.closure(t, node)
        case ast.Yield() | ast.YieldFrom():
            return _yield(t, node)
    return _collection(t, node)


def _collection(t: "Translator", node: ast.expr) -> Value:
    match node:
        case ast.Tuple(items):
            return _display(t, tuple, items)
        case ast.List(items):
            return _display(t, list, items)
        case ast.Set(items):
            return _set(t, node)
        case ast.Dict(keys, values):
            table = t.invoke(dict)
            for key, value in zip(keys, values, strict=True):
                if key is None:
                    objects.special(t, "__ior__", table, _mapping(evaluate(t, value)))
                else:
                    subscripts.set_item(t, table, evaluate(t, key), evaluate(t, value))
            return table
        case ast.GeneratorExp():
            return functions.generator_expression(t, node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp():
            return _comprehension(t, node)
        case ast.JoinedStr(parts):
            texts = containers.record([evaluate(t, part) for part in parts])
            return t.invoke(str.join, t.constant(""), texts)
        case ast.FormattedValue(inner, conversion, spec):
            found, specs = evaluate(t, inner), [evaluate(t, spec)] if spec else []
            if conversion in _CONVERSIONS:
                found = t.invoke(_CONVERSIONS[conversion], found)
            return t.invoke(format, found, *specs)
    raise Unsupported("this expression cannot be compiled: write it with plain loops and lists")


def _mapping(value: Value) -> Value:
    if not all(issubclass(getattr(kind, "cls", object), dict) for kind in options_of(value.kind)):
        raise Unsupported("** needs a dict here")
    return value


def _inherited(t: "Translator", arguments: list[ast.expr], name: str) -> Value:
    if len(arguments) == 2:
        after, own = (evaluate(t, each) for each in arguments)
    else:
        own = names.read(t, t.frame.function.__code__.co_varnames[0])
        after = names.read(t, "__class__")
    return t.split_all([after, own], lambda a, b: objects.inherited(t, a.known, b, name))


def _binary(t: "Translator", node: ast.BinOp, wraps: bool) -> Value:
    name, wraps = OPERATORS[type(node.op)], wraps and isinstance(node.op, _MODULAR)
    is_mask = name in ("and_", "mod") and isinstance(node.left, ast.BinOp)
    if is_mask and _is_plain_arithmetic(node.right):
        right = evaluate(t, node.right)
        mask = right.known - (name == "mod") if type(right.known) is int else -1
        if 0 <= mask < 2 ** min(t.bits, 127) and (name == "and_" or mask & mask + 1 == 0):
            try:
                with t.trial():
                    return operators.binary(t, name, evaluate(t, node.left, True), right)
            except _CannotWrap:
                pass
        return operators.binary(t, name, evaluate(t, node.left), right)
    left, right = evaluate(t, node.left, wraps), evaluate(t, node.right, wraps and name != "lshift")
    if wraps and not (is_whole(left) and is_whole(right)):
        raise _CannotWrap
    return operators.binary(t, name, left, right, wraps)


def _is_plain_arithmetic(node: ast.expr) -> bool:
    """Whether it may be worked out before what stands on its left."""
    others = ast.Call | ast.NamedExpr | ast.Subscript | ast.Div | ast.FloorDiv | ast.Mod
    return not any(isinstance(each, others) for each in ast.walk(node))


def _either(
    t: "Translator",
    op: ast.boolop,
    parts: Sequence[ast.expr],
    value_of: Callable[[ast.expr], Value],
) -> Value:
    first = value_of(parts[0])
    if len(parts) == 1:
        return first

    def others() -> Value:
        _mark_if_call(t, parts[1])
        return _either(t, op, parts[1:], value_of)

    is_true = operators.truth(t, first)
    return t.choose(
        is_true if isinstance(op, ast.Or) else t.negated(is_true), lambda: first, others
    )


def _compare(t: "Translator", left: Value, ops: list[ast.cmpop], rights: list[ast.expr]) -> Value:
    op, node = ops[0], rights[0]
    if isinstance(op, ast.In | ast.NotIn) and len(ops) == 1:
        if isinstance(node, ast.Set) and all(isinstance(n, ast.Constant) for n in node.elts):
            hashes.check_hashable(t, left)
            node = ast.List(node.elts)
        is_list = isinstance(node, ast.List)  # which need not be made, as nothing else can see it
        right = _display(t, tuple, node.elts) if is_list else evaluate(t, node)  # type: ignore[attr-defined]
    else:
        right = evaluate(t, node)
    if type(op) in OPERATORS:
        result = operators.binary(t, OPERATORS[type(op)], left, right)
    else:
        is_identity = isinstance(op, ast.Is | ast.IsNot)
        holds = (comparisons.is_same if is_identity else loops.contains)(t, right, left)
        result = t.boolean(holds if isinstance(op, ast.Is | ast.In) else t.negated(holds))
    if len(ops) == 1:
        return result
    is_true = operators.truth(t, result)
    return t.choose(is_true, lambda: _compare(t, right, ops[1:], rights[1:]), lambda: result)


def _items(t: "Translator", nodes: list[ast.expr]) -> list[tuple[bool, Value]]:
    """Each value, and whether it is a list of any length that a star spreads."""
    found: list[tuple[bool, Value]] = []
    for node in nodes:
        value = evaluate(t, node.value if isinstance(node, ast.Starred) else node)
        if not isinstance(node, ast.Starred):
            found.append((False, value))
        elif isinstance(value.kind, Record) and value.kind.cls is not slice:
            found += [(False, part) for part in containers.parts_of(value)]
        else:  # what comes later might change it
            is_safe = node is nodes[-1] or all(class_of(k) is tuple for k in options_of(value.kind))
            found.append((True, value if is_safe else t.invoke(list, value)))
    return found


def _display(t: "Translator", cls: type, nodes: list[ast.expr]) -> Value:
    """A tuple or a list that is written out."""
    pairs = _items(t, nodes)
    if any(is_star for is_star, _ in pairs):
        return containers.seen_as.emit(t, _joined(t, pairs), static(cls))
    items = [value for _, value in pairs]
    has_stars = any(isinstance(node, ast.Starred) for node in nodes)
    if cls is tuple and (not has_stars or operators.stays_fixed(t, items)):
        return containers.new_tuple(t, items)
    found = containers.new_container(t, cls, items)
    return Value(found.kind, found.words, display=tuple(items))


def _joined(t: "Translator", pairs: list[tuple[bool, Value]]) -> Value:
    found = containers.new_container(t, list, [])
    for is_star, value in pairs:
        objects.special(t, "extend" if is_star else "append", found, value)
    return found


def _set(t: "Translator", node: ast.Set) -> Value:
    if len(node.elts) > 2 and (frozen := _folded_set(t, node)):
        return t.invoke(set, frozen)
    found = t.invoke(set)
    for each in node.elts:
        is_star = isinstance(each, ast.Starred)
        value = evaluate(t, each.value if isinstance(each, ast.Starred) else each)
        objects.special(t, "update" if is_star else "add", found, value)
    return found


def _folded_set(t: "Translator", node: ast.Set) -> Value | None:
    """The frozenset that Python's compiler has made of constants. Its order may be its own."""
    literal = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp | ast.Subscript
    if not all(
        isinstance(n, literal) for n in ast.walk(node) if n is not node and isinstance(n, ast.expr)
    ):
        return None
    wanted = set(map(repr, {evaluate(t, each).known for each in node.elts}))
    for found in _constants_in(t.frame.function.__code__):
        if isinstance(found, frozenset) and set(map(repr, found)) == wanted:
            return t.constant(found, is_lasting=True)
    return None


def _constants_in(code: CodeType) -> Iterator[object]:
    for each in code.co_consts:
        yield from _constants_in(each) if isinstance(each, CodeType) else [each]


def iterable(t: "Translator", node: ast.expr) -> Value:
    """What a `for` goes through."""
    return (isinstance(node, ast.Set) and _folded_set(t, node)) or evaluate(t, node)


def _comprehension(t: "Translator", node: ast.ListComp | ast.SetComp | ast.DictComp) -> Value:
    outer, source = t.frame, iterable(t, node.generators[0].iter)
    if isinstance(node, ast.ListComp):
        found = containers.new_container(t, list, [])
    else:
        found = t.invoke(dict if isinstance(node, ast.DictComp) else set)

    def add() -> None:
        if isinstance(node, ast.DictComp):
            subscripts.set_item(t, found, item(t, node.key), item(t, node.value))
        else:
            objects.special(
                t, "add" if isinstance(node, ast.SetComp) else "append", found, item(t, node.elt)
            )

    own = local_names(node)
    frame = t.new_frame(
        outer.function, outer.lines, node, own, outer.is_library, outer, node.lineno
    )
    with t.entering(frame):
        clauses(t, node, source, add)
    return found


def clauses(
    t: "Translator", node: _Comprehension, source: Value, body: Callable[[], object]
) -> None:
    """Write `body` inside the loops and tests of a comprehension, whose first loop has `source`."""

    def loop(level: int) -> None:
        if level == len(node.generators):
            body()
            return
        clause = node.generators[level]

        def filtered(tests: list[ast.expr]) -> None:
            if tests:
                t.when(condition(t, tests[0]), lambda: filtered(tests[1:]))
            else:
                loop(level + 1)

        def take(value: Value) -> None:
            statements.assign(t, clause.target, value)
            filtered(clause.ifs)

        loops.iterate(t, iterable(t, clause.iter) if level else source, take)

    loop(0)


def _yield(t: "Translator", node: ast.Yield | ast.YieldFrom) -> Value:
    body = t.frame.on_yield
    assert body
    if isinstance(node, ast.YieldFrom):
        loops.iterate(t, evaluate(t, node.value), body)
    else:
        body(evaluate(t, node.value) if node.value else NONE)
    return NONE


def _call(t: "Translator", node: ast.Call) -> Value:
    callee, pairs, keywords = evaluate(t, node.func), _items(t, node.args), dict[str, Value]()
    for keyword in node.keywords:
        value = evaluate(t, keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif isinstance(value.kind, Struct) and value.kind.cls is functions.Keywords:
            keywords |= zip(value.kind.code, containers.parts_of(value), strict=True)
        else:
            raise Unsupported("** cannot be compiled for a dict: name each argument")
    if not any(is_star for is_star, _ in pairs):
        return t.apply(callee, [value for _, value in pairs], keywords)
    return t.split(callee, lambda each: _call_with_stars(t, each, pairs, keywords))


def _call_with_stars(
    t: "Translator", callee: Value, pairs: list[tuple[bool, Value]], keywords: dict[str, Value]
) -> Value:
    if id(callee.known) in SPREAD:
        items = pairs[0][1] if len(pairs) == 1 else _joined(t, pairs)
        return t.apply(static(SPREAD[id(callee.known)]), [items], keywords)
    count = calls.parameter_count(callee)
    if count is None or sum(is_star for is_star, _ in pairs) > 1:
        raise Unsupported("* needs a tuple of fixed length here: write the arguments out")
    count, arguments = max(0, count - len(keywords) - len(pairs) + 1), []
    for is_star, value in pairs:
        arguments += loops.unpacked(t, value, count, LimitError) if is_star else [value]
    return t.apply(callee, arguments, keywords)
