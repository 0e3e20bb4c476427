"""Python's statements."""

import ast
import builtins
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from . import calls, containers, expressions, objects, operators, structure
from .emitter import NONE, Meeting, Unreachable, Value, integer
from .kinds import Record, Unsupported, class_of

if TYPE_CHECKING:
    from .translator import Translator

_INSTEAD: dict[type, str] = {
    ast.Try: "try cannot be compiled: test for the case with if",
    ast.With: "with cannot be compiled: move it out of the rules",
    ast.Import: "import cannot be compiled: move it to the top of the file",
    ast.ImportFrom: "import cannot be compiled: move it to the top of the file",
    ast.ClassDef: "class cannot be compiled: move it to the top of the file",
}


def run(t: "Translator", nodes: Sequence[ast.stmt]) -> None:
    frame = t.frame
    if nodes and not all(map(_is_trivial, nodes)):
        t.mark(nodes[0])
    for node in nodes:
        frame.line = node.lineno
        try:
            with t.within(node):
                _run(t, node)
        except Unsupported as error:
            if frame.is_library:
                raise
            # A later pass, which knows wider kinds, may get through.
            t.errors.append(f"{t.place()}: {error}")
            raise Unreachable from None


def _is_trivial(node: ast.stmt) -> bool:
    if isinstance(node, ast.Return):
        return expressions.is_trivial(node.value)
    return isinstance(node, ast.Pass | ast.Break | ast.Continue | ast.Raise)


def _run(t: "Translator", node: ast.stmt) -> None:
    evaluate, frame = expressions.evaluate, t.frame
    match node:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.Nonlocal() | ast.Global():
            pass
        case ast.Expr(value):
            evaluate(t, value)
        case ast.Assign(targets, value):
            found = _result(t, value)
            for target in targets:
                assign(t, target, found)
        case ast.AnnAssign(target, _, optional):
            if optional:
                assign(t, target, _result(t, optional))
        case ast.AugAssign(target, op, value):
            read, write = _place(t, target)
            write(
                operators.in_place(t, expressions.OPERATORS[type(op)], read(), evaluate(t, value))
            )
        case ast.Return(optional):
            assert frame.returns
            t.go(frame.returns, _result(t, optional) if optional else NONE)
        case ast.If(test, then, otherwise):
            t.choose(
                expressions.condition(t, test), lambda: run(t, then), lambda: run(t, otherwise)
            )
        case ast.For() | ast.While():
            _loop(t, node)
        case ast.Continue() | ast.Break():
            t.go(frame.loops[-1][isinstance(node, ast.Break)])
        case ast.FunctionDef(name, decorator_list=[]):
            t.assign(expressions.variable_named(t, name), calls.closure(t, node))
        case ast.Assert(test):
            t.when(
                t.negated(expressions.condition(t, test)),
                lambda: t.fail(AssertionError, "it failed"),
            )
        case ast.Raise(error):
            _raise(t, error)
        case ast.Delete(targets):
            for target in targets:
                _delete(t, target)
        case ast.Match(subject, cases):
            _match(t, expressions.kept(t, subject), cases)
        case _:
            raise Unsupported(_INSTEAD.get(type(node), "this statement cannot be compiled"))


def _result(t: "Translator", node: ast.expr) -> Value:
    """The library may pass a generator on. In a user's code it might be read twice."""
    return (expressions.evaluate if t.frame.is_library else expressions.kept)(t, node)


def _place(
    t: "Translator", target: ast.expr
) -> tuple[Callable[[], Value], Callable[[Value], object]]:
    """What reads a variable, an attribute or an item, and what writes it."""
    match target:
        case ast.Name(name):
            variable = expressions.variable_named(t, name)
            return lambda: expressions.evaluate(t, target), lambda value: t.assign(variable, value)
        case ast.Attribute(inner, name):
            owner = expressions.evaluate(t, inner)
            return (
                lambda: t.split(owner, lambda each: objects.attribute(t, each, name)),
                lambda value: t.split(
                    owner, lambda each: objects.set_attribute(t, each, name, value)
                ),
            )
    assert isinstance(target, ast.Subscript)
    owner, index = expressions.kept(t, target.value), expressions.kept(t, target.slice)
    return (
        lambda: operators.get_item(t, owner, index),
        lambda value: operators.set_item(t, owner, index, value),
    )


def assign(t: "Translator", target: ast.expr, value: Value) -> None:
    if not isinstance(target, ast.Tuple | ast.List):
        _place(t, target)[1](value)
        return
    names = [each.value if isinstance(each, ast.Starred) else each for each in target.elts]
    star = next((n for n, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
    if star is None:
        parts = operators.unpacked(t, value, len(names))
    else:
        after = star + 1 - len(names)
        whole = value if isinstance(value.kind, Record) else t.invoke(list, value)
        parts = [operators.get_item(t, whole, integer(n)) for n in (*range(star), *range(after, 0))]
        middle = containers.record([integer(star), integer(after) if after else NONE, NONE], slice)
        parts.insert(star, t.invoke(list, operators.get_item(t, whole, middle)))
    for name, part in zip(names, parts, strict=True):
        assign(t, name, part)


def _loop(t: "Translator", node: ast.For | ast.While) -> None:
    frame, broken, ended = t.frame, t.meeting(), t.meeting()

    def body() -> None:
        frame.loops.append((following := t.meeting(), broken))
        try:
            if isinstance(node, ast.While):
                t.poll()
            t.run_to(following, lambda: run(t, node.body))
        finally:
            frame.loops.pop()
        frame.line = node.lineno
        t.meet(following)

    def take(item: Value) -> None:
        assert isinstance(node, ast.For)
        assign(t, node.target, item)
        body()

    def emit() -> None:
        if isinstance(node, ast.For):
            operators.iterate(t, expressions.evaluate(t, node.iter), take)
        else:
            t.loop(lambda: t.choose(expressions.condition(t, node.test), body, lambda: t.go(ended)))
            t.meet(ended)
        run(t, node.orelse)

    t.run_to(broken, emit)
    t.meet(broken)


def _raise(t: "Translator", error: ast.expr | None) -> None:
    """The error names the line, which shows the message that the user wrote."""
    name, message = error.func if isinstance(error, ast.Call) else error, "this error was raised"
    if isinstance(error, ast.Call) and error.args and t.frame.is_library:
        message = expressions.evaluate(t, error.args[0]).known
    if getattr(name, "id", "") == "Unsupported":
        raise Unsupported(message)
    t.fail(getattr(builtins, getattr(name, "id", ""), ValueError), message)


def _delete(t: "Translator", target: ast.expr) -> None:
    if isinstance(target, ast.Subscript):
        owner, index = expressions.evaluate(t, target.value), expressions.evaluate(t, target.slice)
        t.split(owner, lambda each: t.apply(objects.attribute(t, each, "__delitem__"), [index], {}))
    elif not isinstance(target, ast.Name):
        raise Unsupported("only an item can be deleted: set the attribute to None")


def _match(t: "Translator", subject: Value, cases: list[ast.match_case]) -> None:
    done = t.meeting()

    def attempt(case: ast.match_case, failed: Meeting) -> None:
        _pattern(t, subject, case.pattern, failed)
        if case.guard:
            _require(t, expressions.condition(t, case.guard), failed)
        run(t, case.body)

    def emit() -> None:
        for case in cases:
            failed = t.meeting()
            t.run_to(done, functools.partial(attempt, case, failed))
            t.meet(failed)

    t.run_to(done, emit)
    t.meet(done)


def _require(t: "Translator", condition: str, failed: Meeting) -> None:
    t.when(t.negated(condition), lambda: t.go(failed))


def _pattern(t: "Translator", subject: Value, pattern: ast.pattern, failed: Meeting) -> None:
    match pattern:
        case ast.MatchValue(value):
            _require(t, structure.is_equal(t, subject, expressions.evaluate(t, value)), failed)
        case ast.MatchSingleton(constant):
            _require(t, structure.is_same(t, subject, t.constant(constant)), failed)
        case ast.MatchAs(inner, name):
            if inner:
                _pattern(t, subject, inner, failed)
            if name:
                t.assign(expressions.variable_named(t, name), subject)
        case ast.MatchOr([first, *others]) if others:
            matched, missed = t.meeting(), t.meeting()
            t.run_to(matched, lambda: _pattern(t, subject, first, missed))
            rest = ast.MatchOr(others) if others[1:] else others[0]

            def try_rest() -> None:
                t.meet(missed)
                _pattern(t, subject, rest, failed)

            t.run_to(matched, try_rest)
            t.meet(matched)
        case ast.MatchSequence(parts):

            def emit(option: Value) -> None:
                _require(t, str(issubclass(class_of(option.kind), tuple | list)).lower(), failed)
                size = containers.length_of(t, option)
                _require(
                    t,
                    operators.truth(t, operators.binary(t, "eq", size, integer(len(parts)))),
                    failed,
                )
                for item, part in zip(
                    operators.unpacked(t, option, len(parts)), parts, strict=True
                ):
                    _pattern(t, item, part, failed)

            t.split(subject, emit)
        case _:
            raise Unsupported("this pattern cannot be compiled: use if and elif")
