"""Letters, digits and their cases. The interpreter answers for text that is not ASCII."""

from collections.abc import Callable

from ...containers import seen_as
from ...host import interpreted
from ...kinds import Given
from ...registry import method
from .codes import as_text, codes_of

_CASE = ord("a") ^ ord("A")
_OTHER_SPACES = 0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000
_OnCodes = Callable[[list[int]], Given]


def is_space(code: int) -> bool:
    """For all of Unicode."""
    if code < 0x80:
        return 9 <= code <= 13 or 28 <= code <= 32
    return 0x2000 <= code <= 0x200A or code in _OTHER_SPACES


def _is_upper(code: int) -> bool:
    return ord("A") <= code <= ord("Z")


def _is_lower(code: int) -> bool:
    return ord("a") <= code <= ord("z")


def _is_letter(code: int) -> bool:
    return _is_lower(code | _CASE)


def _is_digit(code: int) -> bool:
    return ord("0") <= code <= ord("9")


def _in_case(code: int, is_upper: bool) -> int:
    return code ^ _CASE if _is_letter(code) and _is_upper(code) != is_upper else code


@method("isascii", str)
def isascii(text: Given, /) -> bool:
    return all(code < 0x80 for code in codes_of(text))


@method("isspace", str)
def isspace(text: Given, /) -> bool:
    return len(codes := codes_of(text)) > 0 and all(is_space(code) for code in codes)


def _for_ascii(names: str, cls: type) -> Callable[[_OnCodes], _OnCodes]:
    """Offer a function of ASCII's codes as the methods with these `names`, which give a `cls`."""

    def offer(function: _OnCodes, original: Given) -> None:
        @method(original.__name__, str)
        def on_text(text: Given, /) -> Given:
            if isascii(text):
                return function(codes_of(text))
            return interpreted(cls, original, as_text(text))

    def register(function: _OnCodes) -> _OnCodes:
        for name in names.split():
            offer(function, getattr(str, name))
        return function

    return register


@_for_ascii("isdigit isdecimal isnumeric", bool)
def _are_digits(codes: list[int]) -> bool:
    return len(codes) > 0 and all(_is_digit(code) for code in codes)


@_for_ascii("isalpha", bool)
def _are_letters(codes: list[int]) -> bool:
    return len(codes) > 0 and all(_is_letter(code) for code in codes)


@_for_ascii("isalnum", bool)
def _are_letters_or_digits(codes: list[int]) -> bool:
    return len(codes) > 0 and all(_is_letter(code) or _is_digit(code) for code in codes)


@_for_ascii("isupper", bool)
def _are_upper(codes: list[int]) -> bool:
    return any(_is_upper(code) for code in codes) and not any(_is_lower(code) for code in codes)


@_for_ascii("islower", bool)
def _are_lower(codes: list[int]) -> bool:
    return any(_is_lower(code) for code in codes) and not any(_is_upper(code) for code in codes)


@_for_ascii("upper", str)
def _upper(codes: list[int]) -> Given:
    return seen_as([_in_case(code, True) for code in codes], str)


@_for_ascii("lower casefold", str)
def _lower(codes: list[int]) -> Given:
    return seen_as([_in_case(code, False) for code in codes], str)


@_for_ascii("swapcase", str)
def _swapped(codes: list[int]) -> Given:
    return seen_as([_in_case(code, _is_lower(code)) for code in codes], str)


@_for_ascii("capitalize", str)
def _capitalized(codes: list[int]) -> Given:
    return seen_as([_in_case(codes[n], n == 0) for n in range(len(codes))], str)


@_for_ascii("title", str)
def _titled(codes: list[int]) -> Given:
    found, starts_word = [], True
    for code in codes:
        found.append(_in_case(code, starts_word))
        starts_word = not _is_letter(code)
    return seen_as(found, str)
