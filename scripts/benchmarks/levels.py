"""The ten levels: how far each is above the one below, by tournament."""

from collections.abc import Iterator
from pathlib import Path

from uct.agents.levels import TOP_LEVEL, level_spec
from uct.arena import tournament

from .tables import (
    Headings,
    Line,
    elo,
    share,
)

#: The games between each level, from the second on, and the one below. Strong levels cost the most.
GAMES = {
    "connect-four": (1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 12),
    "go": (120, 120, 120, 100, 100, 100, 70, 48, 16),
}
# What the top level does in its second on an AMD Zen 5. A count in place of
# the clock gives the same games on any machine, however busy.
_TOP_SIMULATIONS = {"connect-four": 250_000, "go": 30_000}
# Each match has a seed that had no part in choosing the settings of its levels.
_SEEDS = {
    "connect-four": (100, 100, 100, 100, 100, 200, 200, 200, 200),
    "go": (500, 200, 200, 700, 700, 700, 700, 700, 700),
}


def levels(seed: int) -> Iterator[Line]:
    yield Headings(("game", "level", "games", "points against the level below", "lead"))
    for game, counts in GAMES.items():
        for number, games in enumerate(counts, 2):
            yield step(game, number, games, seed)


def step(game: str, number: int, games: int, seed: int, out: Path | None = None) -> Line:
    """The match of a level against the one below. With `out`, it can be played in parts."""
    budget = f",sims={_TOP_SIMULATIONS[game]}" if number == TOP_LEVEL else ""
    agents = [level_spec(number) + budget, level_spec(number - 1)]
    seed += _SEEDS[game][number - 2]
    standings = tournament(game, agents, games, seed=seed, out=out, workers=1)
    score = next(player.score or 0 for player in standings.players if player.agent == agents[0])
    assert standings.lead is not None
    return game, str(number), f"{games:,}", share(score), elo(*standings.lead)
