"""Run a tournament, or take it up again from its file."""

import contextlib
import dataclasses
import itertools
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence

from bandit_core import RULES, checks
from bandit_core.workers import Workers

from ..agents import make_game
from . import openings, referee
from .gtp_engine import is_engine
from .journal import Journal
from .record import GameRecord
from .referee import Batch, Fixture
from .settings import MOST_GAMES, Settings
from .sprt import SPRT
from .standings import Standings, Tally

DEFAULT_GAMES = 100
DEFAULT_SPRT_CAP = 20_000
DEFAULT_MAX_MOVES = 1000
DEFAULT_ENGINE_TIMEOUT = 60.0
_BATCH_SECONDS = 0.1  # long beside the cost of sending a batch, short beside what a kill may lose
_LARGEST_BATCH = 1000


def tournament(
    game: str,
    agents: Sequence[str],
    games: int | None = None,
    *,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    gauntlet: bool = False,
    sprt: SPRT | None = None,
    opening_moves: int | None = None,
    max_moves: int = DEFAULT_MAX_MOVES,
    engine_timeout: float = DEFAULT_ENGINE_TIMEOUT,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[float, Tally], None] | None = None,
) -> Standings:
    """Play `games` games for each pairing, or with an `sprt` until it settles, at most.

    Each game is appended to `out`, and the games already there are not played again. `progress`
    is told the share done, and the tally so far.

    >>> standings = tournament("connect-four", ["ucb1:sims=300", "random"], 20, seed=0)
    >>> [(player.agent, player.wins) for player in standings.players]
    [('ucb1:sims=300', 20), ('random', 0)]
    """
    if games is None:
        games = DEFAULT_SPRT_CAP if sprt else DEFAULT_GAMES
    games = checks.whole("games", games, 1, MOST_GAMES)
    settings = Settings(
        game,
        checks.several(agents),
        secrets.randbelow(2**32) if seed is None else seed,
        gauntlet,
        opening_moves or 0,
        max_moves,
        engine_timeout,
        sprt,
    )
    referee.prepare(game, settings.agents)
    settings = dataclasses.replace(settings, players=make_game(game).players)
    if opening_moves is None:
        settings = dataclasses.replace(
            settings, opening_moves=openings.usual_length(make_game(game))
        )
    Scheduler(settings).fixture(1)  # an impossible opening is refused before a file is made

    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(new_workers(settings.agents, workers, cluster))
        journal = None if out is None else stack.enter_context(Journal(out, writable=True))
        if journal and journal.settings and seed is None:
            settings = dataclasses.replace(settings, seed=journal.settings.seed)
        tally = _resume(journal, settings, games) if journal else Tally(settings)

        numbers = range(1, (games + games % 2) * len(settings.pairings) + 1)
        due = (n for n in numbers if n not in tally and settings.is_within(n, games))
        for records in Scheduler(settings).play(pool, () if tally.verdict else due):
            if journal:
                journal.append(records)
            for record in records:
                tally.add(record)
            if progress:
                progress(len(tally) / (games * len(settings.pairings)), tally)
            if tally.verdict:
                break
    return tally.standings()


def report(path: str | os.PathLike[str]) -> Standings:
    """The standings of a tournament's file, finished or not."""
    with Journal(path) as journal:
        tally = Tally(_settings_of(journal))
        for record in journal.records(tally.settings):
            tally.add(record)
    return tally.standings()


def read_game(path: str | os.PathLike[str], number: int) -> tuple[Settings, GameRecord]:
    with Journal(path) as journal:
        settings = _settings_of(journal)
        for record in journal.records(settings):
            if record.number == number:
                return settings, record
    raise ValueError(f"{path} has no game {number}")


def new_workers(agents: Sequence[str], workers: int | None, cluster: str | None) -> Workers:
    has_engines = any(map(is_engine, agents))
    are_short = not any("time" in spec or spec.strip() == "best" for spec in agents)
    return Workers(workers, cluster, are_short=are_short, start_programs=has_engines)


class Scheduler:
    """Hands games to the workers, in batches whose size follows how long games take."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._batch_size = settings, 1
        self._book = openings.Book(make_game(settings.game), settings.opening_moves, settings.seed)
        self._rules = {
            n: rule for n, rule in RULES.items() if not rule.__module__.startswith("bandit_core.")
        }

    def fixture(self, number: int) -> Fixture:
        return Fixture(number, *self._book.opening(self._settings.place(number)[0]))

    def play(self, pool: Workers, numbers: Iterable[int]) -> Iterator[list[GameRecord]]:
        for records in pool.run(referee.play_batch, self._batches(iter(numbers))):
            each = sum([sum(record.seconds) for record in records]) / len(records)
            wanted = int(_BATCH_SECONDS / (each + 1e-4))
            self._batch_size = max(min(wanted, 2 * self._batch_size, _LARGEST_BATCH), 1)
            yield records

    def _batches(self, numbers: Iterator[int]) -> Iterator[Batch]:
        while fixtures := list(map(self.fixture, itertools.islice(numbers, self._batch_size))):
            yield Batch(self._settings, fixtures, self._rules)


def _resume(journal: Journal, settings: Settings, games: int) -> Tally:
    for name, stored in dataclasses.asdict(journal.settings or settings).items():
        if stored != dataclasses.asdict(settings)[name]:
            advice = "repeat its settings, or use another file"
            raise ValueError(
                f"{journal.path} is from a tournament with {name} {stored!r}: {advice}"
            )
    tally = Tally(settings)
    for record in journal.records(settings):
        if not settings.is_within(record.number, games):
            raise ValueError(f"{journal.path} already has more than {games:,} games for a pairing")
        tally.add(record)
    journal.begin(settings)
    return tally


def _settings_of(journal: Journal) -> Settings:
    if journal.settings is None:
        raise ValueError(f"{journal.path} holds no tournament")
    return journal.settings
