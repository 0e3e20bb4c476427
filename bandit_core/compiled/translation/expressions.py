"""Python's expressions."""

import ast
import builtins
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..origin import is_ours
from . import calls, containers, objects, operators, statements, structure
from .emitter import NONE, Name, Value, static
from .kinds import Record, Unsupported, class_of
from .registry import Lazy
from .sources import MISSING, local_names

if TYPE_CHECKING:
    from .translator import Frame, Translator

#: The name in `operator` of each of Python's operators.
OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.MatMult: "matmul"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
# The low bits of their results depend on nothing but the low bits of their operands.
_MODULAR = (ast.Add, ast.Sub, ast.Mult, ast.BitOr, ast.BitXor, ast.LShift)


def evaluate(t: "Translator", node: ast.expr, wraps: bool = False) -> Value:
    """If it `wraps`, a mask is about to drop its high bits, so that it cannot overflow."""
    if isinstance(node, ast.Name):
        return _named(t, node.id)
    frame = t.frame
    outer, frame.line = frame.line, node.lineno
    with t.within(node):
        value = _binary(t, node, wraps) if isinstance(node, ast.BinOp) else _evaluate(t, node)
    frame.line = outer
    return value


def is_trivial(node: ast.expr | None) -> bool:
    """Whether it computes nothing, so that there is nothing in it to check."""
    if isinstance(node, ast.Tuple | ast.List):
        return all(map(is_trivial, node.elts))
    return node is None or isinstance(node, ast.Name | ast.Constant)


def in_branch(t: "Translator", node: ast.expr) -> Value:
    if not is_trivial(node):
        t.mark(node)
    return kept(t, node)


def kept(t: "Translator", node: ast.expr) -> Value:
    return t.stored(evaluate(t, node))


def condition(t: "Translator", node: ast.expr) -> str:
    """Whether an expression is true. Unlike its value, that has the same kind for all operands."""
    if isinstance(node, ast.BoolOp):
        with t.within(node):
            value = _either(t, node.op, node.values, lambda part: t.boolean(condition(t, part)))
        return structure.condition_of(t, value)
    return operators.truth(t, evaluate(t, node))


def _evaluate(t: "Translator", node: ast.expr) -> Value:
    match node:
        case ast.Constant(value):
            return t.constant(value, is_lasting=True)
        case ast.UnaryOp(ast.Not(), operand):
            return t.boolean(t.negated(condition(t, operand)))
        case ast.UnaryOp(op, operand):
            return operators.unary(t, OPERATORS[type(op)], evaluate(t, operand))
        case ast.BoolOp(op, parts):
            return _either(t, op, parts, functools.partial(kept, t))
        case ast.Compare(left, ops, rights):
            return _compare(t, evaluate(t, left), ops, rights)
        case ast.IfExp(test, then, otherwise):
            return t.choose(
                condition(t, test), lambda: in_branch(t, then), lambda: in_branch(t, otherwise)
            )
        case ast.NamedExpr(target, inner):
            t.assign(variable_named(t, target.id), found := kept(t, inner))
            return found
        case ast.Attribute(ast.Call(ast.Name("super"), []), name):
            return _inherited(t, name)
        case ast.Attribute(owner, name):
            return t.split(evaluate(t, owner), lambda option: objects.attribute(t, option, name))
        case ast.Subscript(owner, index):
            return operators.get_item(t, evaluate(t, owner), evaluate(t, index))
        case ast.Slice(lower, upper, step):
            return containers.record(
                [evaluate(t, n) if n else NONE for n in (lower, upper, step)], slice
            )
        case ast.Call():
            return _call(t, node)
        case ast.Lambda():
            return calls.closure(t, node)
        case ast.Yield() | ast.YieldFrom():
            return _yield(t, node)
    return _collection(t, node)


def _collection(t: "Translator", node: ast.expr) -> Value:
    match node:
        case ast.Tuple(items):
            return _display(t, tuple, items)
        case ast.List(items):
            return _display(t, list, items)
        case ast.Set(items):
            return t.invoke(set, _display(t, list, items))
        case ast.Dict(keys, values):
            table = t.invoke(dict)
            for key, value in zip(keys, values, strict=True):
                if key is None:
                    objects.special(t, "update", table, evaluate(t, value))
                else:
                    operators.set_item(t, table, kept(t, key), kept(t, value))
            return table
        case ast.GeneratorExp(item) | ast.ListComp(item) | ast.SetComp(item):
            found = _generator(t, node, lambda: kept(t, item))
            cls = {ast.ListComp: list, ast.SetComp: set}.get(type(node))
            return t.invoke(cls, found) if cls else found
        case ast.DictComp(key, value):
            pairs = _generator(t, node, lambda: containers.record([kept(t, key), kept(t, value)]))
            return t.invoke(dict, pairs)
        case ast.JoinedStr(parts):
            texts = [t.invoke(str, evaluate(t, part)) for part in parts]
            return functools.reduce(
                functools.partial(operators.binary, t, "add"), texts, t.constant("")
            )
        case ast.FormattedValue(inner, -1, None):
            return evaluate(t, inner)
        case ast.FormattedValue():
            raise Unsupported(
                "a format cannot be compiled: write {value} alone, or use move_name()"
            )
    raise Unsupported("this expression cannot be compiled: write it with plain loops and lists")


def owner_of(frame: "Frame | None", name: str) -> "Frame | None":
    while frame and name not in frame.names:
        frame = frame.enclosing
    return frame


def variable_named(t: "Translator", name: str) -> Name:
    if (frame := owner_of(t.frame, name)) is None:
        raise Unsupported(f"compiled code cannot change the global {name}: keep it in the state")
    return frame.scope, name


def _named(t: "Translator", name: str) -> Value:
    if frame := owner_of(t.frame, name):
        if (frame.scope, name) in t.variables:
            return t.variable((frame.scope, name))
        if frame.scope not in t.scopes:
            raise Unsupported(f"{name} belongs to a function that has returned: pass it instead")
        t.fail(UnboundLocalError, f"{name} has no value yet")
    function = t.frame.function
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))

    def read(game: object) -> object:
        if name in cells:
            return cells[name].cell_contents
        return function.__globals__.get(name, vars(builtins).get(name, MISSING))

    home = id(cells.get(name, function.__globals__))
    value = read(None) if is_ours(function) else t.readings.read((home, name), read)
    if value is MISSING:
        raise Unsupported(f"{name} is not defined")
    t.note_stand_in(cells.get(name, function.__globals__), name, value)
    return t.constant(value, is_lasting=True)


def _inherited(t: "Translator", name: str) -> Value:
    own = _named(t, t.frame.function.__code__.co_varnames[0])
    found = objects.member(t, class_of(own.kind), name, _named(t, "__class__").known)
    if found is MISSING and name != "__init__":
        raise Unsupported(f"no base class has {name}")
    return objects.bound(t, own, _do_nothing if found is MISSING else found)


def _do_nothing(instance: object) -> None:
    pass


def _binary(t: "Translator", node: ast.BinOp, wraps: bool) -> Value:
    name, wraps = OPERATORS[type(node.op)], wraps and isinstance(node.op, _MODULAR)
    is_mask = name in ("and_", "mod") and isinstance(node.left, ast.BinOp)
    if is_mask and not any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(node.right)):
        right = evaluate(t, node.right)
        mask = right.known - (name == "mod") if type(right.known) is int else -1
        is_mask = 0 <= mask < 2 ** min(t.bits, 127) and (name == "and_" or mask & mask + 1 == 0)
        return operators.binary(t, name, evaluate(t, node.left, is_mask), right)
    left, right = evaluate(t, node.left, wraps), evaluate(t, node.right, wraps and name != "lshift")
    return operators.binary(t, name, left, right, wraps)


def _either(
    t: "Translator",
    op: ast.boolop,
    parts: Sequence[ast.expr],
    value_of: Callable[[ast.expr], Value],
) -> Value:
    first = value_of(parts[0])
    if len(parts) == 1:
        return first
    is_true = operators.truth(t, first)
    is_settled = is_true if isinstance(op, ast.Or) else t.negated(is_true)
    return t.choose(is_settled, lambda: first, lambda: _either(t, op, parts[1:], value_of))


def _compare(t: "Translator", left: Value, ops: list[ast.cmpop], rights: list[ast.expr]) -> Value:
    op, right = ops[0], evaluate(t, rights[0])
    if type(op) in OPERATORS:
        result = operators.binary(t, OPERATORS[type(op)], left, right)
    else:
        is_identity = isinstance(op, ast.Is | ast.IsNot)
        holds = (structure.is_same if is_identity else operators.contains)(t, right, left)
        result = t.boolean(holds if isinstance(op, ast.Is | ast.In) else t.negated(holds))
    if len(ops) == 1:
        return result
    is_true = operators.truth(t, result)
    return t.choose(is_true, lambda: _compare(t, right, ops[1:], rights[1:]), lambda: result)


def _display(t: "Translator", cls: type, nodes: list[ast.expr]) -> Value:
    """A tuple or a list that is written out."""
    stars = [isinstance(node, ast.Starred) for node in nodes]
    values = [kept(t, node.value if isinstance(node, ast.Starred) else node) for node in nodes]
    pairs = list(zip(stars, values, strict=True))
    if all(isinstance(value.kind, Record) for is_star, value in pairs if is_star):
        items = [x for is_star, v in pairs for x in (containers.parts_of(v) if is_star else [v])]
        if cls is tuple and (not any(stars) or operators.stays_fixed(t, items)):
            return containers.new_tuple(t, items)
        return containers.new_container(t, cls, items)
    found = containers.new_container(t, list, [])
    for is_star, value in pairs:
        objects.special(t, "extend" if is_star else "append", found, value)
    return containers.seen_as.emit(t, found, static(cls))


def _generator(
    t: "Translator",
    node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp,
    item: Callable[[], Value],
) -> Value:
    outer, first = t.frame, evaluate(t, node.generators[0].iter)

    def each(body: Callable[[Value], object]) -> None:
        def clauses(level: int) -> None:
            if level == len(node.generators):
                body(item())
                return
            clause = node.generators[level]

            def filtered(tests: list[ast.expr]) -> None:
                if tests:
                    t.when(condition(t, tests[0]), lambda: filtered(tests[1:]))
                else:
                    clauses(level + 1)

            def take(value: Value) -> None:
                statements.assign(t, clause.target, value)
                filtered(clause.ifs)

            operators.iterate(t, evaluate(t, clause.iter) if level else first, take)

        frame = t.new_frame(outer.function, outer.lines, local_names(node), outer.is_library, outer)
        frame.line = node.lineno
        with t.entering(frame):
            clauses(0)

    return static(Lazy(t.path, each))


def _yield(t: "Translator", node: ast.Yield | ast.YieldFrom) -> Value:
    body = t.frame.on_yield
    assert body
    if isinstance(node, ast.YieldFrom):
        operators.iterate(t, evaluate(t, node.value), body)
    else:
        body(kept(t, node.value) if node.value else NONE)
    return NONE


def _call(t: "Translator", node: ast.Call) -> Value:
    def finish(callee: Value, given: list[Value], keywords: dict[str, Value]) -> Value:
        stars = [isinstance(each, ast.Starred) for each in node.args]
        if callee.known is zip and stars == [True] and not isinstance(given[0].kind, Record):
            from .library.iteration import transposed  # here, as the library is built on this

            return t.invoke(transposed, given[0])
        arguments: list[Value] = []
        for is_star, value in zip(stars, given, strict=True):
            arguments += _spread(t, value, callee, stars, len(keywords)) if is_star else [value]
        return t.apply(callee, arguments, keywords)

    function, name = node.func, ""
    if isinstance(function, ast.Attribute) and not ast.unparse(function).startswith("super()."):
        name, function = function.attr, function.value
    target = evaluate(t, function)
    given = [
        evaluate(t, each.value if isinstance(each, ast.Starred) else each) for each in node.args
    ]
    if not all(keyword.arg for keyword in node.keywords):
        raise Unsupported("** cannot be compiled in a call: name each argument")
    keywords = {str(keyword.arg): evaluate(t, keyword.value) for keyword in node.keywords}
    if not name:
        return finish(target, given, keywords)
    target = t.stored(target)
    return t.split(target, lambda owner: finish(objects.attribute(t, owner, name), given, keywords))


def _spread(
    t: "Translator", value: Value, callee: Value, stars: list[bool], named: int
) -> list[Value]:
    if isinstance(value.kind, Record):
        return containers.parts_of(value)
    count = calls.parameter_count(callee)
    if count is None or sum(stars) > 1:
        raise Unsupported("* needs a tuple of fixed length here: write the arguments out")
    return operators.unpacked(t, value, count - named - len(stars) + 1)
