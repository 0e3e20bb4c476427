"""Writes LLVM's text: instructions, errors, variables, branches and loops.

A variable has the kind of what was last assigned to it. Where paths meet, its kinds are joined.
Every function gives 0, or the number of an error, and has its workspace in `%space`.
"""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NoReturn, TypeAlias

from ..whole import InexactError
from .inference import Inference
from .kinds import (
    BOOL,
    INT,
    NEVER,
    Cell,
    Given,
    Kind,
    Static,
    Unsupported,
    size_of,
)
from .memory import END, FUEL, TOP
from .values import NONE, UNKNOWN, Value, integer, static, value_of

#: An error's number is that of its line times this, plus that of its cause. The lowest byte of a
#: cause is the number of its class, or 0 if `try` must not catch it.
CAUSES, CLASSES = 2**32, 2**8
#: The causes that every program has: a fault of ours, and an exception from the interpreter.
WRONG, RAISED = CLASSES, 2 * CLASSES
_FUEL = 2**21  # the passes through loops after which the interpreter looks for Ctrl-C
SHORT_LOOP, _UNPOLLED_LEVELS = 64, 2
_UNLIKELY = '!prof !{!"branch_weights", i32 1, i32 100000}'

Name: TypeAlias = tuple[int, str]  # the number of a scope, and a variable in it


class LimitError(InexactError):
    """The interpreter could go on, but compiled code cannot."""


class Unreachable(Exception):
    """The code that would be written next can never run."""


@dataclass(frozen=True, eq=False)
class Binding:
    kind: Kind
    known: Given = UNKNOWN
    is_sure: bool = True  # to have been assigned


@dataclass(eq=False)
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    is_dropped: bool = False


@dataclass
class Meeting:
    """A place that several paths lead to, each with its variables and a value."""

    scopes: frozenset[int]
    paths: list[tuple[Block, dict[Name, Binding], Value]] = field(default_factory=list)


@dataclass
class Function:
    name: str
    result: Cell
    parameters: list[Cell]
    blocks: list[Block] = field(default_factory=list)
    slots: dict[Hashable, str] = field(default_factory=dict)
    allocations: list[str] = field(default_factory=list)
    levels: int = 0  # of nested loops, in what has been written of it or of its present loop


Emit: TypeAlias = Callable[[], Value | None]


class Emitter:
    def __init__(self, types: Inference) -> None:
        self.types = types
        self.causes: dict[tuple[type, str], int] = {
            (RuntimeError, "the translation is wrong"): WRONG,
            (RuntimeError, "the interpreter has raised an exception"): RAISED,
        }
        self.classes: dict[type, int] = {}
        self.has_handlers = False
        self._paths: dict[Hashable, int] = {}
        self._loops: dict[int, dict[Name, Binding]] = {}

    def start_pass(self) -> None:
        self.text: list[str] = []
        #: A number for the place in the translation, which is the same in every pass.
        self.path = 0
        self.scopes: frozenset[int] = frozenset()
        self.variables: dict[Name, Binding] = {}
        self._numbers, self._visits = itertools.count(), Counter[Hashable]()
        self.function, self.block = Function("", Cell(), []), Block("")
        #: Where an error leads, with its status, inside a `try`.
        self.handler: Meeting | None = None

    def line_number(self) -> int:
        """The number of the user's line that is being translated."""
        raise NotImplementedError

    def convert(self, value: Value, kind: Kind) -> Value:
        """`value` as one of a `kind` that has been joined with its own."""
        raise NotImplementedError

    @contextlib.contextmanager
    def within(self, step: Hashable) -> Iterator[None]:
        outer = self.path
        self._visits[outer, step] += 1
        key = outer, step, self._visits[outer, step]
        self.path = self._paths.setdefault(key, len(self._paths) + 1)
        try:
            yield
        finally:
            self.path = outer

    # Instructions.

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def op(self, instruction: str) -> str:
        self.do(f"{(name := self.name('%v'))} = {instruction}")
        return name

    def compute(self, operation: str, first: str | int, second: str | int) -> str:
        return self.op(f"{operation} i64 {first}, {second}")

    def test(self, comparison: str, first: str | int, second: str | int) -> str:
        return self.op(f"icmp {comparison} i64 {first}, {second}")

    def select(self, condition: str, first: str | int, second: str | int) -> str:
        return self.op(f"select i1 {condition}, i64 {first}, i64 {second}")

    def negated(self, condition: str) -> str:
        opposite = {"true": "false", "false": "true"}.get(condition)
        return opposite or self.op(f"xor i1 {condition}, true")

    def unlikely(self, condition: str) -> str:
        return self.op(f"call i1 @llvm.expect.i1(i1 {condition}, i1 false)")

    def boolean(self, condition: str, kind: Kind = BOOL) -> Value:
        if condition in ("true", "false"):
            return Value(kind, (str(int(condition == "true")),), condition == "true")
        return Value(kind, (self.op(f"zext i1 {condition} to i64"),))

    # Memory.

    def pointer(self, address: str, offset: str | int = 0, unit: str = "i64") -> str:
        base = address if address == "%space" else self.op(f"inttoptr i64 {address} to ptr")
        return self.op(f"getelementptr {unit}, ptr {base}, i64 {offset}")

    def load(self, address: str, offset: str | int = 0) -> str:
        return self.op(f"load i64, ptr {self.pointer(address, offset)}")

    def store(self, word: str | int, address: str, offset: str | int = 0) -> None:
        self.do(f"store i64 {word}, ptr {self.pointer(address, offset)}")

    def read(self, kind: Kind, address: str, offset: str | int) -> Value:
        if kind == NEVER:
            self.fail(IndexError, "there is no such item")
        places = [self.compute("add", offset, n) for n in range(size_of(kind))]
        words = tuple(self.load(address, place) for place in places)
        return value_of(kind, words)

    def write(self, value: Value, address: str, offset: str | int) -> None:
        for number, word in enumerate(value.words):
            self.store(word, address, self.compute("add", offset, number))

    def allocate(self, words: str | int) -> str:
        """The address of new memory, which lasts until the next simulation at most."""
        top = self.load("%space", TOP)
        end = self.compute("add", top, self.compute("shl", words, 3))
        cause = "one move needs more memory than compiled code has: make fewer or smaller copies"
        self.refuse(self.test("ugt", end, self.load("%space", END)), LimitError, cause)
        self.store(end, "%space", TOP)
        return top

    def copy_bytes(self, target: str, source: str, count: str) -> None:
        ends = f"ptr {self.pointer(target)}, ptr {self.pointer(source)}"
        self.do(f"call void @llvm.memmove.p0.p0.i64({ends}, i64 {count}, i1 false)")

    def slot(self, key: Hashable = None, words: int = 1) -> str:
        """A place on the stack. LLVM turns these into registers."""
        slots = self.function.slots
        if key is None or key not in slots:
            slots[key] = self.name("%s")
            self.function.allocations.append(f"{slots[key]} = alloca [{words} x i64]")
        return slots[key]

    # Errors.

    def class_number(self, error: type) -> int:
        if issubclass(error, InexactError | RecursionError):
            return 0
        if error not in self.classes:
            if len(self.classes) == CLASSES - 1:
                raise Unsupported(f"a game may raise {CLASSES - 1} classes of error: use fewer")
            self.classes[error] = len(self.classes) + 1
            self.types.changed |= self.has_handlers  # which have not allowed for this class
        return self.classes[error]

    def cause_number(self, error: type, cause: str, is_running: bool = False) -> int:
        """Once the code `is_running`, an error is caught as the nearest class that it knows."""
        if (error, cause) not in self.causes:
            known = (self.classes[each] for each in error.__mro__ if each in self.classes)
            number = next(known, 0) if is_running else self.class_number(error)
            self.causes[error, cause] = (len(self.causes) + 1) * CLASSES + number
        return self.causes[error, cause]

    def status_of(self, error: type, cause: str) -> str:
        return str(self.line_number() * CAUSES + self.cause_number(error, cause))

    def fail(self, error: type, cause: str) -> NoReturn:
        self.leave(self.status_of(error, cause))

    def leave(self, status: str) -> NoReturn:
        """Raise the error that has this status."""
        if self.handler and not (status.isdigit() and int(status) % CLASSES == 0):
            self.go(self.handler, integer(status))
        self.do(f"ret i64 {status}")
        self.block = Block("")
        raise Unreachable

    def refuse(self, condition: str, error: type, cause: str) -> None:
        self.give_up(condition, self.status_of(error, cause))

    def give_up(self, condition: str, status: str) -> None:
        failed, passed = self.new_block(), self.new_block()
        self.do(f"br i1 {condition}, label %{failed.label}, label %{passed.label}, {_UNLIKELY}")
        self.block = failed
        with contextlib.suppress(Unreachable):
            self.leave(status)
        self.block = passed

    @contextlib.contextmanager
    def handled_by(self, handler: Meeting | None) -> Iterator[None]:
        outer, self.handler = self.handler, handler
        try:
            yield
        finally:
            self.handler = outer

    def is_error_of(self, status: str, classes: tuple[type, ...]) -> str:
        """Whether `except classes` catches the error that has this status."""
        for cls in classes:
            self.class_number(cls)
        self.has_handlers, found = True, "false"
        for cls, number in self.classes.items():
            if issubclass(cls, classes):
                is_it = self.test("eq", self.compute("and", status, CLASSES - 1), number)
                found = self.op(f"or i1 {found}, {is_it}")
        return found

    # Ctrl-C. A loop counts its work, unless it is short and has few levels of loops inside it.

    def poll(self, work: str | int = 1) -> None:
        """Count `work`, and call the interpreter once there has been some milliseconds of it."""
        self.store(fuel := self.compute("sub", self.load("%space", FUEL), work), "%space", FUEL)
        spent, failed, passed = self.new_block(), self.new_block(), self.new_block()
        is_spent = self.test("slt", fuel, 0)
        self.do(f"br i1 {is_spent}, label %{spent.label}, label %{passed.label}, {_UNLIKELY}")
        self.block = spent
        self.store(_FUEL, "%space", FUEL)
        has_failed = self.test("ne", self.op("call preserve_mostcc i64 @poll()"), 0)
        self.do(f"br i1 {has_failed}, label %{failed.label}, label %{passed.label}")
        failed.lines.append(f"ret i64 {RAISED}")
        self.block = passed

    def poll_seldom(self, number: str) -> None:
        """In a loop of any length, whose passes have these numbers."""
        is_due = self.test("eq", self.compute("and", number, SHORT_LOOP - 1), SHORT_LOOP - 1)
        self.when(self.unlikely(is_due), lambda: self.poll(SHORT_LOOP))

    def counter(self) -> Callable[[], str]:
        """What gives 0, 1, 2 and so on, each time that its code runs after this point."""
        self.do(f"store i64 0, ptr {(slot := self.slot())}")

        def following() -> str:
            number = self.op(f"load i64, ptr {slot}")
            self.do(f"store i64 {self.compute('add nsw', number, 1)}, ptr {slot}")
            return number

        return following

    # Variables.

    def assign(self, name: Name, value: Value) -> None:
        for number, word in enumerate(value.words):
            self.do(f"store i64 {word}, ptr {self.slot((name, number))}")
        self.variables[name] = Binding(value.kind, value.known)

    def variable(self, name: Name) -> Value:
        binding = self.variables[name]
        if not binding.is_sure:
            is_unset = self.negated(self._is_set(name))
            self.refuse(is_unset, UnboundLocalError, f"{name[1]} has no value yet")
        return self._held(name, binding)

    def _held(self, name: Name, binding: Binding) -> Value:
        if isinstance(binding.kind, Static):
            return static(binding.kind.value)
        if binding.kind == INT and type(binding.known) is int:
            return integer(binding.known)
        slots = [self.slot((name, number)) for number in range(size_of(binding.kind))]
        words = tuple(self.op(f"load i64, ptr {slot}") for slot in slots)
        return Value(binding.kind, words, binding.known)

    def _is_set(self, name: Name) -> str:
        return self.test("ne", self.op(f"load i64, ptr {self.slot((name, 'set'))}"), 0)

    def _joined(self, first: Binding | None, second: Binding | None) -> Binding:
        if first is None or second is None:
            only = first or second
            assert only
            return Binding(only.kind, UNKNOWN, False)
        if first is second:
            return first
        kind = self.types.join(first.kind, second.kind)
        is_same = first.known is second.known and first.kind == second.kind
        known, is_sure = first.known if is_same else UNKNOWN, first.is_sure and second.is_sure
        is_first = kind == first.kind and known is first.known and is_sure == first.is_sure
        return first if is_first else Binding(kind, known, is_sure)

    def _conform(self, wanted: dict[Name, Binding]) -> None:
        """Give the variables the kinds that they have where this path meets others."""
        present = self.variables
        for name, binding in wanted.items():
            now = present.get(name)
            if not binding.is_sure and (now is None or now.is_sure):
                self.do(f"store i64 {int(now is not None)}, ptr {self.slot((name, 'set'))}")
            if now and now.kind != binding.kind:

                def change(name: Name = name, now: Binding = now, to: Kind = binding.kind) -> None:
                    self.assign(name, self.convert(self._held(name, now), to))

                self.variables = {}
                self.choose("true" if now.is_sure else self._is_set(name), change, lambda: None)
        self.variables = dict(wanted)

    # Control flow.

    def new_block(self) -> Block:
        self.function.blocks.append(block := Block(self.name("b")))
        return block

    def meeting(self) -> Meeting:
        return Meeting(self.scopes)

    def go(self, meeting: Meeting, value: Value | None = None) -> NoReturn:
        kept = {name: held for name, held in self.variables.items() if name[0] in meeting.scopes}
        meeting.paths.append((self.block, kept, value or NONE))
        self.block = Block("")
        raise Unreachable

    def run_to(self, meeting: Meeting, emit: Emit) -> None:
        with contextlib.suppress(Unreachable):
            self.go(meeting, emit())

    def meet(self, meeting: Meeting) -> Value:
        """Go on from where the paths meet, with the value of the one that was taken."""
        paths = [path for path in meeting.paths if not path[0].is_dropped]
        if not paths:
            raise Unreachable
        self.block, wanted, first = paths[0]
        kind = first.kind
        for _, variables, value in paths[1:]:
            kind, names = self.types.join(kind, value.kind), wanted | variables
            wanted = {name: self._joined(wanted.get(name), variables.get(name)) for name in names}
        if len(paths) == 1:
            self.variables = wanted
            return first
        target, arrivals = self.new_block(), []
        for self.block, self.variables, value in paths:
            words = self.convert(value, kind).words
            self._conform(wanted)
            self.do(f"br label %{target.label}")
            arrivals.append([f"[{word}, %{self.block.label}]" for word in words])
        self.block = target
        words = tuple(
            self.op(f"phi i64 {', '.join(each)}") for each in zip(*arrivals, strict=False)
        )
        is_same = all(value.known is first.known for _, _, value in paths)
        return value_of(kind, words, first.known if is_same else UNKNOWN)

    def choose(self, condition: str, then: Emit, otherwise: Emit) -> Value:
        if condition in ("true", "false"):
            return (then if condition == "true" else otherwise)() or NONE
        meeting, variables = self.meeting(), self.variables
        blocks = self.new_block(), self.new_block()
        self.do(f"br i1 {condition}, label %{blocks[0].label}, label %{blocks[1].label}")
        for block, emit in zip(blocks, (then, otherwise), strict=True):
            self.block, self.variables = block, dict(variables)
            self.run_to(meeting, emit)
        return self.meet(meeting)

    def when(self, condition: str, then: Emit) -> None:
        def without_value() -> None:
            then()

        self.choose(condition, without_value, lambda: None)

    def loop(self, body: Emit) -> None:
        """Repeat `body`, which must `go` somewhere to end that."""
        with self.within("loop"):
            widened, head = self._loops.setdefault(self.path, {}), dict(self.variables)
            for name, binding in widened.items():
                if name[0] in self.scopes:
                    head[name] = self._joined(head.get(name), binding)
            self._conform(head)
            start, again = self.new_block(), self.meeting()
            self.do(f"br label %{start.label}")
            self.block = start
            function, outer = self.function, self.function.levels
            function.levels = 0
            self.run_to(again, body)
            is_polled, function.levels = (
                function.levels >= _UNPOLLED_LEVELS,
                max(outer, function.levels + 1),
            )
            for self.block, self.variables, _ in again.paths:
                is_settled = True
                for name, binding in self.variables.items():
                    if (joined := self._joined(head.get(name), binding)) is not head.get(name):
                        widened[name], is_settled, self.types.changed = joined, False, True
                if is_settled:
                    self._conform(head)
                if is_polled:
                    self.poll(SHORT_LOOP)
                self.do(f"br label %{start.label}")
        self.block = Block("")

    def repeat(
        self, count: Callable[[], str], body: Callable[[str], object], is_bounded: bool = True
    ) -> None:
        """Run `body` for each number below `count`, which is worked out anew each time.

        If memory has room for that many items, the loop `is_bounded`, and counts its work at once.
        """
        is_short = (first := count()).isdigit() and int(first) <= SHORT_LOOP
        if is_bounded and not is_short:
            self.when(self.unlikely(self.test("sgt", first, SHORT_LOOP)), lambda: self.poll(first))
        following, done = self.counter(), self.meeting()

        def once() -> None:
            self.when(self.test("sge", number := following(), count()), lambda: self.go(done))
            if not (is_bounded or is_short):
                self.poll_seldom(number)
            body(number)

        self.loop(once)
        self.meet(done)

    @contextlib.contextmanager
    def trial(self) -> Iterator[None]:
        """Take back all that was written inside, if it raises `Unsupported`."""
        block, lines, variables = self.block, len(self.block.lines), dict(self.variables)
        blocks = self.function.blocks
        count = len(blocks)
        self.do(f"br label %{(start := self.new_block()).label}")
        self.block = start
        try:
            yield
        except Unsupported:
            for dropped in blocks[count:]:
                dropped.is_dropped = True
            del block.lines[lines:]
            self.block, self.variables = block, variables
            raise
