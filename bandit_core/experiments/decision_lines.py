"""A bandit's own decisions, each with a reward added: as lines of JSON, or as rows of a table."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

from ..runner import LARGEST_FEATURE
from ..serving.decision import Decision
from ..support import checks
from ..user_values import Context
from .csv_table import heading_key
from .frame_table import NAME

_FIRST_LINE = re.compile(r'\s*\{\s*"')
_KEYS = frozenset(("version", "arm", "probability", "context", "features", "place"))


def are_lines(text: str) -> bool:
    return bool(_FIRST_LINE.match(text))


def holds_decisions(frame: Context) -> bool:
    return bool(frame.ndim == 2 and _KEYS.issubset(frame.columns))


def parsed_lines(text: str, path: str) -> Iterator[tuple[str, object]]:
    """Each line's place, for a message, and its content."""
    # Not `splitlines`, which also splits at characters that JSON allows within text.
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if line := line.strip().removeprefix("\ufeff"):  # files may have been joined
            try:
                yield f"{path}, line {number}", json.loads(line)
            except (ValueError, RecursionError) as error:
                problem = getattr(error, "msg", error)
                raise ValueError(f"{path}, line {number} is not JSON: {problem}") from None


def frame_rows(frame: Context) -> Iterator[tuple[str, object]]:
    """As `parsed_lines`. pandas writes NaN for what JSON calls null."""
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return zip((f"{NAME}, row {checks.shown(label)}" for label in frame.index), rows, strict=True)


def rewarded(rows: Iterable[tuple[str, object]], key: str) -> list[tuple[Decision, float]]:
    """Each decision with the reward under `key`, in the order in which they were made."""
    found: list[tuple[Decision, float]] = []
    ids: set[str | None] = set()
    for where, fields in rows:
        try:
            decision = Decision.from_dict(fields)
            assert isinstance(fields, Mapping)
            if decision.place:
                raise ValueError(
                    "a ranking's later places are no choices of their own: keep place 0"
                )
            if decision.id is not None and decision.id in ids:
                raise ValueError("its id is there twice: keep one line, with the final reward")
            ids.add(decision.id)
            found.append((decision, _reward(fields, key)))
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
    # Lines that are written as rewards come in have the sales ahead of the zeros of their time.
    return sorted(found, key=lambda pair: pair[0].step or 0)


def _reward(fields: Mapping[object, object], key: str) -> float:
    if key not in fields:
        spelt = [name for name in fields if heading_key(str(name)) == heading_key(key)]
        if not spelt:
            raise ValueError(
                f"it has no {checks.shown(key)}: add the reward to each decision, 0 included, or"
                " name its key with --reward (in Python, reward=)"
            )
        return _reward({key: fields[spelt[0]]}, key)
    return checks.number("the reward", fields[key], -LARGEST_FEATURE, LARGEST_FEATURE)
