"""Load a game from OpenSpiel, and refuse one that could not be searched soundly."""

import contextlib
import functools
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from bandit_core.support import checks, specs

from . import openspiel_trial
from .openspiel_deals import UNSEEN_IN

if TYPE_CHECKING:
    import pyspiel

_COUNTS = re.compile(r"size|rows|col|height|width|dims|players|num_|dice")
_TRIAL_SECONDS = 30


def load(name: str, settings: Mapping[str, object]) -> tuple["pyspiel.Game", "pyspiel.State"]:
    """The game and its first state."""
    library = _library()
    kinds = {kind.short_name: kind for kind in library.registered_games()}
    if name not in kinds:
        suitable = [each for each, kind in kinds.items() if not _why_unsuitable(kind)]
        raise checks.unknown("OpenSpiel game", name, suitable)
    _check_suitable(name, kinds[name])
    defaults = kinds[name].parameter_specification
    parameters = _parameters(name, settings, defaults)
    if parameters.get("handReaches"):
        raise ValueError(f"{name} cannot be resampled with handReaches, which weights the hands")
    if name == "quoridor" and parameters.get("players", 2) != 2:
        raise ValueError("quoridor needs players=2: OpenSpiel fails when a pawn is boxed in")
    if "filename" in defaults and not Path(file := str(parameters.get("filename", ""))).is_file():
        raise ValueError(f"{name} needs the filename of a game, and {checks.shown(file)} is none")
    if parameters and (cause := _failure_in_trial(name, json.dumps(parameters))):
        raise _cannot_make(name, cause)
    try:
        with _without_stderr():
            game = library.load_game(name, parameters)
            first = game.new_initial_state()
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        raise _cannot_make(name, str(error)) from None
    _check_suitable(f"{name} with these settings", game.get_type())
    return game, first


def _library() -> ModuleType:
    try:
        import pyspiel
    except ImportError:
        raise ValueError('OpenSpiel needs the extra: pip install ".[openspiel]"') from None
    return pyspiel


def _check_suitable(name: str, kind: "pyspiel.GameType") -> None:
    if cause := _why_unsuitable(kind):
        raise ValueError(f"{name} {cause}")


def _why_unsuitable(kind: "pyspiel.GameType") -> str:
    if kind.dynamics.name == "MEAN_FIELD":
        return "is a mean-field game, which has no single players to search for"
    if any(isinstance(default, dict) for default in kind.parameter_specification.values()):
        return "wraps another game, which no setting can name: give that game itself"
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        return "draws from a random generator of its own, which a search cannot seed or draw again"
    if hides_information(kind) and kind.short_name not in UNSEEN_IN:
        return (
            "has hidden information, and the search cannot resample its states without seeing it. "
            f"It can in {', '.join(UNSEEN_IN)}"
        )
    return ""


def hides_information(kind: "pyspiel.GameType") -> bool:
    """Other than the moves that are made at the same time."""
    is_mislabelled = kind.short_name == "python_hangman"
    return kind.information.name == "IMPERFECT_INFORMATION" or is_mislabelled


@functools.lru_cache(maxsize=32)
def _failure_in_trial(name: str, parameters: str) -> str:
    """Why the game cannot be played with these parameters, which are JSON; or nothing."""
    try:
        trial = subprocess.run(
            [sys.executable, "-P", openspiel_trial.__file__],
            input=f"[{json.dumps(sys.path, default=str)}, {json.dumps(name)}, {parameters}]",
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TRIAL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"a few random games take it over {_TRIAL_SECONDS} seconds"
    last_line = trial.stderr.strip().rpartition("\n")[2]
    return (last_line or "it crashes") if trial.returncode else ""


def _cannot_make(name: str, message: str) -> ValueError:
    return ValueError(f"OpenSpiel cannot make {name} with these settings: {cause_in(message)}")


def cause_in(message: str) -> str:
    """One of OpenSpiel's messages on one line, without its place in the C++ source."""
    return " ".join(re.sub(r"^\S+:\d+ ", "", message).split())


def _parameters(
    name: str, settings: Mapping[str, object], defaults: Mapping[str, object]
) -> dict[str, object]:
    """The settings with the spelling and the types that OpenSpiel insists on."""
    keys, parameters = {key.lower(): key for key in defaults}, dict[str, object]()
    specs.check_keys(name, {key.lower(): None for key in settings}, keys)
    for key, value in settings.items():
        match defaults[key := keys[key.lower()]]:
            case bool():
                value = checks.flag(key, value)
            case int(default):
                least = min(default, 1 if _COUNTS.search(key) else 0)
                value = checks.whole(key, value, least, 2**31 - 1)
            case float():
                value = checks.number(key, value)
            case _:
                between = " " if name == "universal_poker" else ";"
                value = between.join(map(str, checks.several(value)))
        parameters[key] = value
    return parameters


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """OpenSpiel prints each error as well as raising it."""
    kept = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123 (it is no path on Windows)
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def drawn(outcomes: Sequence[tuple[int, float]], uniform: float) -> int:
    for outcome, chance in outcomes:
        uniform -= chance
        if uniform < 0:
            return outcome
    return max(outcomes, key=lambda each: each[1])[0]  # Rounding has left their sum under 1.
