"""A game against the agent, kept in a file: SGF for Go, a line of JSON for the others."""

import json
from pathlib import Path

from bandit_core.files import replacing
from games import Game, Go

from ..go.sgf import read_sgf, write_sgf
from .history import History

_FORMAT, _VERSION, _MOST_BYTES = "game", 1, 2**20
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
        with path.open("rb") as file:
            saved = json.loads(file.read(_MOST_BYTES))
        if (saved["format"], saved["game"]) != (_FORMAT, game.name) or saved["human"] not in (0, 1):
            raise ValueError("its format, game or human is not as expected")
        if saved["version"] != _VERSION:
            raise ValueError("it is from a newer release")
        return History(game, saved["moves"], seed=saved.get("seed")), int(saved["human"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not a saved game of {game.name}: {error}") from None
