"""The objects of the interpreter that one pass has put into the code.

Most are written into LLVM's text, where the optimiser can see them. Those that differ from one
process to the next, such as a set of text, are `late`: they are filled in when the code is loaded.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .encoding import Encoder, Word
from .hashability import is_hashed_anew, is_hashed_by_address
from .kinds import POINTERS, SETS, Container, Given, Kind, Struct, holds
from .values import UNKNOWN, Value, value_of

if TYPE_CHECKING:
    from .translator import Translator


class Constants:
    def __init__(self, t: "Translator") -> None:
        self._t, self.encoder = t, Encoder(t.types, True, {})
        self._lasting: dict[int, tuple[object, Value]] = {}
        self.late: list[tuple[object, Kind]] = []

    def value(self, value: Given, is_lasting: bool) -> Value:
        if id(value) in self._lasting:
            return self._lasting[id(value)][1]
        with self._t.within("constant"):
            key = ("id", id(value)) if is_lasting else self._t.path
        kind = self._t.types.kind_of(value, key, is_lasting)
        known = UNKNOWN if isinstance(kind, Struct) else value
        if self._is_late(kind):
            return Value(kind, self._loaded(value, kind), known)
        found = value_of(kind, tuple(map(_text, self.encoder.words(value, kind))), known)
        if is_lasting:
            self._lasting[id(value)] = value, found
        return found

    def table(self, items: Sequence[Given], is_late: bool = False) -> Value:
        """A tuple in memory, of items that last."""
        types, items = self._t.types, tuple(items)
        with self._t.within("table"):
            kind = Container(tuple, types.cell(key := self._t.path))
        for item in items:
            types.widen(kind.items, types.kind_of(item, key, True))
        if is_late or self._is_late(kind):
            return Value(kind, self._loaded(items, kind))
        return Value(kind, tuple(map(_text, self.encoder.words(items, kind))))

    def late_number(self, number: int) -> str:
        return self._loaded(number, self._t.types.outline(number))[0]

    def text(self) -> list[str]:
        """`@objects` has the addresses of the encoder's objects, and `@late` the late words."""
        lines = [
            f"@c{number} = private constant {_block(block)}, align 8"
            for number, block in enumerate(self.encoder.blocks())
        ]
        places: list[Word] = [place for _, place in self.encoder.objects.values()]
        lines.append(f"@objects = constant {_block([*places, 0])}")
        size = 1 + sum(kind.size for _, kind in self.late)
        return [*lines, f"@late = global [{size} x i64] zeroinitializer"]

    def _is_late(self, kind: Kind) -> bool:
        types = self._t.types
        return holds(kind, POINTERS) and any(
            is_hashed_anew(types, each.items.kind) or is_hashed_by_address(types, each.items.kind)
            for each in types.reached_from(kind)
            if isinstance(each, Container) and each.cls in SETS
        )

    def _loaded(self, value: Given, kind: Kind) -> tuple[str, ...]:
        start, t = sum(each.size for _, each in self.late), self._t
        self.late.append((value, kind))
        places = [t.op(f"getelementptr i64, ptr @late, i64 {start + n}") for n in range(kind.size)]
        return tuple(t.op(f"load i64, ptr {place}, !invariant.load !{{}}") for place in places)


def _text(word: Word) -> str:
    if isinstance(word, int):
        return str(word)
    start = f"@c{word.block}"
    place = f"getelementptr (i8, ptr {start}, i64 {word.offset})" if word.offset else start
    return f"ptrtoint (ptr {place} to i64)"


def _block(content: Sequence[Word] | bytes) -> str:
    if isinstance(content, bytes):
        return f'[{len(content)} x i8] c"{chr(92)}{content.hex(chr(92))}"'
    return f"[{len(content)} x i64] [{', '.join(f'i64 {_text(word)}' for word in content)}]"
