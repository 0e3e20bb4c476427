"""One pass over a game: its frames, its constants, and values that may be of several kinds."""

import ast
import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FunctionType

from llvmlite import ir

from . import calls, containers, numbers
from .constants import Constants
from .emitter import LimitError, Meeting
from .host import Site
from .inference import Inference
from .kinds import (
    Container,
    Given,
    Kind,
    Number,
    Record,
    Static,
    Struct,
    Union,
    Unsupported,
    family_of,
    option_for,
    stand_in_for,
)
from .memory import MARKS, MOST_BRANCHES
from .procedures import Procedures
from .readings import Readings
from .sources import file_of
from .values import NONE, Value, integer, static, value_of

_DEEPEST_INLINING = 60


@dataclass
class Frame:
    """A function or a comprehension that is being translated."""

    function: FunctionType  # whose globals it sees
    lines: list[str]
    node: ast.AST
    names: frozenset[str]
    is_library: bool
    enclosing: "Frame | None" = None  # whose variables it sees
    line: int = 0
    returns: Meeting | None = None
    on_yield: Callable[[Value], object] | None = None
    #: For each loop that it is in: where `continue` and `break` lead.
    loops: list[tuple[Meeting, Meeting]] = field(default_factory=list)
    #: The statuses of the errors that it is handling.
    handled: list[Value] = field(default_factory=list)
    # These are set as it is entered.
    caller: "Frame | None" = None
    scope: int = 0
    scopes: frozenset[int] = frozenset()  # its own, and those that last longer
    home: object = None  # the function of LLVM's that it is written in

    def callers(self) -> Iterator["Frame"]:
        """Itself, and then each frame that is waiting for the one before."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.caller


class Translator(Procedures):
    """`bits` is the width of Python's integers. `texts` has source files by their names."""

    def __init__(self, game: object, given: object, bits: int, texts: dict[str, str]) -> None:
        super().__init__(Inference(game, given))
        self._bits, self.texts, self.readings = bits, texts, Readings(self.types)
        #: The user's lines, each with its number, as errors name them.
        self.places = {"": 0}
        self.helpers = ir.Module()
        self.declarations: dict[str, str] = {}
        #: The places of the user's branches, by their syntax, in the order of their marks.
        self.branches: dict[ast.AST, tuple[int, str]] = {}
        #: Where the code has read something that the library stands in for, and the stand-in.
        self.stand_ins: dict[tuple[int, str], tuple[object, str, object]] = {}
        self.static_numbers: dict[Hashable, int] = {}
        #: Whether the game has been refused, and the passes only look for more refusals.
        self.is_listing = False

    def start_pass(self) -> None:
        super().start_pass()
        self.errors: dict[str, str] = {}  # by their places
        self.frames: list[Frame] = []
        self.sites: list[Site] = []
        self.constants = Constants(self)

    @property
    def bits(self) -> int:
        """A module of the library can say that its own integers always fit in a word."""
        is_narrow = self.frames and self.frame.is_library
        return 64 if is_narrow and "IS_NARROW" in self.frame.function.__globals__ else self._bits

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
        frame.caller, frame.home = self.frames[-1] if self.frames else None, self.function
        inlined = [each for each in frame.callers() if each.home is frame.home]
        repeats = sum(each.node is frame.node for each in inlined)
        if len(inlined) > _DEEPEST_INLINING or (repeats > 2 and not frame.is_library):
            raise Unsupported(
                "a recursive function cannot yield, use nonlocal or go through another nested "
                "one: move it to the top of the file, and return its results in a list"
            )
        with self.within("frame"), self.back_in(frame):
            frame.scope, outer = self.path, self.scopes
            frame.scopes = self.scopes = outer | {frame.scope}
            try:
                yield
            finally:
                self.scopes = outer
                self.variables = {n: held for n, held in self.variables.items() if n[0] in outer}

    def _users_frame(self) -> Frame | None:
        frames = self.frame.callers() if self.frames else ()
        return next((frame for frame in frames if not frame.is_library), None)

    def place(self) -> str:
        """The user's function and line, or nothing in code that none of theirs has called."""
        if (frame := self._users_frame()) is None:
            return ""
        code, source = frame.function.__code__, frame.lines[frame.line - 1].strip()
        return f"{code.co_name}, {file_of(frame.function)} line {frame.line}, `{source}`"

    def line_number(self) -> int:
        """A function that the library shares among lines has none. Its caller adds its own."""
        frame = self._users_frame()
        if frame is None or frame.home is not self.function:
            return 0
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
        place = self.pointer("%space", 8 * MARKS + self.branches[node][0], "i8")
        self.do(f"store i8 1, ptr {place}")

    def note_stand_in(self, owner: object, name: str, value: object) -> None:
        if (found := stand_in_for(value)) is not None and found is not value:
            self.stand_ins[id(owner), name] = owner, name, found

    def declare(self, name: str, write: Callable[[], str]) -> str:
        if name not in self.declarations:
            self.declarations[name] = write()
        return name

    def constant(self, value: Given, is_lasting: bool = False) -> Value:
        """An object of the interpreter. One that `is_lasting` is the same object in every pass."""
        if type(value) is int and abs(value) < 2**63:
            return integer(value)
        if type(value) is bool:
            return self.boolean(str(value).lower())
        return self.constants.value(value, is_lasting)

    # Values of several kinds.

    def convert(self, value: Value, kind: Kind) -> Value:
        if value.kind is kind or value.kind == kind:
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
            case Record() | Struct(), Record() | Struct():
                parts = map(self.convert, containers.parts_of(value), kind.parts)
                return Value(kind, tuple(word for part in parts for word in part.words))
            case Record(), Container():
                return containers.filled(self, kind, containers.parts_of(value))
        return value_of(kind, value.words)

    def split(self, value: Value, emit: Callable[[Value], Value | None]) -> Value:
        """Write `emit` for each kind that `value` may have. Some may allow it and others not, as
        with a variable that is sometimes None: those raise an error if they ever come here.
        """
        if not isinstance(value.kind, Union):
            return emit(value) or NONE
        done, refusals = self.meeting(), list[Unsupported]()

        def emit_for(kind: Kind) -> None:
            option = value_of(kind, value.words[1 : 1 + kind.size])
            step = self.static_number(kind) if isinstance(kind, Static) else family_of(kind)
            try:
                with self.within(step), self.trial():
                    self.go(done, emit(option) or NONE)
            except Unsupported as refusal:
                refusals.append(refusal)
                self.fail(LimitError, str(refusal))

        def emit_all() -> None:
            for number, kind in enumerate(options[:-1]):
                self.when(self.test("eq", value.word, number), functools.partial(emit_for, kind))
            emit_for(options[-1])

        if not (options := value.kind.options):
            self.fail(RuntimeError, "the translation is wrong")
        self.run_to(done, emit_all)
        if refusals and all(block.is_dropped for block, _, _ in done.paths):
            raise refusals[-1]
        return self.meet(done)

    def split_all(self, values: Sequence[Value], emit: Callable[..., Value | None]) -> Value:
        for place, value in enumerate(values):
            if isinstance(value.kind, Union):
                before, after = values[:place], values[place + 1 :]
                return self.split(value, functools.partial(self._split_rest, before, after, emit))
        return emit(*values) or NONE

    def _split_rest(
        self,
        before: Sequence[Value],
        after: Sequence[Value],
        emit: Callable[..., Value | None],
        option: Value,
    ) -> Value:
        return self.split_all([*before, option, *after], emit)

    def static_number(self, kind: Hashable) -> int:
        return self.static_numbers.setdefault(kind, len(self.static_numbers))

    # Calls.

    def apply(self, function: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        return self.split(function, lambda option: calls.call(self, option, arguments, keywords))

    def invoke(self, function: object, *arguments: Value) -> Value:
        return calls.call(self, static(function), list(arguments), {})


def _padded(kind: Union, words: tuple[str, ...]) -> Value:
    return Value(kind, words + ("0",) * (kind.size - len(words)))
