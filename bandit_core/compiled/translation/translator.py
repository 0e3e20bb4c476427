"""One pass over a game: its frames, its constants, and values that may be of several kinds."""

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FunctionType

from llvmlite import ir

from ..whole import InexactError
from . import calls, containers, numbers
from .emitter import Emitter, Meeting, Value, integer, static
from .host import Site
from .kinds import (
    Container,
    Given,
    Inference,
    Kind,
    Number,
    Record,
    Static,
    Union,
    Unsupported,
    family_of,
    option_for,
    size_of,
    stand_in_for,
)
from .memory import MARKS, MOST_BRANCHES, Encoder
from .registry import Lazy
from .sources import Readings, file_of

_DEEPEST_INLINING = 50


@dataclass
class Frame:
    """A function or a comprehension that is being translated."""

    function: FunctionType  # whose globals it sees
    lines: list[str]
    names: frozenset[str]
    is_library: bool
    enclosing: "Frame | None" = None
    caller: "Frame | None" = None
    node: object = None  # its syntax
    scope: int = 0
    depth: int = 0
    line: int = 0
    returns: Meeting | None = None
    on_yield: Callable[[Value], object] | None = None
    #: For each loop that it is in: where `continue` and `break` lead.
    loops: list[tuple[Meeting, Meeting]] = field(default_factory=list)


class Translator(Emitter):
    """`bits` is the width of Python's integers. `texts` has source files by their names."""

    def __init__(self, game: object, given: object, bits: int, texts: dict[str, str]) -> None:
        super().__init__(Inference(game, given))
        self.bits, self.texts, self.readings = bits, texts, Readings(game)
        #: The user's lines, each with its number, as errors name them.
        self.places = {"": 0}
        self.helpers = ir.Module()
        self.declarations: dict[str, str] = {}
        #: The places of the user's branches, by their syntax, in the order of their marks.
        self.branches: dict[ast.AST, tuple[int, str]] = {}
        #: Where the code has read something that the library stands in for, and the stand-in.
        self.stand_ins: dict[tuple[int, str], tuple[object, str, object]] = {}
        self.static_numbers: dict[Kind, int] = {}

    def start_pass(self) -> None:
        super().start_pass()
        self.errors: list[str] = []
        self.frames: list[Frame] = []
        self.data: list[str] = []
        self.sites: list[Site] = []
        self._encoder = Encoder(self.types, self._store)
        self._lasting: dict[int, Value] = {}

    # Frames.

    new_frame = Frame

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @contextlib.contextmanager
    def back_in(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    @contextlib.contextmanager
    def entering(self, frame: Frame) -> Iterator[None]:
        frame.caller = self.frames[-1] if self.frames else None
        frame.depth = frame.caller.depth + 1 if frame.caller else 0
        repeats = {id(each) for each in self.frames if each.node is frame.node and frame.node}
        if frame.depth > _DEEPEST_INLINING or (len(repeats) > 1 and not frame.is_library):
            raise Unsupported(
                "a function that calls itself cannot yield, use nonlocal or be given a function: "
                "pass it what it needs, and return its results"
            )
        with self.within("frame"), self.back_in(frame):
            frame.scope, outer = self.path, self.scopes
            self.scopes = outer | {frame.scope}
            try:
                yield
            finally:
                self.scopes = outer
                self.variables = {n: held for n, held in self.variables.items() if n[0] in outer}

    def place(self) -> str:
        """The user's function and line, or nothing in code that none of theirs has called."""
        frame = self.frames[-1] if self.frames else None
        while frame and frame.is_library:
            frame = frame.caller
        if frame is None:
            return ""
        code, source = frame.function.__code__, frame.lines[frame.line - 1].strip()
        return f"{code.co_name}, {file_of(frame.function)} line {frame.line}, `{source}`"

    def line_number(self) -> int:
        return self.places.setdefault(self.place(), len(self.places))

    def mark(self, node: ast.stmt | ast.expr) -> None:
        """Have the code note that it has come to this branch, if that is the user's."""
        frame = self.frame
        if frame.is_library:
            return
        if node not in self.branches:
            if len(self.branches) == MOST_BRANCHES:
                raise Unsupported(f"a game may have {MOST_BRANCHES:,} branches: use tables")
            outer, frame.line = frame.line, node.lineno
            self.branches[node], frame.line = (len(self.branches), self.place()), outer
        self.do(
            f"store i8 1, ptr {self.pointer('%space', 8 * MARKS + self.branches[node][0], 'i8')}"
        )

    def note_stand_in(self, owner: object, name: str, value: object) -> None:
        if (found := stand_in_for(value)) is not None and found is not value:
            self.stand_ins[id(owner), name] = owner, name, found

    def declare(self, name: str, write: Callable[[], str]) -> str:
        if name not in self.declarations:
            self.declarations[name] = write()
        return name

    # Constants.

    def constant(self, value: Given, is_lasting: bool = False) -> Value:
        """An object of the interpreter. One that `is_lasting` is the same object in every pass."""
        if type(value) is int and abs(value) < 2**63:
            return integer(value)
        if id(value) in self._lasting:
            return self._lasting[id(value)]
        with self.within("constant"):
            kind = self.types.kind_of(value, ("id", id(value)) if is_lasting else self.path)
        if isinstance(kind, Static):
            return static(kind.value)
        try:
            found = Value(kind, tuple(map(str, self._encoder.words(value, kind))), value)
        except InexactError as error:
            raise Unsupported(str(error)) from None
        return self._lasting.setdefault(id(value), found) if is_lasting else found

    def _store(self, content: Sequence[int | str] | bytes) -> str:
        if isinstance(content, bytes):
            text = f'[{len(content)} x i8] c"{(content and chr(92) + content.hex(chr(92))) or ""}"'
        else:
            text = f"[{len(content)} x i64] [{', '.join(f'i64 {word}' for word in content)}]"
        self.data.append(f"{(name := self.name('@c'))} = private constant {text}, align 8")
        return f"ptrtoint (ptr {name} to i64)"

    # Values of several kinds.

    def convert(self, value: Value, kind: Kind) -> Value:
        if value.kind == kind:
            return value
        if isinstance(value.kind, Union):
            if (
                isinstance(kind, Union)
                and value.kind.options == kind.options[: len(value.kind.options)]
            ):
                return _padded(kind, value.words)
            return self.split(value, lambda option: self.convert(option, kind))
        match value.kind, kind:
            case _, Union(options):
                number = option_for(value.kind, kind)
                return _padded(kind, (str(number), *self.convert(value, options[number]).words))
            case Number(), Number():
                return numbers.widened(self, value, kind)
            case Record(), Record():
                parts = map(self.convert, containers.parts_of(value), kind.parts)
                return Value(kind, tuple(word for part in parts for word in part.words))
            case Record(), Container():
                return containers.filled(self, kind, containers.parts_of(value))
        return Value(kind, value.words)

    def split(self, value: Value, emit: Callable[[Value], Value | None]) -> Value:
        """Write `emit` for each kind that `value` may have. Some may allow it and others not, as
        with a variable that is sometimes None: those raise an error if they ever come here.
        """
        if not isinstance(value.kind, Union):
            return emit(value) or static(None)
        done, refusals = self.meeting(), list[Unsupported]()

        def emit_for(kind: Kind) -> None:
            words = value.words[1 : 1 + size_of(kind)]
            option = static(kind.value) if isinstance(kind, Static) else Value(kind, words)
            step = self.static_number(kind) if isinstance(kind, Static) else family_of(kind)
            try:
                with self.within(step), self.trial():
                    self.go(done, self.stored(emit(option) or static(None)))
            except Unsupported as refusal:
                refusals.append(refusal)
                self.fail(TypeError, str(refusal))

        def emit_all() -> None:
            for number, kind in enumerate(options[:-1]):
                self.when(self.test("eq", value.word, number), functools.partial(emit_for, kind))
            emit_for(options[-1])

        options = value.kind.options
        self.run_to(done, emit_all)
        if len(refusals) == len(options):
            raise refusals[-1]
        return self.meet(done)

    def split_all(self, values: Sequence[Value], emit: Callable[..., Value | None]) -> Value:
        for place, value in enumerate(values):
            if isinstance(value.kind, Union):
                before, after = values[:place], values[place + 1 :]
                return self.split(value, functools.partial(self._split_rest, before, after, emit))
        return emit(*values) or static(None)

    def _split_rest(
        self,
        before: Sequence[Value],
        after: Sequence[Value],
        emit: Callable[..., Value | None],
        option: Value,
    ) -> Value:
        return self.split_all([*before, option, *after], emit)

    def static_number(self, kind: Static) -> int:
        return self.static_numbers.setdefault(kind, len(self.static_numbers))

    def stored(self, value: Value) -> Value:
        """A value that can be kept: a generator becomes the list of its items."""
        return self.invoke(list, value) if isinstance(value.known, Lazy) else value

    # Calls.

    def apply(self, function: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        return self.split(function, lambda option: calls.call(self, option, arguments, keywords))

    def invoke(self, function: object, *arguments: Value) -> Value:
        return calls.call(self, static(function), list(arguments), {})


def _padded(kind: Union, words: tuple[str, ...]) -> Value:
    return Value(kind, words + ("0",) * (size_of(kind) - len(words)))
