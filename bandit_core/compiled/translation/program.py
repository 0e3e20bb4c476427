"""A game's translation as machine code."""

import ctypes
import functools
import hashlib
import logging
import math
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np
from llvmlite import binding
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from .. import cache
from ..compiler import linked
from ..errors import CompileError
from . import host, library
from .emitter import CAUSES, NONE, RAISED, Value, integer, static
from .kinds import Given, Instance, Unsupported, size_of
from .memory import DEPTH, RNG, Encoder, decode, words_at
from .numbers import index_of
from .registry import macro
from .translator import Translator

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
        #: The `perf_counter` time after which a call of the code ends with a TimeoutError.
        self.deadline = math.inf
        self._translator = Translator(game, given, bits, texts)
        self._types = self._translator.types
        #: The address of each entry, and a name for the code. Both are set by `admit`.
        self.addresses: list[int] = []
        self.digest = self._text = ""
        # They own each version of the code, which another search may still be running.
        self._linkers: list[tuple[Given, host.Host]] = []

    @property
    def has_sets(self) -> bool:
        """Whether it uses sets, whose order is not the interpreter's."""
        return self._types.has_sets

    @property
    def branches(self) -> list[str]:
        """The place of each of the user's branches, in the order of their marks."""
        return [place for _, place in self._translator.branches.values()]

    @property
    def stand_ins(self) -> list[tuple[Given, str, Given]]:
        """Each owner and name under which the code has read what the library stands in for."""
        return list(self._translator.stand_ins.values())

    def is_for(self, game: object) -> bool:
        """Whether translating `game` now would give the same code."""
        return self._translator.readings.hold_for(game)

    def admit(self, instance: object) -> None:
        """Translate the game, unless the code can already take all that `instance` holds."""
        with global_compiler_lock:
            try:
                self._types.kind_of(instance, "argument")
                if self._types.changed or not self._text:
                    self._text, self.addresses = "", []
                    self._translate()
            except Unsupported as error:
                raise CompileError(
                    f"cannot compile {type(self._types.game).__name__}: {error}"
                ) from None

    def encode(self, instance: object) -> tuple[int, object]:
        """The address of a read-only copy of what has been admitted, and what keeps that alive."""
        arrays = []

        def store(content: Sequence[int] | bytes) -> int:

            arrays.append(
                np.frombuffer(content, np.uint8)
                if isinstance(content, bytes)
                else np.array(content, np.int64)
            )
            return arrays[-1].ctypes.data

        try:
            return Encoder(self._types, store).words(instance, Instance(type(instance)))[0], arrays
        except RecursionError:
            raise CompileError(
                "a compiled state cannot hold itself: keep an index, not a link back"
            ) from None

    def field(self, address: int, cls: type, name: str) -> Given:
        """An attribute of the instance at `address`, as an object of the interpreter."""
        _, start, kind = self._types.layout(cls)[0][name]
        return decode(self._types, words_at(address + 8 * start, size_of(kind)), kind)

    def raise_error(self, status: int) -> NoReturn:
        line, number = divmod(status, CAUSES)
        if number == RAISED:
            for linker, _ in self._linkers:
                host.raise_waiting(linker.get_global_value_address("raised"))
        error, cause = next(key for key, own in self._translator.causes.items() if own == number)
        raise error(
            f"{list(self._translator.places)[line] or type(self._types.game).__name__}: {cause}"
        )

    def _translate(self) -> None:
        t, limit = self._translator, sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, 20_000))  # each nested loop and call takes many frames
        try:
            for _ in range(_MOST_PASSES):
                t.start_pass()
                self._types.changed = False
                for number, entry in enumerate(self._entries):
                    _write_entry(t, number, entry)
                if not self._types.changed:
                    break
            else:
                raise Unsupported("a tuple is nested more deeply at each move: use a list")
        finally:
            sys.setrecursionlimit(limit)
        if t.errors:
            raise CompileError(*(f"cannot compile {error}" for error in dict.fromkeys(t.errors)))
        helpers = [line for line in str(t.helpers).split("\n") if not line.startswith("target")]
        self._text = "\n".join(
            [host.DEFINITIONS, *t.data, *t.declarations.values(), *helpers, *t.text]
        )
        toolchain = (
            _SPEED_LEVEL,
            binding.llvm_version_info,
            cpu_target.target_context.codegen().magic_tuple(),
        )
        self.digest = hashlib.sha256(f"{toolchain}{self._text}".encode()).hexdigest()[:24]

    def load(self) -> list[int]:
        """The `addresses`. The cache is keyed by all of LLVM's input, so it cannot be stale."""
        with global_compiler_lock:
            if not self.addresses:
                if not (code := cache.read(name := f"game-{self.digest}")):
                    _log.info("compiling %s", type(self._types.game).__name__)
                    cache.write(name, code := _assemble(self._text))
                linker, reader = linked(code), functools.partial(decode, self._types)
                answerer = host.Host(self._translator, reader, lambda: self.deadline)
                self._linkers.append((linker, answerer))
                address = linker.get_global_value_address("host")
                ctypes.c_void_p.from_address(address).value = id(answerer)
                self.addresses = [
                    linker.get_function_address(f"entry{n}") for n in range(len(self._entries))
                ]
        return self.addresses


def _write_entry(t: Translator, number: int, entry: Entry) -> None:
    def emit() -> None:
        t.store("%rng", "%space", RNG)
        t.store(0, "%space", DEPTH)
        try:
            with t.within(entry):
                t.invoke(
                    entry, static(t.types.given), static(_RNG), *map(integer, ("%a", "%b", "%c"))
                )
        except Unsupported as error:
            t.errors.append(
                f"what {type(t.types.game).__name__} gives to {entry.__name__}: {error}"
            )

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
