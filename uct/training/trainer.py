"""Self-play and learning side by side, with a match now and then to keep the best model."""

import itertools
import logging
import math
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import TypeAlias, cast

import numpy as np

from bandit_core.compiled.float32 import VECTOR_SIZE
from bandit_core.support import checks
from bandit_core.support.archive import Header
from bandit_core.support.files import claimed
from bandit_core.support.sources import changed
from bandit_core.support.workers import Workers
from games import Game, PythonGame
from games.adapters import is_compiled
from games.area import AreaDuel

from ..arena import provenance
from ..arena.evidence import Evidence
from ..arena.openings import Book, usual_length
from ..models import BoardModel, GameModel, Model, ObservationModel, find_model
from ..models.board import MOST_CHANNELS
from ..models.model import MOST_HIDDEN, save_model
from ..search.budget import MOST_SIMULATIONS
from .board_fitting import BoardLearner
from .checkpoint import Checkpoint, Round
from .fitting import FeatureLearner
from .gating import MatchTask, Pair, passes_gate, play_match
from .observed_fitting import ObservationLearner
from .observed_play import blank_model
from .rating import evidence_of, lead, rated_search
from .self_play import SelfPlayTask, self_play_search
from .source import SETTING, GameSource

DEFAULT_HIDDEN = 128
_SIMULATIONS, _PLAIN_SIMULATIONS, _BOARD_SIMULATIONS = 400, 100, 80  # a move
_ALSO_SHARE = 0.3  # of self-play
_ROUNDS, _SHORTEST_ROUND, _LONGEST_ROUND = 6, 2.0, 600.0
# The shares of a round that go to matches. The last rating is the one that users quote.
_GATING_SHARE, _RATING_SHARE, _LAST_RATING_SHARE = 0.08, 0.06, 0.25
_PRUNING_SHARE = 0.8
_TASK_SECONDS, _SAVING_SECONDS = 1.0, 15.0
_RATE = 3e-3
_FIRST_STEPS = 50  # until then the search is better off with no model

#: Told the share done, and the state of the run.
Progress: TypeAlias = Callable[[float, Checkpoint], None]


class Trainer:
    """Learns a game's model by self-play. Make one, call `run`, then search with `model=out`.

    A run goes on from its checkpoint, or else from the model in `out`, if there is one. The
    checkpoint is refused if the game's files or settings have changed since.

    Args:
        game: A game's spec.
        minutes: The length of the run in all: one that is resumed has what is left.
        out: The file that keeps the best model so far.
        simulations: For each move of self-play: by default 400, 80 for a board model, or 100 if
            the game is not compiled.
        hidden: The units in the network's first layer, or a board model's channels.
        also: The specs of other sizes of the game, which a board model plays part of the time.
        features: For Go, learn a model of features, which contextual rules need, and not the
            stronger board model.
        seed: The start of the random stream. Runs still differ, since they go by the clock.
    """

    def __init__(
        self,
        game: str,
        minutes: float,
        out: str | os.PathLike[str],
        *,
        simulations: int | None = None,
        hidden: int | None = None,
        also: Sequence[str] = (),
        features: bool = False,
        seed: int | None = None,
    ) -> None:
        self.source, self.out = GameSource.of(game), Path(out)
        self.game = self.source.load()
        self.total = 60 * checks.positive("minutes", minutes, 10**6)
        if self.game.has_hidden_information or self.game.samples_actions:
            raise ValueError("to be trained, a game needs perfect information and listed actions")
        if not (self.game.is_duel or self.game.observation_size()):
            advice = "an array of fixed shape, as the player to move sees the state"
            raise ValueError(f"to be trained, {self.game.name} needs observe(state): {advice}")
        if features and not _has_features(self.game):
            raise ValueError(f"{self.game.name} has no features: it is learnt from observe")
        self.checkpoint = Checkpoint.beside(self.out)
        self.champion = find_model(self.game, self.out) if self.out.exists() else None
        entropy = checks.seeded(seed).item()
        self.state = self._starting_point(hidden, features, entropy)
        is_board = isinstance(self.state.latest, BoardModel)
        if simulations is None:
            simulations = _PLAIN_SIMULATIONS if _is_plain(self.game) else _SIMULATIONS
            simulations = _BOARD_SIMULATIONS if is_board else simulations
        self.simulations = checks.whole("simulations", simulations, 2, MOST_SIMULATIONS)
        if also and not is_board:
            raise ValueError("also needs a board model, since no other kind suits several sizes")
        self.also = [GameSource.of(spec) for spec in checks.several(also)]
        for source in self.also:
            self.state.latest.check_fits(source.load())
        self.origin = self._origin(hidden, features, seed)
        self.examples = self.out.parent / f"{self.out.name}.examples"
        self.elo_simulations = self.state.elo_simulations or self.simulations
        self.state.sources, self.state.elo_simulations = self.source.record(), self.elo_simulations
        self.rng = np.random.default_rng([entropy, self.state.positions])
        self.learner, self.openings = self._new_learner(), self._openings()
        self.first_steps = 0 if self.state.positions or self.champion else _FIRST_STEPS
        self.started = self.saved = 0.0
        self.progress: Progress | None = None
        self._compile()

    def run(
        self,
        workers: int | None = None,
        cluster: str | None = None,
        progress: Progress | None = None,
    ) -> Checkpoint:
        """Train on `workers` processes or on a `cluster`, and give the run's final state."""
        from threadpoolctl import threadpool_limits

        pool = Workers(workers, cluster, packages=provenance.PACKAGES)
        if self.state.seconds >= self.total and self.out.exists():
            logging.getLogger(__name__).warning(
                "Nothing was trained: the run in %s has had its minutes. More would extend it.",
                self.out,
            )
            return self.state
        # The workers have the cores: more threads for these small products would only spin.
        with claimed(self.out), pool, threadpool_limits(1):
            self.learner.load_examples(self.examples)
            pool.wait_for_one()
            self.progress, self.saved = progress, perf_counter()
            self.started = self.saved - self.state.seconds
            try:
                self._run_rounds(pool)
            except KeyboardInterrupt:
                self._save()
                raise
        return self.state

    def _run_rounds(self, pool: Workers) -> None:
        length = min(max(self.total / _ROUNDS, _SHORTEST_ROUND), _LONGEST_ROUND)
        while self._clock() < self.total or not self.out.exists():
            left = self.total - self._clock()
            rounds = max(round(left / length), 1)
            seconds = left / rounds
            for_matches = seconds * self.learner.match_share
            rating_seconds = for_matches * (_RATING_SHARE if rounds > 1 else _LAST_RATING_SHARE)
            gating_end = self._clock() + seconds - rating_seconds
            learning_end = gating_end - (_GATING_SHARE * for_matches if self.champion else 0)
            self._learn(pool, learning_end)
            matches_start = self._clock()
            self._end_round(pool, gating_end, rating_seconds)
            # In a slow game even the shortest matches could otherwise take most of the run.
            length = max(length, (self._clock() - matches_start) / _LAST_RATING_SHARE)

    def _new_learner(self) -> FeatureLearner | ObservationLearner | BoardLearner:
        if isinstance(model := self.state.latest, BoardModel):
            return BoardLearner(model, cast(AreaDuel, self.game), self.state.positions)
        if isinstance(model, ObservationModel):
            return ObservationLearner(model, self.state.games, _is_plain(self.game))
        if not self.game.is_duel:
            raise ValueError(f"{self.out} is a model of a duel's features: use another file")
        return FeatureLearner(model, self.game)

    def _compile(self) -> None:
        """Once here and off the clock, not in each worker."""
        model = self.state.latest
        kinds = [(None, True), (model, True), (model, False)]
        tasks = [SelfPlayTask(self.source, *kind, 2, 0.0, 0) for kind in kinds]
        self._new_learner().prepare(tasks + [tasks[1]._replace(game=each) for each in self.also])
        for each in (None, model):
            rated_search(self.game, each, 0).prepare()

    def _starting_point(self, hidden: int | None, features: bool, seed: int) -> Checkpoint:
        is_board = isinstance(self.game, AreaDuel) and self.game.is_trusted and not features
        is_board = is_board and not (self.champion or self.checkpoint.exists())
        units = (VECTOR_SIZE if is_board else DEFAULT_HIDDEN) if hidden is None else hidden
        units = checks.whole(
            "hidden", units, VECTOR_SIZE, MOST_CHANNELS if is_board else MOST_HIDDEN
        )
        if units % VECTOR_SIZE:
            raise ValueError(f"hidden must be a multiple of {VECTOR_SIZE}, not {units}")
        if self.checkpoint.exists():
            state = Checkpoint.load(self.checkpoint)
            state.latest.check_fits(self.game, self.checkpoint)
            self._check_same_game(state)
        else:
            state = Checkpoint(self.champion or _blank_model(self.game, units, is_board, seed))
        if features and not isinstance(state.latest, GameModel):
            raise ValueError(f"{self.out} is not a model of features: use another file")
        if hidden not in (None, stored := state.latest.hidden):
            raise ValueError(f"the run in {self.out} has {stored} hidden units, not {hidden}")
        return state

    def _origin(self, hidden: int | None, features: bool, seed: int | None) -> Header:
        """For the model's file: the command that would make this run, and the toolkit's version."""
        given = [("minutes", f"{self.total / 60:g}"), ("sims", self.simulations)]
        given += [("hidden", hidden), *(("also", each.spec) for each in self.also), ("seed", seed)]
        words = ["uct", "train", self.source.spec, *["--features"] * features]
        for name, value in given:
            words += [] if value is None else [f"--{name}", str(value)]
        command = shlex.join([*words, "--out", self.out.name])
        return {"command": command, "toolkit": version("uct-toolkit")}

    def _check_same_game(self, state: Checkpoint) -> None:
        if state.sources is not None:
            record = self.source.record()
            names, how = changed(state.sources, record), ""
            names += [n for n in record if n.startswith(SETTING) and n not in state.sources]
        else:
            saved = self.checkpoint.stat().st_mtime_ns
            names = provenance.files_newer_than(saved, [self.source.spec])
            how = ", going by their dates"
        if names:
            problem = f"changed since the run in {self.out}{how}"
            advice = f"use another file, or delete {self.checkpoint} to start from its model"
            raise ValueError(f"{provenance.listed(names)} {problem}: {advice}")

    def _openings(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        book = Book(self.game, usual_length(self.game), self._seed())
        for count in itertools.count():
            number, moves = book.opening(count)
            # With no opening moves, the searches' own random choices make each pair a new sample.
            yield number if moves else count, moves

    def _self_play_tasks(self, end: float) -> Iterator[SelfPlayTask]:
        while True:
            seconds = min(_TASK_SECONDS, self.total / 100)
            model = self.learner.model() if self.learner.steps >= self.first_steps else None
            # The model must also know the moves that pruning would hide from it.
            prunes = model is None or self.rng.random() < _PRUNING_SHARE
            task = SelfPlayTask(self.source, model, prunes, self.simulations, seconds, self._seed())
            task = self.learner.adapted(task, self._clock() / self.total)
            if self.also and task.model and self.rng.random() < _ALSO_SHARE:
                task = task._replace(game=self.also[self.rng.integers(len(self.also))])
            yield task
            if self._clock() + 2 * seconds >= end:
                return

    def _learn(self, pool: Workers, end: float) -> None:
        for played in self.learner.learn(pool, self._self_play_tasks(end), self._rate, self.rng):
            self.state.games += played.games
            self.state.positions += played.positions
            if perf_counter() - self.saved > _SAVING_SECONDS:
                self._save()
            self._report()

    def _rate(self) -> float:
        return _RATE * (0.02 + 0.98 * max(1 - self._clock() / self.total, 0))

    def _end_round(self, pool: Workers, gating_end: float, rating_seconds: float) -> None:
        """Keep the better model, then rate it on fresh games, which that choice has not biased."""
        latest, gating = self.learner.model(), None
        if self.champion:
            simulations = math.ceil(self.simulations / 2)
            match = MatchTask(
                self.source, self_play_search, latest, self.champion, (), simulations, 0
            )
            gating = self._play(pool, match, gating_end)
        is_best = gating is None or passes_gate(gating)
        if is_best or self.champion is None:
            self.champion = latest
            save_model(latest, self.out, self.origin)
        match = MatchTask(
            self.source, rated_search, self.champion, None, (), self.elo_simulations, 0
        )
        rated = self._play(pool, match, max(self._clock(), gating_end) + rating_seconds)
        (elo, low, high), first = lead(rated), gating or rated
        minutes = self._clock() / 60
        self.state.rounds.append(
            Round(minutes, first.games, first.score, elo, is_best, low, high, rated.games)
        )
        self._save()
        self._report()

    def _play(self, pool: Workers, match: MatchTask, end: float) -> Evidence:
        """Play `match` from new openings until the clock reads `end`, in tasks of about 0.1 s."""
        pairs, start = list[Pair](), self._clock()

        def tasks() -> Iterator[MatchTask]:
            size = 1
            while True:
                openings = list(itertools.islice(self.openings, size))
                yield match._replace(openings=openings, seed=self._seed())
                if self._clock() >= end:
                    return
                size = max(min(int(0.1 * len(pairs) / (self._clock() - start)), 20), 1)

        for played in pool.run(play_match, tasks()):
            pairs += played
            self._report()
        return evidence_of(pairs)

    def _save(self) -> None:
        self.state.latest, self.state.seconds = self.learner.model(), self._clock()
        self.state.save(self.checkpoint)
        self.learner.save_examples(self.examples)
        self.saved = perf_counter()

    def _report(self) -> None:
        if self.progress:
            self.progress(min(self._clock() / self.total, 1), self.state)

    def _clock(self) -> float:
        return perf_counter() - self.started

    def _seed(self) -> int:
        return int(self.rng.integers(2**63))


def _has_features(game: Game) -> bool:
    """A duel that has neither features of its own nor an observation is known by its moves."""
    has_own = type(game).features is not Game.features
    return game.is_duel and (has_own or not game.observation_size())


def _blank_model(game: Game, hidden: int, is_board: bool, seed: int) -> Model:
    if is_board:
        return BoardModel.blank(cast(AreaDuel, game), hidden, seed)
    return (GameModel.blank if _has_features(game) else blank_model)(game, hidden, seed)


def _is_plain(game: Game) -> bool:
    return isinstance(game, PythonGame) and not is_compiled(game)
