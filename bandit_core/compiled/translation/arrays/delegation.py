"""What only NumPy itself can get exactly right, such as the order in which BLAS adds floats."""

from collections.abc import Callable
from types import NoneType, SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..containers import record
from ..host import interpreted
from ..kinds import Array, Given
from ..numbers import number_kind
from ..values import Value, integer, static
from .casting import dtype_of
from .views import View, allocated

if TYPE_CHECKING:
    from ..translator import Translator


def _array_in(words: tuple[int, ...], dtype: str) -> NDArray[np.generic]:
    rank = len(words) // 2
    interface = {"version": 3, "typestr": np.dtype(dtype).str, "data": (words[0], False)}
    interface |= {"shape": words[1 : 1 + rank], "strides": words[1 + rank :]}
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def by_numpy(result: View, function: Callable[..., Given], *operands: Value) -> None:
    """Fill `result` from a function that the interpreter runs on the operands' own memory."""
    t, values = result.t, [result.value, *operands]
    dtypes = [value.kind.dtype if isinstance(value.kind, Array) else "" for value in values]

    def described(value: Value) -> Value:
        if not isinstance(value.kind, Array):
            return value
        view = View(t, value)
        return record([integer(word) for word in (view.data, *view.shape, *view.strides)])

    def run(*given: Given) -> None:
        pairs = zip(given, dtypes, strict=True)
        out, *arguments = (_array_in(each, dtype) if dtype else each for each, dtype in pairs)
        out[...] = function(*arguments)

    interpreted.emit(t, static(NoneType), static(run), *map(described, values))


def corrected(
    t: "Translator",
    is_doubtful: str,
    found: Value,
    function: Callable[..., Given],
    *operands: Value,
) -> Value:
    """A new array or a number, or what NumPy gives in its place if it `is_doubtful`."""
    if isinstance(found.kind, Array):
        t.when(is_doubtful, lambda: by_numpy(View(t, found), function, *operands))
        return found

    def number() -> Value:
        by_numpy(result := allocated(t, [], dtype_of(number_kind(found))), function, *operands)
        return result.get("0")

    return t.choose(is_doubtful, number, lambda: found)
