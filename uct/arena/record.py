"""One finished game, and its replay and export."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from games import Game, Go
from games.game import AnyState
from games.go.notation import score_text
from games.match import Match

from ..go.sgf import write_sgf

ENDINGS = ("finished", "resigned", "cut off", "crash", "timeout", "illegal move")


class GameRecord(NamedTuple):
    """One game of a tournament, as a line of its file holds it."""

    number: int
    players: Sequence[int]  # places in the list of agents; the first has the side that starts
    opening: int  # games that share this number start alike
    moves: str
    result: float  # the first player's: 1, 0.5 or 0
    ending: str  # one of ENDINGS
    seconds: Sequence[float]  # each player's time to think
    note: str = ""  # what went wrong, or how a game with an outside engine was scored
    margin: float | None = None  # Black's lead, in a game of Go that was counted
    returns: Sequence[float] | None = None  # each player's total, unless the game is a duel


def side_returns(sides: Sequence[int], totals: Sequence[float]) -> list[float]:
    """The mean total of the first agent's players and, if it has any, of the second's."""
    shares = [[t for side, t in zip(sides, totals, strict=True) if side == n] for n in (0, 1)]
    return [sum(share) / len(share) for share in shares if share]


def positions(game: Game, record: GameRecord, seed: int = 0) -> Iterator[tuple[int, str, AnyState]]:
    """Each move, with its player and the position that it leads to."""
    match = Match(game, seed, len(moves := record.moves.split()), is_stored=True)
    for move in moves:
        if isinstance(game, Go) and game.is_over(match.state):
            match.state = game.with_turn(match.state, match.state.player)
        player, action = game.player(match.state), game.action_named(match.state, move)
        game.check_legal(match.state, action)
        match.state = game.copy(match.state, 1)  # The caller may have kept the last position.
        match.advance(action)
        yield player, move, match.state


def as_sgf(game: Game, record: GameRecord, names: Sequence[str]) -> bytes:
    if not isinstance(game, Go):
        raise ValueError("SGF is for games of Go")
    black, white = (names[player] for player in record.players)
    moves = [(player, move) for player, move, _ in positions(game, record)]
    return write_sgf(
        game, game.position(), moves, PB=black, PW=white, RE=_sgf_result(record), GC=record.note
    )


def _sgf_result(record: GameRecord) -> str:
    if record.result == 0.5:
        return "Void" if record.ending == "cut off" else "0"
    if record.margin:
        return score_text(record.margin)
    how = {"resigned": "R", "timeout": "T"}.get(record.ending, "F")
    return f"{'B' if record.result else 'W'}+{how}"
