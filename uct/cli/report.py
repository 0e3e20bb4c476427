"""`uct report`: the standings in a tournament's file, or one of its games."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_core.support.files import replacing
from games import Game
from games.match import Match

from .. import arena
from ..arena.record import as_sgf, positions
from ..arena.tournament import find_game
from .board import draw_board, player_label
from .combined_standings import present_any
from .options import AsJson, PlotFile, Seed
from .terminal import check_writable, new_console, print_json
from .text import printable

_IN_HELP = "Only this one of a tournament's several games: its spec, a part of that, or its place."
_RULES_HELP = "Your own game's code, for a replay: file.py:ClassName. Nothing else is ever run."


def report(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A file from uct tournament --out.")],
    game: Annotated[int | None, typer.Option(metavar="NUMBER", help="Replay this game.")] = None,
    within: Annotated[str | None, typer.Option("--in", metavar="GAME", help=_IN_HELP)] = None,
    rules: Annotated[str | None, typer.Option(metavar="GAME", help=_RULES_HELP)] = None,
    sgf: Annotated[Path | None, typer.Option(help="Save that game of Go here instead.")] = None,
    png: PlotFile = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    check_writable(sgf, png=png, source=path, specs=[rules])
    if game is None:
        if sgf:
            raise ValueError("--sgf needs --game, the number of the game to save")
        if rules:
            raise ValueError("--rules needs --game, the number of the game to replay")
        standings = arena.report(path)
        parts = (
            [standings] if isinstance(standings, arena.Standings) else standings.by_game.values()
        )
        by_game = {part.settings.game: part for part in parts}
        check_writable(png=png, specs=[spec for part in parts for spec in _specs(part.settings)])
        if within is not None:
            standings = list(parts)[find_game(list(by_game), within)]
        present_any(standings, as_json, png)
        return
    if png:
        raise ValueError("--png plots the standings, not a game")
    settings, record = arena.read_game(path, game, within)
    if sgf:
        check_writable(sgf, specs=_specs(settings))
        content = as_sgf(arena.game_to_replay(settings, record, rules), record, settings.labels)
        with replacing(sgf) as file:
            file.write(content)
    if as_json:
        print_json(record._asdict() | {"agents": [settings.labels[p] for p in record.players]})
    elif not sgf:
        _replay(arena.game_to_replay(settings, record, rules), settings, record)


def _specs(settings: arena.Settings) -> list[str]:
    return [settings.game, *settings.agents]


def _replay(game: Game, settings: arena.Settings, record: arena.GameRecord) -> None:
    console = new_console()
    sides = [player_label(console, game, side) for side in range(game.players)]
    previous = Match(game, seed := settings.chance_seed(record.number), is_stored=True).state
    steps = positions(game, record, seed)
    for number, (player, move, state) in enumerate(steps, 1):
        console.print(f"\n{number}. {sides[player]} {printable(move)}")
        console.print(draw_board(console, game, state, previous))
        previous = state
    totals = record.returns or (record.result, 1 - record.result)
    for label, side, total in zip(sides, settings.sides(record.number), totals, strict=True):
        console.print(f"{total:g} for {label}: {printable(settings.labels[record.players[side]])}")
    console.print(printable(": ".join(filter(None, (record.ending.capitalize(), record.note)))))
