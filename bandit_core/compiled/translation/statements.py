"""Python's statements."""

import ast
import contextlib
import functools
import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from . import (
    containers,
    exceptions,
    expressions,
    functions,
    loops,
    names,
    objects,
    operators,
    patterns,
    subscripts,
)
from .emitter import Binding, Unreachable
from .kinds import Record, Unsupported
from .sources import local_names
from .values import NONE, Value, integer, static

if TYPE_CHECKING:
    from .translator import Translator

_INSTEAD: dict[type, str] = {
    ast.With: "with cannot be compiled: move it out of the rules",
    ast.ClassDef: "class cannot be compiled: move it to the top of the file",
    ast.FunctionDef: "a decorator cannot be compiled here: move the function out of this one",
    ast.ImportFrom: "this import cannot be compiled: move it to the top of the file",
}
_MOST_UNROLLED = 320  # nodes of syntax
_JUMPS = ast.Return | ast.Break | ast.Continue | ast.Raise


def run(t: "Translator", nodes: Sequence[ast.stmt]) -> None:
    frame = t.frame
    for place, node in enumerate(nodes):
        frame.line = node.lineno
        if frame.is_library:
            with t.within(node):
                _run(t, node)
            continue
        if (not place or _may_jump(nodes[place - 1])) and not all(map(_is_trivial, nodes[place:])):
            t.mark(node)
        variables = dict(t.variables) if t.is_listing else {}
        try:
            with t.within(node), refusals_noted(t):
                _run(t, node)
        except names.AlreadyRefused:
            t.variables = variables
            _go_past(t, node)


@contextlib.contextmanager
def refusals_noted(t: "Translator") -> Iterator[None]:
    """Note a refusal at the user's line. A later pass, which knows wider kinds, may get through."""
    try:
        yield
    except Unsupported as error:
        if t.frame.is_library:
            raise
        t.errors.setdefault(t.place(), str(error))
        raise (names.AlreadyRefused if t.is_listing else Unreachable) from None


@functools.lru_cache(maxsize=4096)
def _may_jump(node: ast.stmt) -> bool:
    return any(isinstance(each, _JUMPS) for each in ast.walk(node))


def _is_trivial(node: ast.stmt) -> bool:
    if isinstance(node, ast.Return):
        return expressions.is_trivial(node.value)
    return isinstance(node, ast.Pass | _JUMPS)


def _go_past(t: "Translator", node: ast.stmt) -> None:
    """Look for more refusals inside and after a statement that has been refused."""
    frame = t.frame
    if isinstance(node, ast.Return):
        assert frame.returns
        t.go(frame.returns, static(names.REFUSED.value))
    for name in local_names(ast.Module([node], [])) & frame.names:
        t.variables[frame.scope, name] = Binding(names.REFUSED)
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return
    inner = [*getattr(node, "handlers", ()), *getattr(node, "cases", ()), node]
    blocks = [getattr(each, part, []) for each in inner for part in ("body", "orelse", "finalbody")]
    frame.loops.append((t.meeting(), t.meeting()))
    for block in filter(None, blocks):
        with contextlib.suppress(Unreachable):
            t.when("undef", functools.partial(run, t, block))
    frame.loops.pop()


def _run(t: "Translator", node: ast.stmt) -> None:
    evaluate, frame = expressions.evaluate, t.frame
    match node:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.Nonlocal() | ast.Global():
            pass
        case ast.Expr(value):
            evaluate(t, value)
        case ast.Assign(targets, value):
            found = evaluate(t, value)
            for number, target in enumerate(targets):
                if number:  # as a generator would then have two names
                    containers.check_storable(found.kind)
                assign(t, target, found)
        case ast.AnnAssign(target, _, optional):
            if optional:
                assign(t, target, evaluate(t, optional))
        case ast.AugAssign(target, op, value):
            (read, write), name = _place(t, target), expressions.OPERATORS[type(op)]
            write(operators.in_place(t, name, read(), evaluate(t, value)))
        case ast.Return(optional):
            assert frame.returns
            if optional and frame.on_yield:
                raise Unsupported("a generator cannot return a value: yield it")
            t.go(frame.returns, evaluate(t, optional) if optional else NONE)
        case ast.If(test, then, otherwise):
            t.choose(
                expressions.condition(t, test), lambda: run(t, then), lambda: run(t, otherwise)
            )
        case ast.For() | ast.While():
            _loop(t, node)
        case ast.Continue() | ast.Break():
            t.go(frame.loops[-1][isinstance(node, ast.Break)])
        case ast.FunctionDef(name, decorator_list=[]):
            names.write(t, name, functions.closure(t, node))
        case ast.Assert():
            exceptions.assert_(t, node)
        case ast.Raise():
            exceptions.raise_(t, node)
        case ast.Try():
            exceptions.try_(t, node)
        case ast.Delete(targets):
            for target in targets:
                _delete(t, target)
        case ast.Match():
            patterns.match(t, node)
        case ast.Import() | ast.ImportFrom(level=0):
            _import(t, node)
        case _:
            raise Unsupported(_INSTEAD.get(type(node), "this statement cannot be compiled"))


def _place(
    t: "Translator", target: ast.expr
) -> tuple[Callable[[], Value], Callable[[Value], object]]:
    """What reads a variable, an attribute or an item, and what writes it."""
    match target:
        case ast.Name(name):
            return lambda: names.read(t, name), lambda value: names.write(t, name, value)
        case ast.Attribute(inner, name):
            owner = expressions.evaluate(t, inner)
            return (
                lambda: t.split(owner, lambda each: objects.attribute(t, each, name)),
                lambda value: t.split(
                    owner, lambda each: objects.set_attribute(t, each, name, value)
                ),
            )
    assert isinstance(target, ast.Subscript)
    owner, index = expressions.evaluate(t, target.value), expressions.evaluate(t, target.slice)
    return (
        lambda: subscripts.get_item(t, owner, index),
        lambda value: subscripts.set_item(t, owner, index, value),
    )


def assign(t: "Translator", target: ast.expr, value: Value) -> None:
    if not isinstance(target, ast.Tuple | ast.List):
        _place(t, target)[1](value)
        return
    targets = [each.value if isinstance(each, ast.Starred) else each for each in target.elts]
    star = next((n for n, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
    for own, part in zip(targets, spread_over(t, value, len(targets), star), strict=True):
        assign(t, own, part)


def spread_over(t: "Translator", value: Value, count: int, star: int | None) -> list[Value]:
    """A value for each of `count` targets. The one at the place `star` gets a list."""
    if star is None:
        return loops.unpacked(t, value, count)
    whole, after = (
        value if isinstance(value.kind, Record) else t.invoke(list, value),
        star + 1 - count,
    )
    is_short = t.test("slt", containers.length_of(t, whole).word, count - 1)
    t.refuse(is_short, ValueError, "there are not enough values to unpack")
    parts = [subscripts.get_item(t, whole, integer(n)) for n in (*range(star), *range(after, 0))]
    middle = containers.record([integer(star), integer(after) if after else NONE, NONE], slice)
    parts.insert(star, t.invoke(list, subscripts.get_item(t, whole, middle)))
    return parts


def _loop(t: "Translator", node: ast.For | ast.While) -> None:
    frame, broken, ended = t.frame, t.meeting(), t.meeting()
    passes = t.counter() if isinstance(node, ast.While) else None

    def body() -> None:
        frame.loops.append((following := t.meeting(), broken))
        try:
            if passes:
                t.poll_seldom(passes())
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
            source = expressions.iterable(t, node.iter)
            is_unrolled = not frame.is_library and _is_worth_unrolling(node, source)
            (containers.each_part if is_unrolled else loops.iterate)(t, source, take)
        else:
            t.loop(lambda: t.choose(expressions.condition(t, node.test), body, lambda: t.go(ended)))
            t.meet(ended)
        run(t, node.orelse)

    t.run_to(broken, emit)
    t.meet(broken)


def _is_worth_unrolling(node: ast.For, source: Value) -> bool:
    """A short loop over a few constants, such as a board's directions, can then work with each."""
    if not (isinstance(source.kind, Record) and type(source.known) is tuple):
        return False
    inside = [each for statement in node.body for each in ast.walk(statement)]
    is_innermost = not any(isinstance(each, ast.For | ast.comprehension) for each in inside)
    return is_innermost and len(inside) * len(source.known) <= _MOST_UNROLLED


def _delete(t: "Translator", target: ast.expr) -> None:
    match target:
        case ast.Subscript(inner, place):
            owner, index = expressions.evaluate(t, inner), expressions.evaluate(t, place)
            t.split(owner, lambda each: objects.required(t, "__delitem__", "del", each, index))
        case ast.Name(name):
            names.read(t, name)
            del t.variables[names.variable_named(t, name)]
        case _:
            raise Unsupported("only an item or a variable can be deleted: set this to None")


def _import(t: "Translator", node: ast.Import | ast.ImportFrom) -> None:
    for each in node.names:
        name = each.asname or each.name.partition(".")[0]
        try:
            module = importlib.import_module(getattr(node, "module", None) or each.name)
        except ImportError as error:
            raise Unsupported(f"{error}: take the line out") from None
        if isinstance(node, ast.ImportFrom):
            names.write(t, name, objects.attribute(t, static(module), each.name))
        else:
            names.write(t, name, static(module if each.asname else importlib.import_module(name)))
