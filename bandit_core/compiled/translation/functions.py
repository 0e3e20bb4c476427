"""Runs the body of a function, and makes closures and generators.

Those two are values whose parts are their variables. A closure takes the values of the outer
variables that it uses, if these cannot change any more. If they can, it reads them in their frame,
and cannot leave it. A generator's body is written out in the loop that reads it, so it can be read
only once.
"""

import ast
import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import FunctionType, GeneratorType
from typing import TYPE_CHECKING

from . import expressions, loops, names, statements
from .containers import parts_of, record, struct
from .kinds import Given, Static, Struct, Unsupported, own_kinds
from .registry import Lazy
from .sources import Definition, is_settled, local_names, outer_names, yields
from .values import NONE, Value

if TYPE_CHECKING:
    from .translator import Frame, Translator

_SOURCE = ".0"  # the first iterable of a generator expression
_DEFAULT = "="  # before the name of a parameter


class Keywords:
    """The class of `**keywords`, which can only be passed on. Its code is their names."""


@dataclass(frozen=True)
class Code:
    """A function's syntax, and the `names` of the values that it runs with."""

    node: Definition | ast.GeneratorExp
    function: FunctionType  # whose globals it sees
    names: tuple[str, ...]
    scopes: frozenset[int] = frozenset()  # of the frames whose variables it reads
    enclosing: "Frame | None" = field(default=None, compare=False)
    lines: list[str] = field(default_factory=list, compare=False)
    is_library: bool = field(default=False, compare=False)


def run(
    t: "Translator",
    code: Code,
    values: Sequence[Value],
    on_yield: Callable[[Value], object] | None = None,
) -> Value:
    node, own = code.node, local_names(code.node).union(code.names)
    frame = t.new_frame(code.function, code.lines, node, own, code.is_library, code.enclosing)
    frame.returns, frame.line, frame.on_yield = t.meeting(), node.lineno, on_yield

    def emit() -> Value:
        with t.entering(frame):
            for name, value in zip(code.names, values, strict=True):
                t.assign((frame.scope, name), value)
            if isinstance(node, ast.Lambda):
                with statements.refusals_noted(t):
                    return expressions.in_branch(t, node.body)
            if isinstance(node, ast.GeneratorExp):
                assert on_yield
                source, item = values[-1], node.elt
                expressions.clauses(t, node, source, lambda: on_yield(expressions.item(t, item)))
            else:
                statements.run(t, node.body)
            return NONE

    t.run_to(frame.returns, emit)
    return t.meet(frame.returns)


def generator(code: Code, values: Sequence[Value]) -> Value:
    return struct(values, GeneratorType, code)


def each_yielded(t: "Translator", value: Value, body: Callable[[Value], object]) -> None:
    assert isinstance(value.kind, Struct)
    run(t, value.kind.code, parts_of(value), body)


def needs_its_frame(value: Value) -> bool:
    """Whether it cannot be passed to another of LLVM's functions."""
    return any(
        getattr(kind.code, "scopes", None)
        if isinstance(kind, Struct)
        else isinstance(kind, Static) and isinstance(kind.value, Lazy)
        for kind in own_kinds(value.kind)
    )


def _closed(
    t: "Translator", node: Definition | ast.GeneratorExp, given: dict[str, Value]
) -> tuple[Code, list[Value]]:
    """The code of a closure that is made here, and its values, which end with those `given`."""
    frame, used, title = t.frame, outer_names(node), getattr(node, "name", None)
    owners = {name: owner for name in used or () if (owner := names.owner_of(frame, name))}
    code = Code(node, frame.function, tuple(given), lines=frame.lines, is_library=frame.is_library)
    if used is not None and all(
        is_settled(owner.node, name, node) and (name == title or names.can_copy(t, owner, name))
        for name, owner in owners.items()
    ):
        given = {name: names.read(t, name) for name in owners if name != title} | given
        return dataclasses.replace(code, names=tuple(given)), list(given.values())
    scopes = frozenset({frame.scope})
    return dataclasses.replace(code, scopes=scopes, enclosing=frame), list(given.values())


def generator_expression(t: "Translator", node: ast.GeneratorExp) -> Value:
    source = loops.started(t, expressions.iterable(t, node.generators[0].iter))
    return generator(*_closed(t, node, {_SOURCE: source}))


def closure(t: "Translator", node: Definition) -> Value:
    """A lambda or a nested function."""
    syntax = node.args
    positional = [*syntax.posonlyargs, *syntax.args]
    pairs = [
        *zip(positional[len(positional) - len(syntax.defaults) :], syntax.defaults, strict=True),
        *zip(syntax.kwonlyargs, syntax.kw_defaults, strict=True),
    ]
    defaults = {_DEFAULT + name.arg: expressions.evaluate(t, own) for name, own in pairs if own}
    code, values = _closed(t, node, defaults)
    return struct(values, FunctionType, code)


def call_closure(
    t: "Translator", callee: Value, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    """It is written out at each call, unless it calls itself."""
    assert isinstance(callee.kind, Struct)
    node, title = callee.kind.code.node, getattr(callee.kind.code.node, "name", None)
    is_recursive = title in (outer_names(node) or ()) and not yields(node)
    if is_recursive and callee.kind.code.scopes:
        callee = _with_values_as_now(t, callee)
    assert isinstance(callee.kind, Struct)
    code: Code = callee.kind.code
    own = dict(zip(code.names, parts_of(callee), strict=True))
    defaults = {name[1:]: value for name, value in own.items() if name[0] == _DEFAULT}
    given = bind(node, arguments, keywords, (), defaults, lambda value: value)

    def bound(callee: Value, *values: Value) -> tuple[Code, list[Value]]:
        found = dict(zip(code.names, parts_of(callee), strict=True))
        found |= {title: callee} if title in (outer_names(node) or ()) and not code.scopes else {}
        found |= zip(given, values, strict=True)
        return dataclasses.replace(code, names=tuple(found)), list(found.values())

    values = [callee, *given.values()]
    with t.within(node):
        if yields(node):
            return generator(*bound(*values))
        if is_recursive and not any(map(needs_its_frame, values)):
            return t.call(code, values, lambda *own: run(t, *bound(*own)))
        return run(t, *bound(*values))


def _with_values_as_now(t: "Translator", callee: Value) -> Value:
    """No outer variable can change during a call, since the closure has no `nonlocal`."""
    assert isinstance(callee.kind, Struct)
    code: Code = callee.kind.code
    assert code.enclosing
    used = [name for name in outer_names(code.node) or () if name != getattr(code.node, "name", "")]
    owners = {name: owner for name in used if (owner := names.owner_of(code.enclosing, name))}
    with t.back_in(code.enclosing):
        given = {n: names.read(t, n) for n, o in owners.items() if (o.scope, n) in t.variables}
    given |= zip(code.names, parts_of(callee), strict=True)
    code = dataclasses.replace(code, names=tuple(given), scopes=frozenset(), enclosing=None)
    return struct(list(given.values()), FunctionType, code)


def bind(
    node: Definition,
    arguments: list[Value],
    keywords: dict[str, Value],
    defaults: tuple[Given, ...],
    named_defaults: dict[str, Given],
    as_value: Callable[[Given], Value],
) -> dict[str, Value]:
    """The value of each parameter."""
    syntax, title = node.args, getattr(node, "name", "lambda").rstrip("_")
    order = [each.arg for each in (*syntax.posonlyargs, *syntax.args)]
    fallbacks = dict(zip(order[::-1], defaults[::-1], strict=False)) | named_defaults
    given, extra = dict(zip(order, arguments, strict=False)), arguments[len(order) :]
    if extra and not syntax.vararg:
        raise Unsupported(f"compiled, {title}() takes only: {', '.join(order)}")
    order += [each.arg for each in syntax.kwonlyargs]
    others = {k: v for k, v in keywords.items() if k not in order[len(syntax.posonlyargs) :]}
    for name in keywords:
        if not syntax.kwarg if name in others else name in given:
            raise Unsupported(f"compiled, {title}() does not take {name}=: leave it out")
    given |= {name: value for name, value in keywords.items() if name not in others}
    if missing := [name for name in order if name not in given and name not in fallbacks]:
        raise Unsupported(f"{title}() needs {missing[0]}")
    bound = {name: given.get(name) or as_value(fallbacks[name]) for name in order}
    if syntax.vararg:
        bound[syntax.vararg.arg] = record(extra)
    if syntax.kwarg:
        bound[syntax.kwarg.arg] = struct(list(others.values()), Keywords, tuple(others))
    return bound
