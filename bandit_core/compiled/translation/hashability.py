"""What the hash of a value depends on, as far as its kind tells."""

import dataclasses
from collections.abc import Iterator

from .inference import Inference, overrides
from .kinds import Container, Instance, Kind, Member, Number, Static, Struct, class_of, own_kinds


def is_generated(function: object) -> bool:
    """Whether `dataclass` has written it, so that it has no source."""
    code = getattr(function, "__code__", None)
    return code is not None and code.co_qualname.startswith("__create_fn__")


def has_own_hash(kind: Kind) -> bool:
    """Whether the user has written its `__hash__`."""
    cls = class_of(kind)
    is_written = cls.__hash__ is not None and not is_generated(cls.__hash__)
    return is_written and bool(overrides(cls, "__hash__"))


def hashed_fields(cls: type) -> list[str]:
    """Those of a dataclass whose `__hash__` has been generated."""
    base = next(base for base in cls.__mro__ if "__hash__" in vars(base))
    return [f.name for f in dataclasses.fields(base) if (f.compare if f.hash is None else f.hash)]


def hashed_kinds(types: Inference, kind: Kind) -> Iterator[Kind]:
    """The kinds of all the values whose hashes go into this one's, its own among them."""
    waiting, seen = [kind], set[Kind]()
    for each in (own for outer in waiting for own in own_kinds(outer)):
        if each not in seen:
            seen.add(each)
            yield each
            if isinstance(each, Container) and each.cls in (tuple, frozenset):
                waiting.append(each.items.kind)
            elif isinstance(each, Instance) and is_generated(each.cls.__hash__):
                fields = types.fields.get(each.cls, {})
                waiting += [fields[name].kind for name in hashed_fields(each.cls) if name in fields]


def is_hashed_by_address(types: Inference, kind: Kind) -> bool:
    """Whether its hash may differ from that of its copy, even in the interpreter."""
    return any(
        (isinstance(each, Instance) and each.cls.__hash__ is object.__hash__)
        or (isinstance(each, Static) and each.value is not None and not has_own_hash(each))
        or isinstance(each, Struct)
        for each in hashed_kinds(types, kind)
    )


def is_hashed_anew(types: Inference, kind: Kind) -> bool:
    """Whether its hash may differ from one process to the next, as that of text does."""
    return any(
        isinstance(each, Static | Member) or class_of(each) is str or has_own_hash(each)
        for each in hashed_kinds(types, kind)
        if not isinstance(each, Number)
    )
