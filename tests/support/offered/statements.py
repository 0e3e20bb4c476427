"""Errors, patterns, caches, decorators and printing."""

import functools
import sys
from collections import deque
from dataclasses import dataclass

SEEN = []


class Illegal(LookupError):
    pass


def _checked(n):
    if n == 2:
        raise Illegal(f"{n} is not allowed")
    assert n != 3
    return [10, 20][n] // n


def case_handlers(n):
    steps = []
    try:
        steps.append(_checked(n))
    except ZeroDivisionError:
        steps.append("zero")
    except (Illegal, AssertionError) as error:
        if n == 3:
            raise error
        steps.append("illegal")
    except LookupError:
        if n > 4:
            raise
    else:
        steps.append("passed")
    return steps


def case_finally(n):
    steps = []

    def attempt():
        for k in range(3):
            try:
                if k == n:
                    continue
                if k == -n:
                    return k
                steps.append(1 // (n - 4))
            finally:
                steps.append("end")

    try:
        return attempt(), steps
    except ArithmeticError:
        return steps


def case_what_a_message_is_made_of_is_worked_out(n):
    items = [1, 2]
    try:
        assert n > 0, items.pop()
        raise ValueError(f"{items.pop() // (n - 1)}")
    except (AssertionError, ValueError):
        return items


def case_a_global_behind_a_variable(n):
    def count():
        global SEEN
        return len(SEEN)

    SEEN = [n]
    return count(), SEEN


def case_pythons_own_errors(n):
    value = [None, 1, "a", (1,)][n % 4]
    try:
        return value + 1 if n > 0 else len(value) if n < -3 else value.missing
    except TypeError:
        return "type"


def case_variables_with_no_value(n):
    if n > 0:
        kept = n
    if n > 3:
        del kept
    return kept


@dataclass
class Move:
    start: int
    end: int


def case_patterns(n):
    subject = [None, Move(n, 2), (1, n, 3), deque([n, 1]), "ab", n][n % 6]
    match subject:
        case None | 5:
            return "nothing"
        case Move(start, end=2) if start > 0:
            return start
        case [first, *rest]:
            return first, rest
        case str() as text:
            return text
        case int(number):
            return number


@functools.cache
def _ways(steps):
    return 1 if steps < 2 else _ways(steps - 1) + _ways(steps - 2)


@functools.lru_cache(maxsize=8)
def _neighbours(place, size=3):
    return [(place[0] + step, place[1]) for step in range(size)]


def case_caches(n):
    return _ways(80 + n), _neighbours((n, 1)), _neighbours((n % 2, 1), size=2)


def _twice(function):
    @functools.wraps(function)
    def twice(*arguments, **keywords):
        return 2 * function(*arguments, **keywords)

    return twice


@_twice
def _scaled(n, by=1):
    import math

    return n * by + math.floor(0.5)


def case_decorators(n):
    return _scaled(n, by=3), _scaled(*[n])


def case_mixed_numbers(n):
    values = [1, 2.5, True, n]
    return values, [type(each) is int for each in values], values[2] is True, sum(values)


def case_masks(n):
    mixed = (n * 0x9E3779B97F4A7C15 * 0xBF58476D1CE4E5B9) % 2**64
    return mixed, n * 0x9E3779B97F4A7C15 * 0x7C15 & 0xFFFF, (n * 2**62 * 8 + 0.5) % 4


def case_printing(n):
    print(n, [n / 2], sep=";")  # noqa: T201
    print(*range(n))  # noqa: T201


def case_exit_in_a_branch_that_is_not_taken(n):
    return n if n < 9 else sys.exit(1)


def refused_with(n):
    """with cannot be compiled"""
    with open("log") as file:  # noqa: PTH123
        return file


def refused_a_change_to_a_global(n):
    """cannot change the global SEEN: keep it in the state"""
    global SEEN
    SEEN = [n]


def refused_a_cache_of_mixed_numbers(n):
    """numbers of several types"""
    return _neighbours((n, 1)), _neighbours((n / 1, 1))


@functools.cache
def _total(moves):
    return len(moves[0].seen)


class Log:
    def __init__(self):
        self.seen = []


def refused_a_cache_of_what_may_change(n):
    """take the cache off"""
    return _total((Log(),))
