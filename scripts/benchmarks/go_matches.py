"""Timed matches of Go between `best` and outside engines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from games import Go
from uct import make_game
from uct.arena import Standings, report, tournament
from uct.arena.elo import expected_score
from uct.arena.gtp_engine import is_engine

from .tables import Figure, Headings, Line, elo

_PLAYED_OUT = "finished", "resigned"


def go_matches(
    seed: int,
    match: Sequence[tuple[str, str]],
    engine: Sequence[tuple[str, str]],
    size: int,
    seconds: float,
    games: int,
) -> Iterator[Line]:
    """A row for each tournament's file in `match`, then for a new match against each `engine`."""
    if not match and not engine:
        raise FileNotFoundError("--engine or --match")
    columns = "our score", "Elo", "seconds a game, ours / theirs"
    yield Headings(["board", "our agent", "opponent", "games", *columns])
    for name, file in match:
        standings = report(Path(file))
        if not isinstance(standings, Standings):
            raise ValueError(f"{file} holds several games, not one match of Go")
        yield _row(name, standings)
    for name, command in engine:
        agents = [f"best:time={seconds:g}", f"gtp:{command}"]
        # Both sides vary by themselves, and random stones on the edge would only add noise.
        yield _row(name, tournament(f"go:size={size}", agents, games, seed=seed, opening_moves=0))


def _row(opponent: str, standings: Standings) -> Line:
    """Our agent is the first, unless only the first is an outside engine."""
    spec, agents = standings.settings.game, standings.settings.agents
    # Only a built-in game is made, since a file must not make us run code that it names.
    game = make_game(spec) if re.fullmatch(r"go(:[\w=.,+-]*)?", spec) else None
    if not isinstance(game, Go) or standings.lead is None:
        raise ValueError(f"the match against {opponent} has no games of Go between two agents")
    (ours, theirs), (lead, low, high) = standings.players, standings.lead
    if is_engine(agents[0]) and not is_engine(agents[1]):
        ours, theirs, lead, low, high = theirs, ours, -lead, -high, -low
    others = [
        f"{n} by {ending}" for ending, n in standings.endings.items() if ending not in _PLAYED_OUT
    ]
    return (
        f"{game.size}x{game.size}",
        "`{}`".format(re.sub(r"[^\s=:,]*[/\\]", "", ours.agent)),  # files without their folders
        opponent,
        ", ".join([f"{standings.games:,}", *others]),
        Figure(ours.score or 0, format=".0%", low=expected_score(low), high=expected_score(high)),
        elo(lead, low, high),
        [Figure(each.seconds_a_game or 0, format=".1f") for each in (ours, theirs)],
    )
