"""Arithmetic on lengths and strides. What is constant is worked out now, so that kinds keep it."""

import functools
import operator
from collections.abc import Iterable, Sequence

from ..emitter import Emitter

_COMPARISONS = {"eq": operator.eq, "ne": operator.ne, "slt": operator.lt, "sgt": operator.gt}


def is_constant(*words: str) -> bool:
    return all(word.lstrip("-").isdigit() and len(word) < 10 for word in words)


def add(t: Emitter, first: str, second: str) -> str:
    if is_constant(first, second):
        return str(int(first) + int(second))
    return first if second == "0" else second if first == "0" else t.compute("add", first, second)


def subtract(t: Emitter, first: str, second: str) -> str:
    if is_constant(second):
        return add(t, first, str(-int(second)))
    return t.compute("sub", first, second)


def multiply(t: Emitter, first: str, second: str) -> str:
    if is_constant(first, second):
        return str(int(first) * int(second))
    if "0" in (first, second):
        return "0"
    return first if second == "1" else second if first == "1" else t.compute("mul", first, second)


def product(t: Emitter, words: Iterable[str]) -> str:
    return functools.reduce(functools.partial(multiply, t), words, "1")


def divide(t: Emitter, first: str, second: str) -> str:
    """For a `first` of 0 or more, and a `second` of 1 or more."""
    if is_constant(first, second) and int(second):
        return str(int(first) // int(second))
    return first if second == "1" else t.compute("udiv", first, second)


def modulo(t: Emitter, first: str, second: str) -> str:
    """Python's `%`, for a `second` of 1 or more."""
    if is_constant(first, second):
        return str(int(first) % int(second))
    return from_end(t, t.compute("srem", first, second), second)


def compare(t: Emitter, name: str, first: str, second: str) -> str:
    if is_constant(first, second):
        return str(_COMPARISONS[name](int(first), int(second))).lower()
    return str(name == "eq").lower() if first == second else t.test(name, first, second)


def pick(t: Emitter, condition: str, first: str, second: str) -> str:
    if condition == "false" or first == second:
        return second
    return first if condition == "true" else t.select(condition, first, second)


def pick_at(t: Emitter, words: Sequence[str], place: str) -> str:
    found = words[0]
    for number, word in enumerate(words[1:], 1):
        found = pick(t, compare(t, "eq", place, str(number)), word, found)
    return found


def both(t: Emitter, *conditions: str) -> str:
    left = [each for each in conditions if each != "true"]
    if not left or "false" in left:
        return "false" if left else "true"
    return functools.reduce(lambda a, b: t.op(f"and i1 {a}, {b}"), left)


def either(t: Emitter, *conditions: str) -> str:
    left = [each for each in conditions if each != "false"]
    if not left or "true" in left:
        return "true" if left else "false"
    return functools.reduce(lambda a, b: t.op(f"or i1 {a}, {b}"), left)


def least(t: Emitter, first: str, second: str) -> str:
    return pick(t, compare(t, "slt", first, second), first, second)


def greatest(t: Emitter, first: str, second: str) -> str:
    return pick(t, compare(t, "sgt", first, second), first, second)


def magnitude(t: Emitter, word: str) -> str:
    return greatest(t, word, subtract(t, "0", word))


def from_end(t: Emitter, place: str, length: str) -> str:
    """A place, where a negative one counts from the end."""
    return add(t, place, pick(t, compare(t, "slt", place, "0"), length, "0"))


def is_outside(t: Emitter, place: str, length: str) -> str:
    if is_constant(place, length):
        return str(not 0 <= int(place) < int(length)).lower()
    return "true" if length == "0" else t.test("uge", place, length)


def fail_if(t: Emitter, condition: str, error: type, cause: str) -> None:
    if condition == "true":
        t.fail(error, cause)
    if condition != "false":
        t.refuse(condition, error, cause)


class Tally:
    """A word that changes as a loop runs."""

    def __init__(self, t: Emitter, start: str = "0") -> None:
        self._t, self._slot = t, t.slot()
        self.set(start)

    def get(self) -> str:
        return self._t.op(f"load i64, ptr {self._slot}")

    def set(self, word: str) -> None:
        self._t.do(f"store i64 {word}, ptr {self._slot}")

    def update(self, operation: str, word: str) -> str:
        """Give what it held before."""
        self.set(self._t.compute(operation, before := self.get(), word))
        return before

    def note(self, condition: str) -> None:
        self.update("or", pick(self._t, condition, "1", "0"))

    def is_set(self) -> str:
        return self._t.test("ne", self.get(), 0)
