"""A value in translated code: its kind, and the names that LLVM has for its words."""

from dataclasses import dataclass

from .kinds import INT, Given, Kind, Static

UNKNOWN = object()


@dataclass(frozen=True, eq=False)
class Value:
    kind: Kind
    words: tuple[str, ...] = ()
    known: Given = UNKNOWN  # what it is in the interpreter, if that is always the same
    display: "tuple[Value, ...] | None" = None  # the items of a list that has just been written out

    @property
    def word(self) -> str:
        return self.words[0]


def static(value: object) -> Value:
    return Value(Static(value), (), value)


def value_of(kind: Kind, words: tuple[str, ...], known: Given = UNKNOWN) -> Value:
    return static(kind.value) if isinstance(kind, Static) else Value(kind, words, known)


def integer(word: str | int) -> Value:
    is_known = str(word).lstrip("-").isdigit()
    return Value(INT, (str(word),), int(word) if is_known else UNKNOWN)


NONE = static(None)
