"""A game's translation as machine code."""

import ctypes
import functools
import hashlib
import logging
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from llvmlite import binding
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from .. import cache
from ..compiler import linked
from ..errors import CompileError
from . import host, library
from .decoding import decode, words_at
from .emitter import CAUSES, RAISED
from .encoding import Encoder
from .inference import NESTED_TOO_DEEPLY, overrides
from .kinds import Given, Instance, Unsupported
from .memory import DEPTH, END, LAST, NESTED_WALKS, RNG
from .names import AlreadyRefused
from .numbers import index_of
from .registry import macro
from .translator import Translator
from .values import NONE, Value, integer, static

_log = logging.getLogger(__name__)
_MOST_PASSES, _SPEED_LEVEL = 100, 3
_RNG = library.draws.Generator()

Entry = Callable[..., None]


class Program:
    """Machine code for each of `entries`, which are the toolkit's functions that call a game's.

    An entry takes `given`, an `rng` and three integers. `given` is the game, or an object of the
    toolkit's that holds it. An entry's machine code takes a workspace, the address of the random
    word or 0, and those integers. It gives 0 or the status of an error.
    """

    def __init__(
        self,
        game: object,
        given: object,
        entries: Sequence[Entry],
        bits: int,
        texts: dict[str, str],
    ) -> None:
        self.bits, self._entries = bits, entries
        self._translator = Translator(game, given, bits, texts)
        self._types = self._translator.types
        #: The address of each entry, and a name for the code. Both are set by `admit`.
        self.addresses: list[int] = []
        self.digest = self._text = ""
        # They own each version of the code, which another search may still be running.
        self._linkers: list[tuple[Given, object]] = []
        self._refusal: CompileError | None = None
        # The addresses of the constants by their `id`, and the constants by their addresses.
        self._addresses: dict[int, int] = {}
        self._objects: dict[int, object] = {}

    @property
    def has_sets(self) -> bool:
        """Whether it goes through a set, whose order may differ between equal states."""
        return self._types.has_sets

    @property
    def branches(self) -> list[str]:
        """The place of each of the user's branches, in the order of their marks."""
        return [place for _, place in self._translator.branches.values()]

    @property
    def stand_ins(self) -> list[tuple[Given, str, Given]]:
        """Each owner and name under which the code has read what the library stands in for."""
        return list(self._translator.stand_ins.values())

    def readings_of(self, game: object) -> list[Given]:
        """What the globals and attributes that the code reads are now, for this game."""
        return self._translator.readings.values_for(game)

    def is_for(self, game: object) -> bool:
        """Whether translating `game` now would give the same code. If so, it now serves `game`."""
        if is_same := self._translator.readings.hold_for(game):
            self._types.latest = game
        return is_same

    def admit(self, instance: object) -> None:
        """Translate the game, unless the code can already take all that `instance` holds."""
        with global_compiler_lock:
            if self._refusal:
                raise self._refusal
            try:
                self._types.kind_of(instance, "argument")
                while self._types.changed or not self._text:
                    self._text, self.addresses = "", []
                    self._translate()
                    self._types.kind_of(instance, "argument")  # it may hold the new constants
            except Unsupported as error:
                title = type(self._types.game).__name__
                raise CompileError(f"cannot compile {title}: {error}") from None

    def encode(self, instance: object) -> tuple[int, object]:
        """The address of a read-only copy of what has been admitted, and what keeps that alive."""
        self.load()
        encoder = Encoder(self._types, False, self._addresses)
        words, _, memory = encoder.in_memory(encoder.words(instance, Instance(type(instance))))
        return words[0], memory

    def field(self, address: int, cls: type, name: str) -> Given:
        """An attribute of the instance at `address`, as an object of the interpreter."""
        _, start, kind = self._types.layout(cls)[0][name]
        return decode(self._types, self._objects, words_at(address + 8 * start, kind.size), kind)

    def raise_error(self, status: int) -> NoReturn:
        line, number = divmod(status, CAUSES)
        if number == RAISED:
            for linker, _ in self._linkers:
                host.raise_waiting(linker.get_global_value_address("raised"))
        error, cause = next(key for key, own in self._translator.causes.items() if own == number)
        place = list(self._translator.places)[line] or type(self._types.game).__name__
        # A user's class may need arguments of its own, which compiled code has not worked out.
        error = next(cls for cls in error.__mro__ if not overrides(cls, "__str__"))
        make: Given = (
            functools.partial(error.__new__, error) if overrides(error, "__init__") else error
        )
        raise make(f"{place}: {cause}")

    def _translate(self) -> None:
        t = self._translator
        if not self._settles():
            raise Unsupported(NESTED_TOO_DEEPLY)
        if errors := t.errors:
            t.is_listing = True
            self._settles()
            refusals = (
                f"cannot compile {place}: {why}" for place, why in (errors | t.errors).items()
            )
            self._refusal = CompileError(*refusals)
            raise self._refusal
        helpers = [line for line in str(t.helpers).split("\n") if not line.startswith("target")]
        parts = [host.DEFINITIONS, *t.constants.text(), *t.declarations.values(), *helpers, *t.text]
        self._text = "\n".join(parts)
        toolchain = (
            _SPEED_LEVEL,
            binding.llvm_version_info,
            cpu_target.target_context.codegen().magic_tuple(),
        )
        self.digest = hashlib.sha256(f"{toolchain}{self._text}".encode()).hexdigest()[:24]

    def _settles(self) -> bool:
        """Make passes until one changes no kind."""
        t, limit = self._translator, sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, 20_000))  # each nested loop and call takes many frames
        try:
            for _ in range(_MOST_PASSES):
                t.start_pass()
                self._types.changed = False
                for number, entry in enumerate(self._entries):
                    _write_entry(t, number, entry)
                if not self._types.changed:
                    return True
        finally:
            sys.setrecursionlimit(limit)
        return False

    def load(self) -> list[int]:
        """The `addresses`. The cache is keyed by all of LLVM's input, so it cannot be stale."""
        with global_compiler_lock:
            if not self.addresses:
                if not (code := cache.read(name := f"game-{self.digest}")):
                    _log.info("compiling %s", type(self._types.game).__name__)
                    cache.write(name, code := _assemble(self._text))
                linker = linked(code)
                self._linkers.append((linker, self._connect(linker.get_global_value_address)))
                count = len(self._entries)
                self.addresses = [linker.get_function_address(f"entry{n}") for n in range(count)]
        return self.addresses

    def _connect(self, address_of: Callable[[str], int]) -> object:
        """Give new code what it needs of this process. The result must live as long as it does."""
        constants = self._translator.constants
        objects = dict(constants.encoder.objects)
        addresses = dict(zip(objects, words_at(address_of("objects"), len(objects)), strict=True))
        late = Encoder(self._types, True, addresses)
        words, more, memory = late.in_memory([w for c in constants.late for w in late.words(*c)])
        (ctypes.c_int64 * len(words)).from_address(address_of("late"))[:] = [*words]
        self._addresses, objects = addresses | more, objects | late.objects
        self._objects = {address: objects[key][0] for key, address in self._addresses.items()}
        answerer = host.Host(
            self._translator, functools.partial(decode, self._types, self._objects)
        )
        ctypes.c_void_p.from_address(address_of("host")).value = id(answerer)
        return answerer, memory


def _write_entry(t: Translator, number: int, entry: Entry) -> None:
    def emit() -> None:
        t.store("%rng", "%space", RNG)
        t.store(0, "%space", DEPTH)
        t.store(0, "%space", NESTED_WALKS)
        t.store(t.load("%space", LAST), "%space", END)
        try:
            with t.within(entry):
                t.invoke(
                    entry, static(t.types.given), static(_RNG), *map(integer, ("%a", "%b", "%c"))
                )
        except Unsupported as error:
            place = f"what {type(t.types.game).__name__} gives to {entry.__name__}"
            t.errors.setdefault(place, str(error))
        except AlreadyRefused:
            pass

    t.write_function(
        f"i64 @entry{number}(ptr noalias %space, i64 %rng, i64 %a, i64 %b, i64 %c)", emit
    )


def _assemble(text: str) -> bytes:
    machine = cpu_target.target_context.codegen()._tm
    module = binding.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=_SPEED_LEVEL)
    options.loop_vectorization = options.slp_vectorization = False  # a board's loops are too short
    builder = binding.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


# For entries.


@macro
def word(t: Translator, place: Value) -> Value:
    """One of the workspace's header."""
    return integer(t.load("%space", place.word))


@macro
def set_word(t: Translator, place: Value, value: Value) -> Value:
    t.store(
        value.word if isinstance(value.kind, Instance) else index_of(t, value), "%space", place.word
    )
    return NONE


@macro
def instance_at(t: Translator, cls: Value, address: Value) -> Value:
    return Value(Instance(cls.known), (address.word,))
