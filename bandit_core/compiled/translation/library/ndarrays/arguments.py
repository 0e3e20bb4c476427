"""How NumPy's functions are offered, and how they read their arguments.

Each function has NumPy's names for its parameters, in NumPy's order. From the first parameter
that it lacks, the rest are taken only by name, so that no argument is ever misread or dropped.
"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ...arrays.conversion import as_array, is_sequence, plain, written_out
from ...arrays.indexing import is_integer
from ...arrays.views import View, checked_axis
from ...arrays.words import compare, fail_if
from ...kinds import BOOL, Given, Unsupported, number_of
from ...numbers import index_of
from ...registry import Macro, method, replaces
from ...values import Value, integer

if TYPE_CHECKING:
    from ...translator import Translator

FALSE, TRUE = Value(BOOL, ("0",), False), Value(BOOL, ("1",), True)

Emit = TypeVar("Emit", bound=Callable[..., Value | View])


def offered(
    *functions: Given, methods: str = "", of_scalars: bool = False
) -> Callable[[Emit], Emit]:
    """Have `emit` write the code of NumPy's `functions`, and of arrays' `methods`.

    It is called for each kind that the arguments may have. A parameter that is annotated as a
    `View` is given what `np.asarray` makes of its argument.
    """

    def register(emit: Emit) -> Emit:
        signature = inspect.signature(emit)
        title = f"np.{functions[0].__name__}" if functions else methods.split()[0]

        def call(t: "Translator", /, *arguments: Value, **keywords: Value) -> Value:
            try:
                bound = signature.bind(t, *arguments, **keywords).arguments
            except TypeError as error:
                taken = ", ".join(
                    _described(each) for each in list(signature.parameters.values())[1:]
                )
                raise Unsupported(f"{title}() is compiled only as ({taken}): {error}") from None
            is_array = {name: signature.parameters[name].annotation is View for name in bound}
            names = [*list(bound)[1:], *[""] * len(arguments)][: len(arguments)] + list(keywords)

            def run(*values: Value) -> Value:
                given = [
                    View(t, v) if is_array.get(n) else v for n, v in zip(names, values, strict=True)
                ]
                named = dict(zip(keywords, given[len(arguments) :], strict=True))
                found = emit(t, *given[: len(arguments)], **named)
                return found.value if isinstance(found, View) else found

            pairs = zip(names, (*arguments, *keywords.values()), strict=True)
            return t.split_all([as_array(t, v) if is_array.get(n) else v for n, v in pairs], run)

        found = Macro((emit.__module__, title), call, takes_unions=True)
        replaces(*functions)(found)
        method(methods, np.ndarray, *[np.generic] * of_scalars)(found)
        return emit

    return register


def _described(parameter: inspect.Parameter) -> str:
    return parameter.name + "=" * (parameter.kind is parameter.KEYWORD_ONLY)


def flag(value: Value, name: str) -> bool:
    if not isinstance(value.known, bool):
        raise Unsupported(f"{name} must be the same in every call: write True or False")
    return value.known


def dtype_in(value: Value, default: str = "") -> str:
    if value.known is None:
        return default
    try:
        if isinstance(value.known, type | str | np.dtype):
            return number_of(value.known).dtype
    except TypeError:
        pass
    raise Unsupported("a dtype must be the same in every call: write one, such as np.int8")


def whole(t: "Translator", value: Value) -> str:
    def emit(value: Value) -> Value:
        if not is_integer(value := plain(t, value)):
            raise Unsupported("this argument must be an integer: put int() around it")
        return integer(index_of(t, value))

    return t.split(value, emit).word


def wholes(t: "Translator", value: Value) -> list[str]:
    """One integer, or a tuple or a list of them."""
    if not is_sequence(value.kind):
        return [whole(t, value)]
    if (items := written_out(t, value)) is None:
        raise Unsupported(
            "a shape or a list of axes must have a fixed length: write (rows, columns)"
        )
    return [whole(t, item) for item in items]


def axes_in(t: "Translator", value: Value, rank: int) -> list[str]:
    axes = [checked_axis(t, word, rank) for word in wholes(t, value)]
    for number, axis in enumerate(axes):
        for other in axes[:number]:
            fail_if(t, compare(t, "eq", axis, other), ValueError, "an axis is named twice")
    return axes


def constants(words: list[str]) -> list[int]:
    if not all(word.lstrip("-").isdigit() for word in words):
        raise Unsupported("these axes must be the same in every call: write them as numbers")
    return list(map(int, words))
