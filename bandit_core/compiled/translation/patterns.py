"""The `match` statement."""

import ast
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from . import comparisons, containers, expressions, names, objects, operators, statements
from .emitter import Meeting
from .kinds import Unsupported, class_of
from .values import Value

if TYPE_CHECKING:
    from .translator import Translator

# One pattern in their brackets matches the value itself.
_WHOLE = (bool, int, float, str, list, tuple, dict, set, frozenset)
_Captures = dict[str, Value]


def match(t: "Translator", node: ast.Match) -> None:
    subject, done = expressions.evaluate(t, node.subject), t.meeting()
    containers.check_storable(subject.kind)

    def attempt(case: ast.match_case, failed: Meeting) -> None:
        for name, value in _matched(t, subject, case.pattern, failed).items():
            names.write(t, name, value)
        if case.guard:
            _require(t, expressions.condition(t, case.guard), failed)
        statements.run(t, case.body)

    def emit() -> None:
        for case in node.cases:
            failed = t.meeting()
            t.run_to(done, functools.partial(attempt, case, failed))
            t.meet(failed)

    t.run_to(done, emit)
    t.meet(done)


def _require(t: "Translator", condition: str | bool, failed: Meeting) -> None:
    t.when(
        t.negated(str(condition).lower() if isinstance(condition, bool) else condition),
        lambda: t.go(failed),
    )


def _matched(t: "Translator", subject: Value, pattern: ast.pattern, failed: Meeting) -> _Captures:
    """What the pattern captures. Python binds no name until all of a pattern has matched."""
    inside = (getattr(each, "name", None) for each in ast.walk(pattern))
    order = sorted({name for name in inside if name})

    def packed(found: _Captures) -> Value:
        return containers.record([found[name] for name in order])

    match pattern:
        case ast.MatchValue(value):
            _require(t, comparisons.is_equal(t, subject, expressions.evaluate(t, value)), failed)
            return {}
        case ast.MatchSingleton(constant):
            _require(t, comparisons.is_same(t, subject, t.constant(constant)), failed)
            return {}
        case ast.MatchAs(inner, name):
            found = _matched(t, subject, inner, failed) if inner else {}
            return found | ({name: subject} if name else {})
        case ast.MatchStar(name):
            return {name: subject} if name else {}
        case ast.MatchOr(choices):
            done = t.meeting()

            def attempt(choice: ast.pattern, missed: Meeting) -> Value:
                return packed(_matched(t, subject, choice, missed))

            def emit() -> None:
                for choice in choices:
                    t.run_to(done, functools.partial(attempt, choice, missed := t.meeting()))
                    t.meet(missed)
                t.go(failed)

            t.run_to(done, emit)
            captures = t.meet(done)
        case ast.MatchSequence():
            captures = t.split(subject, lambda each: packed(_sequence(t, each, pattern, failed)))
        case ast.MatchClass():
            captures = t.split(subject, lambda each: packed(_instance(t, each, pattern, failed)))
        case _:
            raise Unsupported("this pattern cannot be compiled: use if and elif")
    return dict(zip(order, containers.parts_of(captures), strict=True))


def _each_matched(
    t: "Translator", values: list[Value], patterns: list[ast.pattern], failed: Meeting
) -> _Captures:
    found: _Captures = {}
    for value, pattern in zip(values, patterns, strict=True):
        found |= _matched(t, value, pattern, failed)
    return found


def _sequence(
    t: "Translator", subject: Value, pattern: ast.MatchSequence, failed: Meeting
) -> _Captures:
    cls, parts = class_of(subject.kind), pattern.patterns
    _require(t, issubclass(cls, Sequence) and not issubclass(cls, str | bytes | np.ndarray), failed)
    star = next((n for n, each in enumerate(parts) if isinstance(each, ast.MatchStar)), None)
    least = t.constant(len(parts) - (star is not None))
    fits = operators.binary(t, "eq" if star is None else "ge", t.invoke(len, subject), least)
    _require(t, operators.truth(t, fits), failed)
    return _each_matched(t, statements.spread_over(t, subject, len(parts), star), parts, failed)


def _instance(
    t: "Translator", subject: Value, pattern: ast.MatchClass, failed: Meeting
) -> _Captures:
    cls = expressions.evaluate(t, pattern.cls)
    _require(t, operators.truth(t, t.invoke(isinstance, subject, cls)), failed)
    order = getattr(cls.known, "__match_args__", ())[: len(pattern.patterns)]
    is_whole = len(pattern.patterns) == 1 and cls.known in _WHOLE
    if len(order) + is_whole != len(pattern.patterns):
        raise Unsupported("this pattern cannot be compiled: name each attribute")
    values = [subject] * is_whole
    for name in (*order, *pattern.kwd_attrs):
        _require(t, operators.truth(t, t.invoke(hasattr, subject, t.constant(name))), failed)
        values.append(objects.attribute(t, subject, name))
    return _each_matched(t, values, [*pattern.patterns, *pattern.kwd_patterns], failed)
