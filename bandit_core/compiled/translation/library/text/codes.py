"""Text as its codes, and text that is put together from parts."""

import sys
from typing import TYPE_CHECKING

from ...containers import seen_as, with_header
from ...kinds import Given, Unsupported
from ...memory import DATA
from ...numbers import index_of
from ...objects import plain
from ...registry import macro, method, replaces
from ...values import Value
from ..protocols import index, narrow

if TYPE_CHECKING:
    from ...translator import Translator

_LAST_CODE = sys.maxunicode
_TAKES_C_INT = sys.version_info < (3, 13)  # `chr` does


def as_text(value: Given) -> Given:
    if not isinstance(value, str):
        raise Unsupported("this must be text: put str() around it")
    return plain(value)


def codes_of(text: Given) -> Given:
    return seen_as(as_text(text), list)


@macro
def part_of(t: "Translator", text: Value, start: Value, stop: Value) -> Value:
    """`text[start:stop]`, for places that are in order and within it. It shares the codes."""
    first, last = index_of(t, start), index_of(t, stop)
    data = t.compute("add", t.load(text.word, DATA), t.compute("shl", first, 3))
    return with_header(t, t.types.text, t.compute("sub", last, first), -1, data)


@replaces(ord)
def ord_(text: Given, /) -> Given:
    if len(codes := codes_of(text)) != 1:
        raise TypeError("ord() takes one character")
    return codes[0]


@replaces(chr)
def chr_(code: Given, /) -> Given:
    if not 0 <= (code := index(code)) <= _LAST_CODE:
        if _TAKES_C_INT and not -(2**31) <= code < 2**31:
            raise OverflowError("no character has this code")
        raise ValueError("no character has this code")
    return seen_as([narrow(code)], str)


@method("join", str)
def join(separator: Given, parts: Given, /) -> Given:
    codes: list[int] = []
    is_first = True
    for part in parts:
        if not is_first:
            _add(codes, separator)
        _add(codes, part)
        is_first = False
    return seen_as(codes, str)


def _add(codes: list[int], text: Given) -> None:
    for code in codes_of(text):
        codes.append(code)


def _padded(text: Given, before: int, after: int, fill: Given) -> Given:
    if len(fill := as_text(fill)) != 1:
        raise TypeError("the fill must be one character")
    return "".join((fill * before, text, fill * after))


@method("ljust", str)
def ljust(text: Given, width: Given, fill: Given = " ", /) -> Given:
    return _padded(text, 0, index(width) - len(as_text(text)), fill)


@method("rjust", str)
def rjust(text: Given, width: Given, fill: Given = " ", /) -> Given:
    return _padded(text, index(width) - len(as_text(text)), 0, fill)


@method("center", str)
def center(text: Given, width: Given, fill: Given = " ", /) -> Given:
    spare = max(0, (width := index(width)) - len(as_text(text)))
    before = spare // 2 + (spare & width & 1)
    return _padded(text, before, spare - before, fill)


@method("zfill", str)
def zfill(text: Given, width: Given, /) -> Given:
    size = len(text := as_text(text))
    signs = int(size > 0 and (text[0] == "+" or text[0] == "-"))
    zeros = "0" * (index(width) - size)
    return "".join((part_of(text, 0, signs), zeros, part_of(text, signs, size)))
