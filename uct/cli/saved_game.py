"""A game against the agent, kept in a file: SGF for Go, a line of JSON for the others."""

import json
from pathlib import Path
from typing import Any

from bandit_core import checks
from bandit_core.files import read_within, replacing
from games import Game, Go

from ..go.sgf import read_sgf, write_sgf
from .history import History

_FORMAT, _VERSION, _MOST_MEGABYTES = "game", 1, 1
_NAMES = ("Human", "uct")


def save_game(path: Path, history: History, human: int) -> None:
    game = history.game
    if isinstance(game, Go):
        moves = zip(map(game.player, history.states), history.moves, strict=False)
        content = write_sgf(game, history.states[0], moves, PB=_NAMES[human], PW=_NAMES[1 - human])
    else:
        fields = {"format": _FORMAT, "version": _VERSION, "game": game.name, "human": human}
        fields |= {"moves": history.text(), "seed": history.seed}
        content = json.dumps(fields).encode() + b"\n"
    with replacing(path) as file:
        file.write(content)


def load_game(path: Path, game: Game) -> tuple[History, int | None]:
    """The game so far, and the person's side if the file is one that `save_game` wrote."""
    if isinstance(game, Go):
        kifu = read_sgf(path)
        history = History(kifu.game)
        history.states = [*(turn.state for turn in kifu.turns), kifu.final]
        history.moves = [turn.move for turn in kifu.turns]
        return history, kifu.names.index(_NAMES[0]) if set(kifu.names) == set(_NAMES) else None
    try:
        return _from_fields(json.loads(read_within(path, _MOST_MEGABYTES)), game)
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        raise ValueError(f"{path} is damaged, or is not a saved game") from None
    except ValueError as error:
        raise ValueError(f"cannot resume {path}: {error}") from None


def _from_fields(saved: Any, game: Game) -> tuple[History, int]:
    if not isinstance(saved, dict) or saved.get("format") != _FORMAT:
        raise ValueError("it is not a saved game")
    if checks.whole("its version", saved.get("version"), 1) > _VERSION:
        raise ValueError("it is from a newer release: upgrade")
    if saved.get("game") != game.name:
        raise ValueError(f"it is a game of {checks.shown(saved.get('game'))}, not of {game.name}")
    if not isinstance(saved.get("moves"), str):
        raise ValueError(f"its moves must be text, not {checks.shown(saved.get('moves'))}")
    human = checks.whole("human", saved.get("human"), 0, 1)
    return History(game, saved["moves"], seed=saved.get("seed")), human
