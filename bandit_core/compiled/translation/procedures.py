"""Writes LLVM's functions and their calls. The kinds of parameters and results are inferred."""

import contextlib
from collections.abc import Callable, Hashable, Sequence

from .emitter import CAUSES, WRONG, Emit, Emitter, Function, Unreachable
from .kinds import NEVER, Array, Cell, Container, Instance, Kind, holds, size_of
from .memory import DEPTH, TOP
from .values import NONE, Value, value_of

_DEEPEST_RECURSION = 1000


class Procedures(Emitter):
    def start_pass(self) -> None:
        super().start_pass()
        self._defined: dict[Hashable, Function] = {}
        self._open: dict[Hashable, Function] = {}

    def call(
        self,
        key: Hashable,
        arguments: Sequence[Value],
        body: Callable[..., Value],
        result: Kind | None = None,
    ) -> Value:
        """Call a function of its own, written once for each `key` and kinds of arguments.

        Without a `result`, its kind is inferred, and a recursive call widens the parameters.
        """
        key, function = self._function_for(key, arguments, body, result)
        words: list[str] = []
        for cell, argument in zip(function.parameters, arguments, strict=True):
            words += self.convert(argument, self.types.widen(cell, argument.kind)).words
        kind, depth = function.result.kind, ""
        self.function.levels = max(self.function.levels, function.levels)
        if key in self._open:
            depth = self.load("%space", DEPTH)
            is_deep = self.test("sgt", depth, _DEEPEST_RECURSION)
            self.refuse(is_deep, RecursionError, "the calls are nested too deeply")
            self.store(self.compute("add", depth, 1), "%space", DEPTH)
            self.poll()
        out, given = self.slot(None, size_of(kind)), "".join(f", i64 {word}" for word in words)
        status = self.op(f"call i64 {function.name}(ptr %space, ptr {out}{given})")
        if depth:
            self.store(depth, "%space", DEPTH)
        self.pass_on(status)
        if kind == NEVER:
            self.fail(RuntimeError, "the translation is wrong")
        places = [self.op(f"getelementptr i64, ptr {out}, i64 {n}") for n in range(size_of(kind))]
        found = tuple(self.op(f"load i64, ptr {place}") for place in places)
        return value_of(kind, found)

    def pass_on(self, status: str) -> None:
        """Raise a function's error, if it has one. One from the library has no line yet."""
        line = self.select(self.test("ult", status, CAUSES), self.line_number() * CAUSES, 0)
        self.give_up(self.test("ne", status, 0), self.compute("add", status, line))

    def address_of(self, key: Hashable, argument: Value, body: Callable[[Value], Value]) -> str:
        """That of a function which takes one value of this kind, and gives None."""
        name = self._function_for(key, [argument], body, NONE.kind)[1].name
        return f"ptrtoint (ptr {name} to i64)"

    def _function_for(
        self,
        key: Hashable,
        arguments: Sequence[Value],
        body: Callable[..., Value],
        result: Kind | None,
    ) -> tuple[Hashable, Function]:
        exact = key, *(argument.kind for argument in arguments)
        key = key if result is None else exact
        function = self._open.get(key) or self._defined.get(exact)
        if function is None:
            with self.within("function" if result is None else exact[0]):
                function = self._defined[exact] = self._define(key, arguments, body, result)
        return key, function

    def _define(
        self,
        key: Hashable,
        arguments: Sequence[Value],
        body: Callable[..., Value],
        result: Kind | None,
    ) -> Function:
        cells, parameters = [], []
        for number, kind in enumerate([result or NEVER, *(value.kind for value in arguments)]):
            cells.append(cell := Cell() if result else self.types.cell((self.path, number)))
            cell.root.held = self.types.join(cell.kind, kind)
        for cell in cells[1:]:
            words = tuple(self.name("%p") for _ in range(size_of(cell.kind)))
            parameters.append(value_of(cell.kind, words))
        function = self._open[key] = Function(self.name("@f"), cells[0], cells[1:])

        def emit() -> None:
            top, value = self.load("%space", TOP), body(*parameters)
            value = self.convert(value, self.types.widen(function.result, value.kind))
            # What it has allocated is garbage, unless the result or an argument can lead there.
            is_reached = any(holds(each.kind, (Container, Instance)) for each in parameters)
            if not (is_reached or holds(value.kind, (Container, Instance, Array))):
                self.store(top, "%space", TOP)
            for number, word in enumerate(value.words):
                place = self.op(f"getelementptr i64, ptr %out, i64 {number}")
                self.do(f"store i64 {word}, ptr {place}")

        given = "".join(f", i64 {word}" for value in parameters for word in value.words)
        head = f"internal i64 {function.name}(ptr noalias %space, ptr noalias %out{given})"
        try:
            self.write_function(head + " inlinehint", emit, function)
        finally:
            del self._open[key]
        return function

    def write_function(self, head: str, emit: Emit, function: Function | None = None) -> None:
        outer = self.function, self.block, self.variables, self.scopes, self.handler
        self.function = function = function or Function("", Cell(), [])
        self.handler = None
        self.block, self.variables, self.scopes = self.new_block(), {}, frozenset()
        try:
            with contextlib.suppress(Unreachable):
                emit()
                self.do("ret i64 0")
        finally:
            self.function, self.block, self.variables, self.scopes, self.handler = outer
        function.blocks[0].lines[:0] = function.allocations
        self.text.append(f"define {head} nounwind {{")
        for block in function.blocks:
            if not block.is_dropped:
                is_ended = block.lines and block.lines[-1].startswith(("br ", "ret "))
                self.text += [
                    f"{block.label}:",
                    *block.lines,
                    *([] if is_ended else [f"ret i64 {WRONG}"]),
                ]
        self.text.append("}")
