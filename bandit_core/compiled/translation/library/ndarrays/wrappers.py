"""An array's elements as other objects: a number, lists, `flat` and bytes."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ... import containers
from ...arrays.casting import assigned
from ...arrays.conversion import plain
from ...arrays.indexing import checked_place, is_integer
from ...arrays.views import View
from ...arrays.words import compare, fail_if
from ...emitter import LimitError
from ...kinds import Array, Given, Unsupported
from ...numbers import index_of, is_nonzero
from ...registry import macro, method
from ...values import NONE, Value
from .arguments import offered

if TYPE_CHECKING:
    from ...translator import Translator

_EMPTY_HAS_NO_TRUTH = np.lib.NumpyVersion(np.__version__) >= "2.2.0"


@macro
def _only(t: "Translator", array: Value) -> Value:
    a, cause = View(t, array), "only an array of one element has a value: use any() or all()"
    fail_if(t, compare(t, "ne", a.size(), "1"), ValueError, cause)
    return a.get("0")


@method("item", np.ndarray)
def item(a: Given, /) -> Given:
    return _only(a).item()


@offered(methods="__bool__")
def is_true(t: "Translator", a: View, /) -> Value:
    if not _EMPTY_HAS_NO_TRUTH:
        fail_if(t, compare(t, "eq", a.size(), "0"), LimitError, "the array is empty: test its size")
    return t.boolean(is_nonzero(t, _only.emit(t, a.value)))


@method("tolist", np.ndarray)
def tolist(a: Given, /) -> Given:
    if a.ndim == 0:
        return a.item()
    return [part.item() if a.ndim == 1 else part.tolist() for part in a]


def _flat_offset(a: View, index: Value) -> str:
    if not is_integer(index := plain(a.t, index)):
        raise Unsupported("flat is compiled only with an integer index: use ravel()")
    return a.flat_offset(checked_place(a.t, index_of(a.t, index), a.size()))


@macro
def _flat_item(t: "Translator", array: Value, index: Value) -> Value:
    return (a := View(t, array)).get(_flat_offset(a, index))


@macro
def _set_flat_item(t: "Translator", array: Value, index: Value, value: Value) -> Value:
    (a := View(t, array)).check_writable()
    a.set(_flat_offset(a, index), assigned(t, plain(t, value), a.dtype, LimitError))
    return NONE


class Flat:
    """`array.flat`. As in NumPy, it is read once, and starts again when it is indexed."""

    def __init__(self, base: Given) -> None:
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __eq__(self, other: object) -> bool:
        raise Unsupported("flat cannot be compared when compiled: use ravel()")

    def __iter__(self) -> Iterator[Given]:
        while self.index < self.base.size:
            self.index += 1
            yield _flat_item(self.base, self.index - 1)

    def __getitem__(self, index: Given) -> Given:
        self.index = 0
        return _flat_item(self.base, index)

    def __setitem__(self, index: Given, value: Given) -> None:
        self.index = 0
        _set_flat_item(self.base, index, value)


@functools.cache
def _flat_class(dtype: str, rank: int) -> type:
    """The fields of a class have one kind, so each family of arrays has a class of its own."""
    return type("flatiter", (Flat,), {"__module__": __name__})


def flat_of(t: "Translator", array: Value) -> Value:
    assert isinstance(array.kind, Array)
    return t.invoke(_flat_class(array.kind.dtype, len(array.kind.shape)), array)


class Bytes:
    """What `tobytes` gives, to be compared or used as a key. Each character is a byte."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __bytes__(self) -> bytes:
        return self._text.encode("latin-1")

    def __repr__(self) -> str:
        return repr(bytes(self))

    def __len__(self) -> int:
        return len(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bytes) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)


@offered(methods="tobytes")
def tobytes(t: "Translator", a: View, /) -> Value:
    row = a.raveled()
    count = t.compute("mul", row.size(), row.width)
    codes = t.allocate(count)
    octets = View(t, Value(Array("uint8", (None,)), (row.data, row.block, count, "1")))
    t.repeat(lambda: count, lambda place: t.store(octets.at(place).word, codes, place))
    return t.invoke(Bytes, containers.with_header(t, t.types.text, count, -1, codes))
