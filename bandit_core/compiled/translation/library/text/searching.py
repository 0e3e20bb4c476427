"""Finding a part of a text, and cutting the text there."""

from ...kinds import Given
from ...registry import method
from ..protocols import index
from .codes import as_text, codes_of, part_of
from .letters import is_space


def _is_at(text: str, part: str, start: int) -> bool:
    """The text must have room for the part there."""
    codes, wanted = codes_of(text), codes_of(part)
    return all(codes[start + place] == wanted[place] for place in range(len(wanted)))


def _first(text: str, part: str, start: int, end: int) -> int:
    for place in range(start, end - len(part) + 1):
        if _is_at(text, part, place):
            return place
    return -1


def _last(text: str, part: str, start: int, end: int) -> int:
    for place in range(end - len(part), start - 1, -1):
        if _is_at(text, part, place):
            return place
    return -1


def _place(given: Given, default: int, size: int) -> int:
    if given is None:
        return default
    place = index(given)
    return max(0, place + size) if place < 0 else min(place, size + 1)


def _span(text: Given, start: Given, end: Given) -> tuple[int, int]:
    """Unlike a slice's, the start may be past the end, where not even empty text is found."""
    size = len(as_text(text))
    return _place(start, 0, size), min(_place(end, size, size), size)


@method("find", str)
def find(text: Given, part: Given, start: Given = None, end: Given = None, /) -> int:
    start, end = _span(text, start, end)
    return _first(as_text(text), as_text(part), start, end)


@method("rfind", str)
def rfind(text: Given, part: Given, start: Given = None, end: Given = None, /) -> int:
    start, end = _span(text, start, end)
    return _last(as_text(text), as_text(part), start, end)


def _found(place: int) -> int:
    if place < 0:
        raise ValueError("the text is not there")
    return place


@method("index", str)
def index_(text: Given, part: Given, start: Given = None, end: Given = None, /) -> int:
    return _found(find(text, part, start, end))


@method("rindex", str)
def rindex(text: Given, part: Given, start: Given = None, end: Given = None, /) -> int:
    return _found(rfind(text, part, start, end))


@method("__contains__", str)
def has(text: Given, part: Given, /) -> bool:
    return _first(text := as_text(text), as_text(part), 0, len(text)) >= 0


@method("count", str)
def count(text: Given, part: Given, start: Given = None, end: Given = None, /) -> int:
    (start, end), text, part, total = _span(text, start, end), as_text(text), as_text(part), 0
    while (place := _first(text, part, start, end)) >= 0:
        total, start = total + 1, place + max(1, len(part))
    return total


def _has_at_edge(text: Given, parts: Given, start: Given, end: Given, is_end: bool) -> bool:
    start, end = _span(text, start, end)
    for part in parts if isinstance(parts, tuple) else (parts,):
        last = end - len(as_text(part))
        if start <= last and _is_at(text, part, last if is_end else start):
            return True
    return False


@method("startswith", str)
def startswith(text: Given, parts: Given, start: Given = None, end: Given = None, /) -> bool:
    return _has_at_edge(text, parts, start, end, False)


@method("endswith", str)
def endswith(text: Given, parts: Given, start: Given = None, end: Given = None, /) -> bool:
    return _has_at_edge(text, parts, start, end, True)


@method("removeprefix", str)
def removeprefix(text: Given, part: Given, /) -> Given:
    text, part = as_text(text), as_text(part)
    return part_of(text, len(part) * startswith(text, part), len(text))


@method("removesuffix", str)
def removesuffix(text: Given, part: Given, /) -> Given:
    text, part = as_text(text), as_text(part)
    return part_of(text, 0, len(text) - len(part) * endswith(text, part))


def _separator(given: Given) -> Given:
    if not (separator := as_text(given)):
        raise ValueError("the separator is empty")
    return separator


def _around(text: str, separator: str, place: int) -> Given:
    return part_of(text, 0, place), separator, part_of(text, place + len(separator), len(text))


@method("partition", str)
def partition(text: Given, separator: Given, /) -> Given:
    place = find(text := as_text(text), separator := _separator(separator))
    return (text, "", "") if place < 0 else _around(text, separator, place)


@method("rpartition", str)
def rpartition(text: Given, separator: Given, /) -> Given:
    place = rfind(text := as_text(text), separator := _separator(separator))
    return ("", "", text) if place < 0 else _around(text, separator, place)


@method("split", str)
def split(text: Given, /, sep: Given = None, maxsplit: Given = -1) -> Given:
    if sep is None:
        return _words(as_text(text), index(maxsplit))
    return _between(as_text(text), _separator(sep), index(maxsplit))


def _between(text: str, separator: str, most_cuts: int) -> Given:
    """An empty separator is found before each character, and at the end."""
    parts: list[str] = []
    start = ahead = 0
    while len(parts) != most_cuts and (end := _first(text, separator, ahead, len(text))) >= 0:
        parts.append(part_of(text, start, end))
        start, ahead = end + len(separator), end + max(1, len(separator))
    parts.append(part_of(text, start, len(text)))
    return parts


def _words(text: str, most_cuts: int) -> Given:
    words: list[str] = []
    codes, end = codes_of(text), 0
    while (start := end) < len(codes):
        end += 1
        if not is_space(codes[start]):
            while end < len(codes) and (len(words) == most_cuts or not is_space(codes[end])):
                end += 1
            words.append(part_of(text, start, end))
    return words


@method("replace", str)
def replace(text: Given, old: Given, new: Given, count: Given = -1, /) -> Given:
    return as_text(new).join(_between(as_text(text), as_text(old), index(count)))


def _is_stripped(code: int, characters: Given) -> bool:
    return is_space(code) if characters is None else code in codes_of(characters)


def _stripped(text: Given, characters: Given, at_start: bool, at_end: bool) -> Given:
    characters = None if characters is None else as_text(characters)
    codes = codes_of(text)
    start, end = 0, len(codes)
    while at_start and start < end and _is_stripped(codes[start], characters):
        start += 1
    while at_end and start < end and _is_stripped(codes[end - 1], characters):
        end -= 1
    return part_of(as_text(text), start, end)


@method("strip", str)
def strip(text: Given, characters: Given = None, /) -> Given:
    return _stripped(text, characters, True, True)


@method("lstrip", str)
def lstrip(text: Given, characters: Given = None, /) -> Given:
    return _stripped(text, characters, True, False)


@method("rstrip", str)
def rstrip(text: Given, characters: Given = None, /) -> Given:
    return _stripped(text, characters, False, True)
