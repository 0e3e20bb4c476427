"""The ten levels: how far each is above the one below, by tournament."""

from collections.abc import Iterator

from uct.agents.levels import level_spec

from .learning import elo_lead
from .tables import Figure, Headings, Line

#: The games between each level, from the second on, and the one below. Strong levels cost the most.
GAMES = {
    "connect-four": (1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 40),
    "go": (120, 120, 120, 100, 80, 60, 40, 24, 8),
}
# Above all that had a part in choosing the levels' settings.
_FIRST_SEEDS = {"connect-four": 1000, "go": 2000}


def levels(seed: int) -> Iterator[Line]:
    yield Headings(("level", "Connect Four: Elo above the last", "games", "Go", "games"))
    for number, (four, go) in enumerate(zip(*GAMES.values(), strict=True), 2):
        steps = _step("connect-four", number, four, seed), _step("go", number, go, seed)
        yield str(number), steps[0], f"{four:,}", steps[1], f"{go:,}"


def _step(game: str, number: int, games: int, seed: int) -> Figure:
    upper, lower = level_spec(number), level_spec(number - 1)
    return elo_lead(game, upper, lower, games, _FIRST_SEEDS[game] + seed)
