"""The `raise` and `try` statements. An error is only a status, which has its class and its line."""

import ast
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from . import containers, expressions, names, statements
from .emitter import CLASSES, LimitError, Meeting
from .kinds import Static, Struct, Unsupported
from .sources import yields
from .values import NONE, Value

if TYPE_CHECKING:
    from .translator import Translator


class Caught:
    """The class of what `except ... as` binds. It can only be raised again."""


def raise_(t: "Translator", node: ast.Raise) -> NoReturn:
    if node.exc is None:
        if not t.frame.handled:
            raise Unsupported("a bare raise must stand in its own except: raise a new error")
        t.leave(t.frame.handled[-1].word)
    call = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])
    raised = expressions.evaluate(t, call.func)
    if isinstance(raised.kind, Struct) and raised.kind.cls is Caught:
        t.leave(raised.word)
    cls = raised.known
    if not (
        isinstance(raised.kind, Static) and isinstance(cls, type) and issubclass(cls, Exception)
    ):
        raise Unsupported("name the error's class here, as in raise ValueError(...)")
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    known = [message_of(t, each) for each in given]
    message = known[0] if known and isinstance(known[0], str) else "this error was raised"
    if cls is Unsupported:
        raise Unsupported(message)
    if cls is StopIteration and any(frame.on_yield for frame in t.frame.callers()):
        t.fail(LimitError, "next() has found nothing, inside a generator")
    t.fail(cls, message)


def assert_(t: "Translator", node: ast.Assert) -> None:
    def fail() -> None:
        if node.msg:
            message_of(t, node.msg)
        t.fail(AssertionError, "it failed")

    if __debug__:
        t.when(t.negated(expressions.condition(t, node.test)), fail)


def message_of(t: "Translator", node: ast.expr) -> object:
    """The value of an error's argument, if that is a constant. The user's text is not built, since
    the error shows its line, but the values that go into it are worked out.
    """
    match node:
        case ast.JoinedStr(parts) | ast.Tuple(parts) if not t.frame.is_library:
            pass
        case ast.FormattedValue(part):
            parts = [part]
        case ast.Call(
            ast.Attribute(ast.Constant(), "format") | ast.Name("str" | "repr"), parts, []
        ):
            pass
        case ast.BinOp(left, ast.Add() | ast.Mod(), right) if (
            _has_text(left) and not t.frame.is_library
        ):
            parts = [left, right]
        case _:
            return expressions.evaluate(
                t, node.value if isinstance(node, ast.Starred) else node
            ).known
    for part in parts:
        message_of(t, part)
    return None


def _has_text(node: ast.expr) -> bool:
    return any(isinstance(getattr(each, "value", None), str) for each in ast.walk(node))


def unless(
    t: "Translator", error: type, body: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    """The value of `body`, or that of `otherwise` if it raises this error."""
    done, failed = t.meeting(), t.meeting()
    with t.handled_by(failed):
        t.run_to(done, body)

    def on_error() -> Value:
        status = t.meet(failed).word
        return t.choose(t.is_error_of(status, (error,)), otherwise, lambda: t.leave(status))

    t.run_to(done, on_error)
    return t.meet(done)


def try_(t: "Translator", node: ast.Try) -> None:
    if not node.finalbody:
        _handled(t, node)
        return
    if yields(node):
        raise Unsupported("finally cannot be compiled around a yield: return a list")
    frame = t.frame
    returns, loops = frame.returns, frame.loops
    assert returns
    outer = [returns, *(loops[-1] if loops else ())]
    inner = [t.meeting() for _ in outer]

    def attempt() -> None:
        frame.returns, frame.loops = inner[0], [(inner[1], inner[2])] if loops else []
        try:
            _handled(t, node)
        finally:
            frame.returns, frame.loops = returns, loops

    def on_the_way(own: Meeting) -> Value:
        value = t.meet(own)
        statements.run(t, node.finalbody)
        return value

    done = t.meeting()
    t.run_to(done, lambda: cleaned_up(t, attempt, lambda: statements.run(t, node.finalbody)))
    for own, target in zip(inner, outer, strict=True):
        t.run_to(target, functools.partial(on_the_way, own))
    t.meet(done)


def cleaned_up(
    t: "Translator", body: Callable[[], Value | None], end: Callable[[], object]
) -> Value:
    """The value of `body`. `end` follows it, and any error of it that could be caught."""
    done, failed = t.meeting(), t.meeting()
    with t.handled_by(failed):
        t.run_to(done, body)

    def on_error() -> None:
        status = t.meet(failed).word
        is_limit = t.test("eq", t.compute("and", status, CLASSES - 1), 0)
        with t.handled_by(None):
            t.give_up(is_limit, status)
        end()
        t.leave(status)

    t.run_to(done, on_error)
    value = t.meet(done)
    end()
    return value


def _handled(t: "Translator", node: ast.Try) -> None:
    done, passed, failed = t.meeting(), t.meeting(), t.meeting()
    with t.handled_by(failed if node.handlers else t.handler):
        t.run_to(passed, lambda: statements.run(t, node.body))

    def otherwise() -> None:
        t.meet(passed)
        statements.run(t, node.orelse)

    def on_error() -> None:
        status = t.meet(failed)
        for handler in node.handlers:
            t.frame.line = handler.lineno
            classes = _classes(t, handler.type)
            if yields(node) and issubclass(GeneratorExit, classes):
                raise Unsupported("name the error here, as in except IndexError")
            is_caught = t.is_error_of(status.word, classes)
            t.when(is_caught, functools.partial(_handle, t, handler, status, done))
        t.leave(status.word)

    t.run_to(done, otherwise)
    t.run_to(done, on_error)
    t.meet(done)


def _classes(t: "Translator", node: ast.expr | None) -> tuple[type, ...]:
    found = expressions.evaluate(t, node).known if node else BaseException
    classes = found if type(found) is tuple else (found,)
    if not all(isinstance(cls, type) and issubclass(cls, BaseException) for cls in classes):
        raise Unsupported("name the errors' classes here, as in except (IndexError, KeyError)")
    return classes


def _handle(t: "Translator", handler: ast.ExceptHandler, status: Value, done: Meeting) -> NoReturn:
    frame = t.frame
    if handler.name:
        names.write(t, handler.name, containers.struct([status], Caught))
    frame.handled.append(status)
    try:
        statements.run(t, handler.body)
    finally:
        frame.handled.pop()
    if handler.name:
        t.variables.pop(names.variable_named(t, handler.name), None)
    t.go(done, NONE)
