"""The user's classes: attributes, special methods, dataclasses, Enums and copies."""

import collections.abc
import copy
import dataclasses
import enum
import functools
import threading
from dataclasses import InitVar, dataclass, field
from typing import NamedTuple

import numpy as np


class Piece:
    weight, king = 1, 5
    __steps = (1, 2)

    def __init__(self, place):
        super().__init__()
        self.place, self.__secret = place, place + 1

    def worth(self):
        return self.weight * self.place + self.__secret + sum(self.__steps)

    @property
    def row(self):
        return self.place // 3

    @row.setter
    def row(self, row):
        self.place = 3 * row

    @classmethod
    def first(cls):
        return cls(0)

    @functools.cached_property
    def moves(self):
        return [self.place]


class King(Piece):
    king = None

    def __init__(self, place, weight=5):
        super(King, self).__init__(place)  # noqa: UP008
        self.weight = weight

    def worth(self):
        return super().worth() + 1


def case_inheritance(n):
    pieces = [Piece(n), King(n, weight=2), King.first()]
    pieces[0].row = n
    calls = [piece.worth for piece in pieces]
    kinds = [(isinstance(each, King), type(each) is Piece, each.king) for each in pieces]
    return (
        [call() for call in calls],
        kinds,
        pieces[0].row,
        issubclass(King, Piece),
        callable(calls[0]),
    )


def case_attributes_by_name(n):
    piece = Piece(n)
    if n > 0:
        setattr(piece, "extra", n)  # noqa: B010
    piece.moves.append(7)
    piece.place = 0
    return hasattr(piece, "extra"), getattr(piece, "extra", None), piece.moves, piece.extra


class Slotted:
    __slots__ = ("__own", "seen")

    def __init__(self, own):
        self.__own = own

    @property
    def broken(self):
        raise AttributeError

    def __getattr__(self, name):
        return self.__own


class Doubling:
    def __setattr__(self, name, value):
        object.__setattr__(self, name, 2 * value)


def case_hooks_on_attributes(n):
    slotted, doubling = Slotted(n), Doubling()
    doubling.count = n
    if n > 4:
        slotted.other = 1
    return slotted.seen, slotted.broken, doubling.count


class Vector(NamedTuple):
    x: int
    y: int = 0

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __radd__(self, other):
        return self if other == 0 else NotImplemented

    def __bool__(self):
        return self.x != 0


def case_named_tuples(n):
    vector = Vector(n)
    return (
        sum([vector, Vector(1, 2)]),
        bool(vector),
        vector._replace(y=n),
        vector == (n, 0),
        1 + vector if n > 4 else 0,
    )


@functools.total_ordering
class Rank:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value == (other.value if isinstance(other, Rank) else other)

    def __lt__(self, other):
        return self.value < other.value

    def __call__(self, extra):
        return self.value + extra

    def __neg__(self):
        return Rank(-self.value)


def case_special_methods(n):
    a, b = Rank(n), Rank(2)
    return a <= b, a > b, a >= b, a != b, n == b, [1, 2, 2].count(a), a(1), -a


class Hand(collections.abc.Sequence):
    def __init__(self, cards):
        self.cards = cards

    def __getitem__(self, place):
        return self.cards[place]

    def __len__(self):
        return len(self.cards)


def case_an_abstract_sequence(n):
    hand = Hand(list(range(n)))
    return list(hand), 2 in hand, list(reversed(hand)), bool(hand), hand.count(1)


@dataclass(order=True)
class Account:
    total: int
    bonus: InitVar[int] = 1
    history: list = field(default_factory=list, compare=False)

    def __post_init__(self, bonus):
        self.total += bonus


class Savings(Account):
    def __init__(self, total):
        super().__init__(total, 10)


@dataclass(frozen=True, slots=True)
class Point:
    x: int
    y: int = 0


def case_dataclasses(n):
    point = dataclasses.replace(Point(1), y=n)
    if n > 4:
        point.x = 2
    return (
        Account(n) < Account(1, 0),
        Savings(n),
        Account(9) == Savings(0),
        point,
        point in [Point(1, 2)],
    )


def case_a_dataclass_with_no_order(n):
    return Point(n) < Point(1) if n > 0 else None


class Colour(enum.IntEnum):
    RED, GREEN, BLUE = 1, 2, 4

    def other(self):
        return Colour(self % 4 * 2 or 1)


class Mark(str, enum.Enum):  # noqa: UP042
    CROSS, NOUGHT = "x", "o"


def case_enums(n):
    colour, mark = list(Colour)[n % 3], Mark.CROSS if n > 0 else Mark["NOUGHT"]
    numbers = (
        colour + 1,
        colour == 2,
        colour is Colour.BLUE,
        [0, 1, 2, 3, 4][colour],
        colour.other(),
    )
    texts = mark == "x", mark.upper(), mark[0], mark.name, mark.value, str(mark), {"x": 1}.get(mark)
    return numbers, texts, isinstance(colour if n else 1, Colour), len(Mark), Colour(n)


class Node:
    def __init__(self, parent):
        self.parent, self.children = parent, []
        if parent:
            parent.children.append(self)


def case_objects_that_link_to_each_other(n):
    root = Node(None)
    leaf = Node(Node(root) if n > 0 else root)
    twin_root, twin_leaf = copy.deepcopy((root, leaf))
    return twin_root, twin_leaf, twin_leaf.parent is twin_root, leaf in twin_root.children, root


class Board:
    def __init__(self, cells):
        self.cells, self.copies = cells, 0

    def __copy__(self):
        twin = object.__new__(Board)
        twin.__dict__.update(self.__dict__)
        twin.copies += 1
        return twin

    def __deepcopy__(self, memo):
        twin = memo[id(self)] = Board.__new__(Board)
        twin.cells, twin.copies = copy.deepcopy(self.cells, memo), self.copies + 10
        return twin


def case_own_ways_of_copying(n):
    board = Board([n])
    return copy.copy(board), board, copy.deepcopy([board, board, board.cells])


def case_copies_of_arrays(n):
    cells = np.zeros(4)
    twins = copy.deepcopy([cells, cells, cells.reshape(2, 2)])
    twins[0][0] = n
    return twins, twins[0] is twins[1], copy.copy(cells) is cells


class Table:
    def __init__(self):
        self.lock, self.seats = threading.Lock(), 4


TABLE, EMPTY = Table(), Piece(0)


def case_constants(n):
    board = [EMPTY, Piece(0)]
    return TABLE.seats + n, board[n % 2] is EMPTY, board.index(EMPTY), board


def refused_a_librarys_object(n):
    """this lock cannot be compiled"""
    return TABLE.lock.locked()


class Watching:
    def __getattribute__(self, name):
        return 1


def refused_getattribute(n):
    """this Watching cannot be compiled"""
    return Watching().anything


class Single:
    def __new__(cls):
        return EMPTY


def refused_new(n):
    """Single.__new__ cannot be compiled"""
    return Single()


class Forgetful:
    def __getstate__(self):
        return {}


def refused_getstate(n):
    """Forgetful.__getstate__ cannot be compiled"""
    return copy.deepcopy(Forgetful())
