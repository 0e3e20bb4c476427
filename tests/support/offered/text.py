"""Methods of text, and values as text."""

import enum
from dataclasses import dataclass

import numpy as np

TEXTS = [
    *("", "a", "aaa", " a b  c ", "a,b,,c", "it's 1x wORLD", "\x1c a\x85b\u3000"),
    *("ßǆÉ", "-12", "\u06634", "ZZ", "@[`{", " \t"),
]
NUMERALS = "7", "-012", "+1_0", " 11\n", "0b11", "1__0", "\u06634", "", "-", "z", "9" * 19, "1.0"


class Suit(enum.Enum):
    HEARTS = 1
    SPADES = 2


@dataclass
class Card:
    rank: int
    suit: Suit


class Square:
    def __init__(self, number):
        self.number = number

    def __repr__(self):
        return "abcdefgh"[self.number]


class Piece(Square):
    def __str__(self):
        return "piece"

    def __format__(self, spec):
        return spec + "!"


class Plain:
    pass


def case_cases(n):
    s = TEXTS[n]
    return s.upper(), s.lower(), s.casefold(), s.swapcase(), s.capitalize(), s.title()


def case_classes_of_characters(n):
    s = TEXTS[n]
    digits = s.isdigit(), s.isdecimal(), s.isnumeric()
    return digits, s.isupper(), s.islower(), s.isalpha(), s.isalnum(), s.isspace(), s.isascii()


def case_finding(n):
    return [
        (s.find(part, n), s.rfind(part, None, n), s.count(part, 1, n), part in s)
        for s in TEXTS[:5]
        for part in ("", "a", "aa")
    ]


def case_what_is_not_there_is_a_value_error(n):
    return TEXTS[n].index("a"), TEXTS[n].rindex("a", 1)


def case_edges(n):
    s = TEXTS[n]
    tests = s.startswith(("x", "a")), s.endswith(("c", "2"), 0, 6), s.startswith("", 2)
    return tests, s.removeprefix("a"), s.removesuffix("a"), s.strip(), s.lstrip("a "), s.rstrip()


def case_cutting(n):
    s = TEXTS[n]
    parts = s.split(), s.split(None, 1), s.split(",", maxsplit=2), s.partition(" ")
    return parts, s.rpartition(","), s.replace("", "-", 3), s.replace("a", "bb"), "+".join(s)


def case_an_empty_separator(n):
    return "a,b".split(TEXTS[n])


def case_padding(n):
    return "ab".center(n), "a".center(n, "*"), "ab".ljust(n), "ab".rjust(n, "."), "-1".zfill(n)


def case_characters(n):
    return chr(200_000 * n), ord(TEXTS[n % 3])


def case_text_as_an_integer(n):
    return int(NUMERALS[n])


def case_text_in_another_base(n):
    return int(NUMERALS[n], 36 if n % 2 else 2)


def case_text_as_a_float(n):
    return float("-inf"), float(NUMERALS[n])


def case_integers_as_text(n):
    return str(n * 10**20), repr(n), bin(n), oct(9 * n), hex(99 * n), str(np.int8(n)), format(n)


def case_other_values_as_text(n):
    card = Card(n, Suit.HEARTS if n > 0 else Suit.SPADES)
    simple = str(n > 0), str(None), str(n / 3), repr(TEXTS[n]), ascii(TEXTS[n]), repr(np.int8(n))
    return simple, str(card), str(card.suit), str([(n, "a"), {1: None}, Square(n)])


def case_a_users_text(n):
    return str(Square(n)), format(Square(n)), str(Piece(n)), repr(Piece(n)), format(Piece(n), "x")


def case_templates(n):
    braces = "{}:{!r} {x:>4}{{}}".format(n, "a", x=n), "{0[0]:{1}}".format([n], 3)
    percents = "%d%% %s %r" % (n > 0, Piece(n), None), "%05.1f" % n, "%s" % [n]  # noqa: UP031
    return braces, percents, format(n, "+03d"), format(n / 3, ".2f")


def refused_the_text_of_a_plain_object(n):
    "give its class a __repr__"
    return str([Plain()] * n)


def case_the_text_of_a_set(n):
    return str({n, 1, 8, "a"})


def refused_a_number_where_text_belongs(n):
    "this must be text"
    return ",".join([n])
