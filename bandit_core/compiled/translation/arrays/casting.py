"""Numbers as the elements of arrays, and the dtype that several of them make."""

import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..kinds import Number, Unsupported, number_of
from ..numbers import astype, cast
from ..numbers.conversions import check_range
from ..values import Value
from .words import compare, either

if TYPE_CHECKING:
    from ..translator import Translator

_DTYPES = ("bool", "float32", "float64", *(f"{u}int{8 << n}" for u in ("", "u") for n in range(4)))

#: The dtypes that come together in one array.
Mix = frozenset[str]


def dtype_of(kind: Number) -> str:
    return kind.dtype or np.dtype(kind.family).name


def number_in(word: str, dtype: str) -> Value:
    """The number of a word that is within the range of `dtype`."""
    kind = number_of(dtype)
    return Value(kind, (word, "0")[: kind.size])


def converted(t: "Translator", value: Value, dtype: str) -> Value:
    """As `astype` converts an element."""
    return astype(t, value, number_of(dtype))


def assigned(t: "Translator", value: Value, dtype: str, error: type = OverflowError) -> Value:
    """As assigning converts a number. Where NumPy's versions differ on an integer that does not
    fit, `error` is a LimitError.
    """
    if not isinstance(value.kind, Number):
        raise Unsupported("an element of an array must be a number: index the value, or use a list")
    if error is OverflowError:
        return cast(t, value, number_of(dtype))
    if value.kind.family is int and number_of(dtype).family is int:
        check_range(t, value, number_of(dtype), error)
    return converted(t, value, dtype)


def bit_of(dtype: str) -> int:
    return 1 << _DTYPES.index(dtype)


def mixed(first: Iterable[Mix], second: Iterable[Mix]) -> set[Mix]:
    """What may be in two parts together."""
    return {a | b for a, b in itertools.product(first, second)}


def repeated(mixes: set[Mix]) -> set[Mix]:
    """What may be in one such part or more."""
    while (more := mixed(mixes, mixes)) != mixes:
        mixes = more
    return mixes


def promoted(mix: Mix) -> str:
    if {"float32", "uint16"} <= mix and mix & {"int8", "int16"}:
        raise Unsupported("the dtype of such a mixture depends on its order: use astype() first")
    return np.result_type(*mix).name if mix else "float64"


def for_dtype(
    t: "Translator", mixes: set[Mix], present: Callable[[], str], emit: Callable[[str], Value]
) -> Value:
    """Write `emit` for each dtype that `mixes` give. `present` gives the bits of the real mix."""
    masks: dict[str, list[int]] = {}
    for mix in sorted(mixes, key=sorted):
        masks.setdefault(promoted(mix), []).append(sum(map(bit_of, mix)))
    mask = present() if len(masks) > 1 else "0"

    def choose(dtype: str, *others: str) -> Value:
        if not others:
            return emit(dtype)
        is_it = either(t, *(compare(t, "eq", mask, str(each)) for each in masks[dtype]))
        return t.choose(is_it, lambda: emit(dtype), lambda: choose(*others))

    return choose(*masks)
