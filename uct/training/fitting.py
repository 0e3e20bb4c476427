"""Gradient steps on a model's networks."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, Protocol, TypeVar, cast

import numpy as np

from bandit_core.contextual.mlp import MLP, Matrix
from bandit_core.support.workers import Workers
from games import Game

from ..models import GameModel, Model, Network
from ..models.model import MOST_CONTEXTS
from ..models.network import POLICY, VALUE
from .optimisers import Muon, RunningMean
from .replay import Experience, Indices, Minibatch, Replay
from .self_play import SelfPlayTask, play_games

BATCH, CLIP = 256, 5.0
_POLICY_WEIGHT, _WEIGHT_DECAY = 0.5, 0.02
_ERROR_MEMORY = 0.02
_FEATURES_BATCH = 512
_REPLAYS_A_MOVE = 0.6  # a position with many moves takes long to come by, so it is replayed more
_WARMING_STEPS, _STEPS_AVERAGED = 50, 1000
_STEPS_A_RENEWAL, _IDLE_SHARE = 4096, 0.004


class Played(Protocol):
    """What a task of self-play gives."""

    @property
    def games(self) -> int: ...

    @property
    def positions(self) -> int: ...


PlayedT = TypeVar("PlayedT", bound=Played)


class ModelLearner(Generic[PlayedT]):
    """A model while it learns, with the examples that it learns from. One for each kind."""

    #: How much of their usual time the matches of a round take.
    match_share = 1.0

    def __init__(self) -> None:
        self.steps, self._steps_due = 0, 0.0

    def adapted(self, task: SelfPlayTask, progress: float) -> SelfPlayTask:
        """The `task` as it should be played once that share of the run is done."""
        return task

    @staticmethod
    def play(task: SelfPlayTask) -> PlayedT:
        """What a worker does with a task."""
        raise NotImplementedError

    def add(self, experience: PlayedT) -> float:
        """Keep its examples, and give the number of steps that they are worth."""
        raise NotImplementedError

    def step(self, rate: float, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def model(self) -> Model:
        raise NotImplementedError

    def save_examples(self, folder: Path) -> None:
        """Keep the examples for a restart, if they take long to come by."""

    def load_examples(self, folder: Path) -> None:
        """Take up those that were kept."""

    def learn(
        self,
        pool: Workers,
        tasks: Iterable[SelfPlayTask],
        rate: Callable[[], float],
        rng: np.random.Generator,
    ) -> Iterator[Played]:
        """Have the `tasks` played. Give each one's games, and then learn from them."""
        for experience in pool.run(self.play, tasks):
            self._steps_due += self.add(experience)
            # First, so that a checkpoint made at Ctrl-C counts all the examples saved with it.
            yield experience
            while self._steps_due > 0:
                self.step(rate(), rng)
                self.steps, self._steps_due = self.steps + 1, self._steps_due - 1

    def prepare(self, tasks: Iterable[SelfPlayTask]) -> None:
        """Compile all that playing `tasks` and learning from them needs."""
        for task in tasks:
            self.add(self.play(task))
        self.step(0.0, np.random.default_rng(0))


def shares_of(log_odds: Matrix, moves: Indices) -> Matrix:
    """The softmax of each position's moves, where `moves` counts them."""
    firsts = moves.cumsum() - moves
    likeliest = np.repeat(np.maximum.reduceat(log_odds, firsts), moves)
    odds = np.exp(np.maximum(log_odds - likeliest, -30))
    return odds / np.repeat(np.add.reduceat(odds, firsts), moves)


class Learner:
    """One network while it learns: by Muon between its hidden layers, and by Adam elsewhere."""

    def __init__(self, network: Network) -> None:
        self._start, self.error = network, network.error
        self._mlp = MLP.around(tuple(layer.copy() for layer in network.layers))
        self._mean = RunningMean(network.layers, _STEPS_AVERAGED)
        self._muon = Muon(network.layers[1][None, :-1]) if network.layers[1:] else None
        self._contexts = network.contexts

    def step(self, batch: Minibatch, rate: float) -> None:
        layers = self._mlp.layers
        *values, outputs = self._mlp.forward(cast(Matrix, batch))  # it multiplies like one
        gradients = self._mlp.backward(values, self._gradient(batch, outputs))
        if self._muon:
            layers[1][:-1] += self._muon.change(gradients[1][None, :-1], rate)[0]
            gradients[1][:-1] = 0
        sketch = layers[-1][:, POLICY + 1 :].copy()
        self._mlp.descend(gradients, rate, 0, CLIP)
        for layer in layers:
            layer[:-1] *= 1 - rate * _WEIGHT_DECAY
        layers[-1][:, POLICY + 1 :] = sketch  # nothing but the decay would move it
        self._mean.add(layers)
        self._contexts = [*values, outputs][self._start.context_layer()]

    def renew_idle_units(self, rng: np.random.Generator) -> None:
        """A unit that stays at 0 gets no gradient, so give it new weights (Sokar et al. 2023)."""
        is_idle = (self._contexts > 0).mean(axis=0) < _IDLE_SHARE
        weights = rng.normal(0, 0.1, (len(self._mlp.layers[1]), is_idle.sum()))
        for _, below, above in self._mlp.layers, self._mean.means:
            below[:, is_idle], above[:-1][is_idle] = weights, 0

    def network(self) -> Network:
        stride = len(self._contexts) // MOST_CONTEXTS or 1
        contexts = self._contexts[::stride][:MOST_CONTEXTS].copy()
        return Network(self._mean.copies(), self.error, contexts)

    def _gradient(self, batch: Minibatch, outputs: Matrix) -> Matrix:
        """The gradient of the cross-entropies of the values, and of the shares of play."""
        targets, moves = batch.targets, np.diff(batch.firsts)
        values = 0.5 + 0.5 * np.tanh(outputs[:, VALUE] / 2)
        shares = shares_of(outputs[:, POLICY], moves)
        errors = values - targets["value"]
        weights = targets["weight"] / (targets["weight"].sum() or 1)
        gradient = np.zeros_like(outputs)
        gradient[:, VALUE] = errors * weights
        gradient[:, POLICY] = (shares - targets["share"]) * (_POLICY_WEIGHT / len(moves))
        error = max(4 * float(weights @ errors**2), 1e-4)
        self.error += _ERROR_MEMORY * (error - self.error)
        return gradient


class FeatureLearner(ModelLearner[Experience]):
    """The two networks of a model of a duel's features."""

    play = staticmethod(play_games)

    def __init__(self, model: GameModel, game: Game) -> None:
        super().__init__()
        self._game, self._replay = model.game, Replay(game.symmetries())
        self.neural, self.linear = Learner(model.neural), Learner(model.linear)

    def add(self, experience: Experience) -> float:
        self._replay.add(experience)
        return _REPLAYS_A_MOVE * len(experience.groups) / _FEATURES_BATCH

    def step(self, rate: float, rng: np.random.Generator) -> None:
        batch = self._replay.batch(_FEATURES_BATCH, rng)
        rate *= min((self.steps + 1) / _WARMING_STEPS, 1)  # at first there are few examples
        self.neural.step(batch, rate)
        if self.steps % _STEPS_A_RENEWAL == _WARMING_STEPS:
            self.neural.renew_idle_units(rng)
        if self.steps % 4 == 0:  # it has far less to learn
            self.linear.step(batch, 3 * rate)

    def model(self) -> GameModel:
        return GameModel(self._game, self.neural.network(), self.linear.network())
