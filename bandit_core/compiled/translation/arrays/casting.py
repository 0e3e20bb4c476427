"""Numbers as the elements of arrays, and the dtype that several of them make."""

import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..emitter import LimitError, Value
from ..kinds import Number, Unsupported, number_of
from ..numbers import as_float, as_integer, cast, number_kind
from .words import compare, either, fail_if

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


def wrapped(t: "Translator", word: str, dtype: str) -> Value:
    """The low bits of a word, as an integer of `dtype`."""
    if spare := 64 - 8 * np.dtype(dtype).itemsize:
        word = t.compute(
            "ashr" if dtype[0] == "i" else "lshr", t.compute("shl", word, spare), spare
        )
    return number_in(word, dtype)


def converted(t: "Translator", value: Value, dtype: str) -> Value:
    """As `astype` converts an element."""
    source, target = number_kind(value), number_of(dtype)
    if source == target:
        return value
    if target.family is not int:
        return cast(t, value, target)
    if source.family is not float:
        return wrapped(t, value.word, dtype)
    # What NumPy makes of a float that is out of range depends on the processor.
    number, limits = as_float(t, value), np.iinfo(dtype)
    below = t.op(f"fcmp ule double {number}, {float(limits.min - 1):.1f}")
    above = t.op(f"fcmp uge double {number}, {float(limits.max + 1):.1f}")
    cause = f"a float does not fit in {dtype}: use a wider dtype, or np.clip"
    t.refuse(either(t, below, above), LimitError, cause)
    return number_in(t.op(f"fpto{'s' if limits.min else 'u'}i double {number} to i64"), dtype)


def assigned(t: "Translator", value: Value, dtype: str, error: type = OverflowError) -> Value:
    """As assigning converts a number. `error` is for an integer of Python's that does not fit."""
    if not isinstance(source := value.kind, Number):
        raise Unsupported("an element of an array must be a number: index the value, or use a list")
    if source == Number(int, size=source.size) and dtype == "float32":
        value = cast(t, value, Number(float))  # NumPy rounds it twice
    is_safe = (source.dtype or source.size == 1) and np.can_cast(dtype_of(source), dtype)
    if source.family is int and number_of(dtype).family is int and not is_safe:
        limits, bits = np.iinfo(dtype), 64 * source.size
        if isinstance(value.known, int) and limits.min <= value.known <= min(limits.max, 2**63 - 1):
            return number_in(str(int(value.known)), dtype)
        number = as_integer(t, value, bits)
        below = t.op(f"icmp slt i{bits} {number}, {limits.min}")
        above = t.op(f"icmp sgt i{bits} {number}, {min(limits.max, 2 ** (bits - 1) - 1)}")
        cause = f"an integer does not fit in {dtype}: use a wider dtype"
        fail_if(t, either(t, below, above), LimitError if source.dtype else error, cause)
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
