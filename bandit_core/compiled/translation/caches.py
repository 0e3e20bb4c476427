"""`functools.cache` and `lru_cache`.

Results are kept in a part of the workspace that outlasts each simulation, in chains by the digest
of their arguments. They cannot change, and the function may not draw, so that it makes no
difference which of them are kept. Once that part is half full, no more are.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from . import comparisons, exceptions, hashes, structure
from .containers import check_storable, parts_of, record
from .emitter import LimitError
from .kinds import Given, Instance, Kind, Unsupported, class_of, options_of
from .memory import (
    CACHE,
    CACHE_CHAINS,
    CACHE_END,
    CACHE_OWNER,
    CACHE_TOP,
    END,
    IS_CONSTANT,
    LAST,
    RNG,
    TOP,
)
from .values import Value, integer

if TYPE_CHECKING:
    from .translator import Translator

_NEXT, _SITE, _KEY = range(3)
_OWNER = "ptrtoint (ptr @host to i64)"  # an address that each version of the code has to itself
_CHANGING = "a cached function cannot take an object that may change: take the cache off"


def call(
    t: "Translator", cached: Given, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if cached.cache_parameters()["maxsize"] == 0:
        return t.apply(t.constant(cached.__wrapped__, True), arguments, keywords)

    def emit(key: Value) -> Value:
        def compute() -> Value:
            values, count = parts_of(key), len(arguments)
            named = dict(zip(keywords, values[count:], strict=True))
            return t.apply(t.constant(cached.__wrapped__, True), values[:count], named)

        hashes.check_hashable(t, key)
        _check_unmixed(
            t, t.types.widen(t.types.cell((cached, len(arguments), *keywords)), key.kind)
        )
        for part in parts_of(key):
            t.split(part, lambda own: _check_fixed(t, own))
        site, results, done = t.path, t.types.cell((t.path, "results")), t.meeting()
        t.when(t.test("ne", t.load("%space", CACHE_OWNER), _OWNER), lambda: _empty(t))
        number = t.compute(
            "and", structure.digest.emit(t, integer(site), key).word, CACHE_CHAINS - 1
        )
        chain = t.compute("add", t.load("%space", CACHE), t.compute("shl", number, 3))

        def look_up() -> Value:
            _search(
                t,
                chain,
                site,
                key,
                lambda entry: t.go(done, t.read(results.kind, entry, _KEY + key.kind.size)),
            )
            rng = t.load("%space", RNG)
            t.store(0, "%space", RNG)
            found = exceptions.cleaned_up(t, compute, lambda: t.store(rng, "%space", RNG))
            found = t.convert(found, t.types.widen(results, check_storable(found.kind)))
            return t.choose(_has_room(t), lambda: _kept(t, chain, site, key, found), lambda: found)

        t.run_to(done, look_up)
        return t.meet(done)

    return t.call(
        (cached, len(arguments), *keywords), [record([*arguments, *keywords.values()])], emit
    )


def _is_frozen(kind: Kind) -> bool:
    if isinstance(kind, Instance):
        return getattr(vars(kind.cls).get("__dataclass_params__"), "frozen", False)
    return True  # a list cannot be hashed, nor can what holds one by value


def _check_fixed(t: "Translator", value: Value) -> None:
    """The interpreter would give an old result for an object that has changed."""
    if all(map(_is_frozen, t.types.reached_from(value.kind))):
        return
    if not isinstance(value.kind, Instance):
        raise Unsupported(_CHANGING)
    t.refuse(
        t.test("eq", t.compute("and", t.load(value.word), IS_CONSTANT), 0), LimitError, _CHANGING
    )


def _check_unmixed(t: "Translator", keys: Kind) -> None:
    """The interpreter may give the result for 1 when it is asked for 1.0, if that came first."""
    for kind in t.types.reached_from(keys):
        numbers = [k for k in options_of(kind) if issubclass(class_of(k), int | float | np.generic)]
        if numbers[1:]:
            raise Unsupported(
                "a cached function is given numbers of several types in one place: "
                "put int() or float() around them, or take the cache off"
            )


def _empty(t: "Translator") -> None:
    table, size = t.load("%space", CACHE), 8 * CACHE_CHAINS
    t.do(f"call void @llvm.memset.p0.i64(ptr {t.pointer(table)}, i8 0, i64 {size}, i1 false)")
    t.store(t.compute("add", table, size), "%space", CACHE_TOP)
    t.store(_OWNER, "%space", CACHE_OWNER)


def _search(
    t: "Translator", chain: str, site: int, key: Value, on_entry: Callable[[str], Value]
) -> None:
    ended = t.meeting()
    t.do(f"store i64 {chain}, ptr {(slot := t.slot())}")

    def once() -> None:
        entry = t.load(t.op(f"load i64, ptr {slot}"), _NEXT)
        t.when(t.test("eq", entry, 0), lambda: t.go(ended))
        t.do(f"store i64 {entry}, ptr {slot}")

        def compare() -> None:
            is_equal = comparisons.is_equal(t, t.read(key.kind, entry, _KEY), key)
            t.when(is_equal, lambda: on_entry(entry))

        t.when(t.test("eq", t.load(entry, _SITE), site), compare)

    t.loop(once)
    t.meet(ended)


def _has_room(t: "Translator") -> str:
    top = t.load("%space", CACHE_TOP)
    used = t.compute("sub", top, t.load("%space", CACHE))
    return t.test("slt", used, t.compute("sub", t.load("%space", CACHE_END), top))


def _kept(t: "Translator", chain: str, site: int, key: Value, result: Value) -> Value:
    """Memory comes from the cache's part for the while. After an error, the entry restores END."""
    top = t.load("%space", TOP)
    t.store(t.load("%space", CACHE_TOP), "%space", TOP)
    t.store(t.load("%space", CACHE_END), "%space", END)
    both = structure.read_only_copy(t, record([key, result]))
    entry = t.allocate(_KEY + both.kind.size)
    t.write(record([integer(t.load(chain)), integer(site), both]), entry, 0)
    t.store(entry, chain)
    t.store(t.load("%space", TOP), "%space", CACHE_TOP)
    t.store(top, "%space", TOP)
    t.store(t.load("%space", LAST), "%space", END)
    return parts_of(both)[1]
