"""The short steps that compile the toolkit's own functions give what the interpreter does."""

import numpy as np
import pytest

from bandit_core.compiled import inline, kernel

RECORDS = np.dtype([("count", np.int64), ("row", np.int16, 4)], align=True)


def ours(function):
    function.__module__ = "bandit_core"
    return inline(function)


@ours
def swaps(numbers, records, turns):
    first, second, third = 1, 2.5, numbers[0]
    for turn in range(turns):
        first, second = second, first
        if turn % 3:
            third, first = first, third + turn
    return first - 2 * second + 4 * third


@ours
def indexes(numbers, records, place):
    numbers[-place] += records[-1]["row"][place % 4]
    records[0]["row"][-1] = len(records[place % 2]["row"])
    return numbers[place] + numbers[-place] + records[0]["row"][3]


@ours
def compares(numbers, records, number):
    return max(number, 2, numbers[1]) + min(number, 2.5) + int(number / -2) + int(number > 1)


@ours
def half(number):
    if number == 3:
        raise ValueError("three")
    return None if number % 2 else number // 2


@ours
def passes_on_errors_and_none(numbers, records, number):
    found = half(number)
    return -1 if found is None else found + 0


@ours
def needs_all_of_numba(numbers, records, number):
    def doubled(value):
        return 2 * value

    return doubled(np.searchsorted(numbers, number))


def outcome(function, number):
    records = np.array([(1, (2, 3, 4, 5)), (6, (7, 8, 9, 10))], RECORDS)
    arguments = np.arange(0, 12, 2), records, number
    try:
        return function(*arguments)(*arguments), arguments[0].tolist()
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize(
    "function", [swaps, indexes, compares, passes_on_errors_and_none, needs_all_of_numba]
)
def test_compiled_and_interpreted_agree(function):
    for number in range(6):
        compiled = outcome(lambda *examples: kernel(function, *examples), number)
        assert compiled == outcome(lambda *examples: function, number)
