"""Show an agent's thinking beside the board, live where there is a terminal."""

import contextlib
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from games import Game

from ..agents.levels import ENOUGH_VISITS, has_evidence
from ..search.result import MoveStatistics, Progress, Result
from .text import printable

_MOVES_SHOWN = 7
_LINE_SHOWN = 10
_BAR_WIDTH = 10
_LEAST_ROOM = 36  # with less beside the board, the thinking goes below it


def beside_board(
    console: Console, game: Game, board: Text, result: Result | None
) -> RenderableType:
    if result is None or not result.simulations:
        return board
    if console.width - max(line.cell_len for line in board.split(allow_blank=True)) < _LEAST_ROOM:
        return Group(board, _thoughts(console, game, result))
    grid = Table.grid(padding=(0, 3))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(board, _thoughts(console, game, result))
    return grid


@contextlib.contextmanager
def live_thinking(console: Console, game: Game, board: Text) -> Iterator[Progress]:
    """A progress callback whose display is wiped at the end of the block."""
    if not console.is_interactive:
        yield lambda result: None
        return
    with Live(board, console=console, transient=True, auto_refresh=False) as live:
        live.refresh()
        yield lambda result: live.update(beside_board(console, game, board, result), refresh=True)


def as_dict(result: Result) -> dict[str, object]:
    action = result.action if type(result.action) in (int, str) else result.move
    fields = {name: value for name, value in result._asdict().items() if name != "mixture"}
    moves = [move._asdict() for move in result.moves]
    return fields | {"action": action, "moves": moves, "policy": result.policy}


def verdict(result: Result, game: Game) -> str:
    """How the player to move stands after the chosen move."""
    if result.proven:
        return {1.0: "a proven win", 0.0: "a proven loss"}.get(result.value, "a proven draw")
    label = "win rate" if game.is_duel else "value"
    return f"{label} {figure(game, result.value)}" if has_evidence(result) else "no estimate"


def mean_text(game: Game, result: Result, row: MoveStatistics) -> str:
    """One move's mean, or a dash if it rests on too few visits."""
    if result.proven and row.move == result.move:
        return figure(game, result.value)
    return "-" if row.mean is None or row.visits < ENOUGH_VISITS else figure(game, row.mean)


def figure(game: Game, value: float) -> str:
    """A win rate as a percentage, or a value in the game's own units."""
    return f"{value:.0%}" if game.is_duel else f"{round(value, 14) + 0.0:.4g}"


def _thoughts(console: Console, game: Game, result: Result) -> RenderableType:
    table = Table(box=None, padding=(0, 1), pad_edge=False, header_style="dim")
    for heading in ("move", "visits", "win" if game.is_duel else "value", ""):
        table.add_column(heading, justify="right" if heading else "left", no_wrap=True)
    most = max(move.visits for move in result.moves)
    block = "#" if console.options.ascii_only else "█"
    for row in result.moves[:_MOVES_SHOWN]:
        if row.mean is not None:
            bar = Text(block * round(_BAR_WIDTH * row.visits / most), "cyan")
            figures = f"{row.visits:,}", mean_text(game, result, row)
            style = "bold" if row.move == result.move else None
            table.add_row(printable(row.move), *figures, bar, style=style)
    line = Text.assemble(("line ", "dim"), printable(" ".join(result.line[:_LINE_SHOWN])))
    plural = "s" * (result.simulations != 1)
    effort = Text(f"{result.simulations:,} simulation{plural}, {result.seconds:.2f} s", "dim")
    return Group(table, line, effort) if table.row_count else Group(line, effort)
