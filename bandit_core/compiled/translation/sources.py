"""The syntax of a game's functions, and a record of all else that a translation has read."""

import ast
import dis
import functools
import warnings
from collections.abc import Hashable, Iterator
from types import CodeType, FunctionType
from typing import TypeAlias

from ..origin import is_library, is_ours
from .files import text_of
from .kinds import Unsupported

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
MISSING = object()
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NAMED = {
    **{ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg"},
    **dict.fromkeys((ast.FunctionDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar), "name"),
}
_OPERATORS = ("BINARY_OP", "COMPARE_OP", "CONTAINS_OP", "IS_OP")


def is_trusted(function: object) -> bool:
    """Whether it is not the user's, so that it need not be watched for changes."""
    return is_ours(function) or is_library(function)


def file_of(function: FunctionType) -> str:
    file = function.__code__.co_filename
    # cloudpickle drops the name, and so does Python for the modules that it starts with.
    has_no_name = file == "<dynamic-code>" or file.startswith("<frozen ")
    return function.__globals__.get("__file__", file) if has_no_name else file


def _candidates(file: str, texts: dict[str, str]) -> Iterator[str]:
    yield texts.get(file, "")
    yield text_of(file)
    yield from texts.values()


def definition_of(function: FunctionType, texts: dict[str, str]) -> tuple[Definition, list[str]]:
    """Its syntax and the lines of its file. `texts` has files as they were when they were run."""
    code = function.__code__
    file = file_of(function)
    for text in _candidates(file, texts):
        if found := _find(code, code.co_firstlineno, text, is_trusted(function)):
            return found, _lines(text)
    raise Unsupported(
        f"the source of {function.__name__} is gone or has changed since it was run: "
        "define it in a file or a notebook's cell, and run that again"
    )


@functools.lru_cache(maxsize=64)
def _lines(text: str) -> list[str]:
    return text.split("\n")


@functools.lru_cache(maxsize=64)
def _definitions(text: str) -> dict[int, list[Definition]]:
    found: dict[int, list[Definition]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError:
        return found
    _mangle(tree, "")
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = [*getattr(node, "decorator_list", ()), node][0]
            found.setdefault(first.lineno, []).append(node)
    return found


def _mangle(node: ast.AST, owner: str) -> None:
    """Give private names the name of their class, as Python's compiler does."""
    if owner and (slot := _NAMED.get(type(node))):
        name = getattr(node, slot) or ""
        if name.startswith("__") and not name.endswith("__"):
            setattr(node, slot, f"_{owner}{name}")
    for child in ast.iter_child_nodes(node):
        _mangle(child, node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner)


@functools.lru_cache(maxsize=64)
def _outlines(text: str) -> set[Hashable]:
    with warnings.catch_warnings(action="ignore"):
        waiting = [compile(text, "", "exec", dont_inherit=True)]
    for code in waiting:
        waiting += [each for each in code.co_consts if isinstance(each, CodeType)]
    return {(code.co_firstlineno, _outline(code)) for code in waiting}


def _outline(code: CodeType) -> Hashable:
    """What an edit would change, and the way in which a notebook compiles a cell would not."""
    constants = [_outline(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    operators = [each.arg for each in dis.get_instructions(code) if each.opname in _OPERATORS]
    return code.co_name, code.co_names, code.co_varnames, *constants, *operators


@functools.lru_cache(maxsize=4096)
def _find(code: CodeType, line: int, text: str, is_trusted: bool) -> Definition | None:
    is_lambda = code.co_name == "<lambda>"
    nodes = [n for n in _definitions(text).get(line, []) if isinstance(n, ast.Lambda) == is_lambda]
    if len(nodes) > 1:  # several lambdas on a line
        places = set(code.co_positions())
        bodies = [(node, node.body) for node in nodes if isinstance(node, ast.Lambda)]
        nodes = [node for node, body in bodies if _span(body) in places]
    if nodes and (is_trusted or (line, _outline(code)) in _outlines(text)):
        return nodes[0]
    return None


def _span(node: ast.expr) -> tuple[int | None, ...]:
    while isinstance(node, ast.IfExp | ast.BoolOp):  # these may have no instruction of their own
        node = node.body if isinstance(node, ast.IfExp) else node.values[-1]
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes inside a function, less those inside its own functions and comprehensions."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES):
            yield from own_nodes(child)
        elif not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield from (each.target for each in ast.walk(child) if isinstance(each, ast.NamedExpr))


@functools.lru_cache(maxsize=4096)
def local_names(node: ast.AST) -> frozenset[str]:
    names, outer = set[str | None](), set[str]()
    for each in own_nodes(node):
        match each:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name) | ast.FunctionDef(name):
                names.add(name)
            case ast.MatchAs() | ast.MatchStar() | ast.ExceptHandler():
                names.add(each.name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
            case ast.Nonlocal(declared) | ast.Global(declared):
                outer.update(declared)
            case ast.NamedExpr(target) if not isinstance(node, ast.FunctionDef | ast.Lambda):
                outer.add(target.id)
    return frozenset(name for name in names if name and name not in outer)


@functools.lru_cache(maxsize=4096)
def global_names(node: ast.AST) -> frozenset[str]:
    return frozenset(
        n for each in own_nodes(node) if isinstance(each, ast.Global) for n in each.names
    )


@functools.lru_cache(maxsize=4096)
def yields(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(node))


@functools.lru_cache(maxsize=4096)
def outer_names(node: ast.AST) -> tuple[str, ...] | None:
    """The names that a closure may read from outside. None if it may also bind one."""
    inside = list(ast.walk(node))
    is_expression = isinstance(node, ast.GeneratorExp)
    if any(isinstance(each, ast.NamedExpr if is_expression else ast.Nonlocal) for each in inside):
        return None
    early = set(ast.walk(node.generators[0].iter)) if isinstance(node, ast.GeneratorExp) else ()
    used = {each.id for each in inside if isinstance(each, ast.Name) and each not in early}
    return tuple(sorted(used - local_names(node)))


@functools.lru_cache(maxsize=4096)
def is_settled(owner: ast.AST, name: str, closure: ast.AST) -> bool:
    """Whether `owner` cannot bind its variable `name` again, once it has made the `closure`."""

    def binds(node: ast.AST) -> bool:
        return name in local_names(ast.Expression(node))  # type: ignore[arg-type]

    def can_bind_later(statements: list[ast.stmt]) -> bool:
        place = next((n for n, each in enumerate(statements) if closure in ast.walk(each)), None)
        if place is None:
            return False
        own, later = statements[place], any(map(binds, statements[place + 1 :]))
        if isinstance(own, ast.If) and closure not in ast.walk(own.test):
            return later or can_bind_later(own.body) or can_bind_later(own.orelse)
        return later or (own is not closure and binds(own))

    inside = list(ast.walk(owner))
    if any(isinstance(each, ast.Nonlocal) and name in each.names for each in inside):
        return False
    returns = (each for each in own_nodes(owner) if isinstance(each, ast.Return))
    if any(closure in ast.walk(each) and not binds(each) for each in returns):
        return not any(isinstance(each, ast.Try) and each.finalbody for each in inside)
    if isinstance(owner, ast.FunctionDef):
        return not can_bind_later(owner.body)
    return (
        not binds(owner.body) if isinstance(owner, ast.Lambda) else name not in local_names(owner)
    )
