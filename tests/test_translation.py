"""Python's and NumPy's operations under `games.compiled`, against the interpreter."""

import copy
import functools
import itertools
import math
import operator
import re
import runpy
from dataclasses import dataclass

import numpy as np
import pytest
from support.differential import outcomes

import games
from bandit_core.compiled.errors import CompileError
from games.adapters.translated.adapter import checked_program

TABLE = {(0, 1): "up", (1, 0): [1, 2]}


@games.compiled
class Calculator:
    """Its states hold what a function gives for -6 to 6, so that the first use compares those."""

    players = 1

    def __init__(self, function):
        self.function = function

    def initial_state(self):
        return -6, None

    def player(self, state):
        return 0

    def actions(self, state):
        return [0] if state[0] <= 6 else []

    def step(self, state, action, rng):
        return (state[0] + 1, self.function(state[0], rng)), (0,)


def compare(function):
    checked_program(games.as_game(Calculator(function)))


def numbers(n, rng):
    whole = n // 4, n % -4, -n >> 1, n**3, ~n, divmod(n, 3), abs(n), n.bit_length(), n.bit_count()
    real = n / 4, n // 1.5, n % 2.5, round(n / 2), int(n / 4), math.floor(n / 4), 2.0**n, 2**-1
    mixed = n and 3, n or None, not n, -2 < n <= 3, True + (n > 0), min(n, 0.5), max(n, 1, -n)
    return whole, real, mixed, math.gcd(n, 12), n * 0x9E3779B97F4A7C15 * 0x7C15 & 0xFFFF


def wide_numbers(n, rng):
    big = n << 70
    mixed = (n * 0x9E3779B97F4A7C15 * 0xBF58476D1CE4E5B9) % 2**64
    return big // 7, big % 1000, big >> 68, float(big), ~big & 2**64 - 1, mixed, bin(big).count("1")


def iteration(n, rng):
    items = range(abs(n) % 4 + 1)
    for k in reversed(items):
        if k == 2:
            break
    else:
        k = None
    for j in items:

        def near(i, j=j):
            return abs(i - j)

        k = min(items, key=near) if j else k
    pairs = list(zip(items, "abc", itertools.chain(items, [7]), strict=False))
    orders = list(itertools.permutations(items, 2)), list(itertools.combinations(items, 2))
    total = functools.reduce(operator.add, map(abs, filter(None, items)), n)
    return k, pairs, orders, total, next((j for j in items if j > n), -1), list(enumerate(items, n))


def sets_and_dicts(n, rng):
    some, others = {n % 3, n % 5, 2}, frozenset(range(n))
    algebra = some | others, some & others, some - others, some ^ others, some <= others
    counts = dict.fromkeys(sorted(some), 0)
    for k in range(n):
        counts[k % 4] = counts.get(k % 4, 0) + 1
    counts.setdefault(9, n)
    del counts[2]
    return algebra, counts, list(counts.items()), TABLE.get((n, 1 - n)), counts == {9: n}


def text(n, rng):
    name = f"a{n}-" + "xO" * n
    parts = name.split("-"), name.upper(), name.replace("x", "yy"), name[::-1], "Ox" in name
    return parts, int(str(n)), ",".join(sorted(name)), name < "a2", name.startswith(("a-", "a1"))


def arrays(n, rng):
    a = (np.arange(12).reshape(3, -1) * n % 5).astype(np.int8)
    b = a.copy()
    b[1:, ::2] += 1
    b[b > 3] = -1
    b[0] = b[0, ::-1]
    totals = b.sum(), b.max(axis=0), b.argmin(), b.mean(), (b == a).all(axis=1), b.T @ np.ones(3)
    chosen = (
        b[tuple(np.argwhere(b == b.max())[0])],
        b[[0, 2]],
        b[[0, 1], [2, 3]],
        np.where(b < 0, 0.5, b),
        np.argwhere(b < 0),
        ~(b > 0),
    )
    moved = np.roll(b, n, axis=1), np.rot90(b, n), np.concatenate([a, b]), np.stack((a, b), axis=-1)
    return totals, chosen, moved, np.clip(b, 0, 2), np.sign(b), np.unique(a), np.abs(b).tolist()


def more_functions(n, rng):
    a = np.arange(6).reshape(2, 3) * n % 4
    edged = np.pad(a, 1), np.pad(a[0], 2, constant_values=7), np.hstack([a, a]), np.vstack([a, a])
    runs = [(k, len(list(run))) for k, run in itertools.groupby([1, 1, n])]
    sums = list(itertools.accumulate([1, n, 3])), math.comb(4, abs(n)), math.isclose(n / 10, 0.3)
    found = np.isin(a, [1, 2]), np.diff(a), np.delete(a[0], n % 3)
    return edged, runs, sums, found, hash((n, 1)) == hash((2, 1)), math.copysign(2, n)


def draws(n, rng):
    deck = list(range(5))
    rng.shuffle(deck)
    dice = rng.integers(1, 6, size=3, endpoint=True), rng.choice(9, 3, replace=False)
    return (
        deck,
        dice,
        rng.permutation(4),
        rng.choice(["a", "b"]),
        rng.binomial(5, 0.3),
        rng.uniform(),
    )


def recursion(n, rng):
    seen = set()

    def explore(k):
        if k in seen or k > 5:
            return 0
        seen.add(k)
        return 1 + explore(k + 1) + sum(explore(j) for j in (k + 2, n))

    return explore(n), {Point(n % 2), Point(1)}, (np.arange(9) * n)[np.array([[0, 4], [2, 8]])]


class Piece:
    weight = 1

    def __init__(self, place):
        self.place = place

    def worth(self):
        return self.weight * self.place


class King(Piece):
    def __init__(self, place, weight=5):
        super().__init__(place)
        self.weight = weight

    def worth(self):
        return super().worth() + 1


@dataclass(frozen=True)
class Point:
    x: int
    y: int = 0


def objects(n, rng):
    pieces = [Piece(n), King(n, weight=2), None]
    twins, total = copy.deepcopy([pieces, pieces]), 0
    twins[0][0].place += 1

    def count(piece):
        nonlocal total
        total += piece.worth() if isinstance(piece, Piece) else 100

    for piece in twins[1]:
        count(piece)
    return total, pieces[0].place, Point(n) == Point(1, 0), Point(n, 1) in [Point(2, 1)], twins[0]


@pytest.mark.parametrize(
    "function",
    [numbers, wide_numbers, iteration, sets_and_dicts, draws, objects, recursion]
    + [
        pytest.param(function, marks=pytest.mark.slow)
        for function in (text, arrays, more_functions)
    ],
)
def test_operations_agree_with_the_interpreter(function):
    compare(function)


def decomposes(n, rng):
    return np.linalg.det(np.ones((2, 2)))


def test_what_cannot_be_compiled_is_named_with_its_line_and_a_remedy():
    line, advice = decomposes.__code__.co_firstlineno + 1, r"det\(\) cannot be compiled: write it"
    with pytest.raises(ValueError, match=f"decomposes, .*.py line {line}, .*{advice}"):
        compare(decomposes)


def has_three_faults(n, rng):
    size = np.linalg.det(np.ones((2, 2)))
    if size > n:
        with np.errstate(all="ignore"):
            return size
    return sorted([n], key=lambda each: np.linalg.norm(each))


def test_every_refusal_is_found_at_once_and_none_for_what_follows_from_one():
    with pytest.raises(CompileError) as raised:
        compare(has_three_faults)
    first = has_three_faults.__code__.co_firstlineno
    lines = [int(re.search(r"line (\d+)", each)[1]) - first for each in raised.value.refusals]
    assert lines == [1, 3, 5]


def overflows_128_bits(n, rng):
    return n << 130


def changes_a_global(n, rng):
    TABLE[1, 0][0] = 1


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (overflows_128_bits, "too large"),
        (changes_a_global, "this changes .* a global"),
    ],
)
def test_a_value_that_would_differ_is_an_error_with_its_line(function, cause):
    with pytest.raises(ValueError, match=f"line {function.__code__.co_firstlineno + 1}, .*{cause}"):
        compare(function)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["snippets_1.py", "snippets_2.py"])
def test_each_known_snippet_gives_pythons_value_or_is_refused(shared_cases, file):
    names = runpy.run_path(str(shared_cases / "compiler" / file))
    snippets = {name: function for name, function in names.items() if name.startswith("t_")}
    same = 0
    for name, function in snippets.items():
        try:
            (found,) = outcomes(function, function.__defaults__)
        except CompileError as error:
            assert ": " in str(error).partition("`: ")[2], f"{name} is given no remedy"
        else:
            assert found.is_same or found.is_inexact, name
            same += found.is_same
    assert same > 0.7 * len(snippets)
