"""Gradient steps on a board model: Muon (Jordan 2024) for its layers, and Adam for the rest."""

from pathlib import Path

import numpy as np

from bandit_core.contextual.mlp import MLP, Matrix
from games.area import AreaDuel

from ..models.board import VIEWS, BoardModel
from .board_gradients import gradients_of
from .board_play import BoardGames, play_board_games
from .board_replay import BoardReplay
from .fitting import CLIP, ModelLearner
from .self_play import SelfPlayTask

_BATCH, _REPLAYS = 128, 8  # an example is learnt from that often, on average
_MOMENTUM, _WEIGHT_DECAY, _STEPS_AVERAGED = 0.9, 0.1, 150
_LAYER_RATE, _OTHER_RATE = 0.25, 2.0  # a weight's usual step, over the run's rate
_SHARE_WITHOUT_MODEL = 0.03  # of a run
_FIRST_MODEL_VALUE, _LAST_MODEL_VALUE = 0.5, 0.9


class BoardLearner(ModelLearner[BoardGames]):
    play = staticmethod(play_board_games)
    match_share = 0.2  # it improves from round to round for hours, so games are better spent on it

    def __init__(self, model: BoardModel, game: AreaDuel, positions: int) -> None:
        super().__init__()
        self._model, self._replay = model, BoardReplay(game, positions)
        self._others = MLP.around((model.embedding.copy(), model.biases.copy()))
        self._momentum = np.zeros_like(model.weights)
        self._means = [each.copy() for each in (model.embedding, model.weights, model.biases)]
        self._is_new = not model.weights[-1].any() and not positions

    def adapted(self, task: SelfPlayTask, progress: float) -> SelfPlayTask:
        if self._is_new and progress < _SHARE_WITHOUT_MODEL:
            return task._replace(model=None)
        share = _FIRST_MODEL_VALUE + (_LAST_MODEL_VALUE - _FIRST_MODEL_VALUE) * min(progress, 1)
        return task._replace(model_value=share)

    def add(self, experience: BoardGames) -> float:
        self._replay.add(experience.examples)
        return _REPLAYS * experience.positions / _BATCH

    def step(self, rate: float, rng: np.random.Generator) -> None:
        model, batches = self._model, self._replay.sample(_BATCH, rng)
        parts = [gradients_of(model, each, rng.integers(VIEWS, size=len(each))) for each in batches]
        embedding, layers, biases = (
            np.add.reduce(each) / _BATCH for each in zip(*parts, strict=True)
        )
        self._others.descend([embedding, biases], _OTHER_RATE * rate, 1e-6, CLIP)
        layers = layers.reshape(model.weights.shape)
        self._momentum = _MOMENTUM * self._momentum + layers
        change = _LAYER_RATE * _orthogonal(layers + _MOMENTUM * self._momentum)
        weights = (1 - rate * _WEIGHT_DECAY) * model.weights - rate * change
        embedding, biases = (each.copy() for each in self._others.layers)
        self._model = BoardModel(model.game, embedding, weights, biases)
        share = max(1 / (1 + self.steps / 10), 1 / _STEPS_AVERAGED)
        for mean, latest in zip(self._means, (embedding, weights, biases), strict=True):
            mean += share * (latest - mean)

    def model(self) -> BoardModel:
        """The mean of the latest steps' weights, which is free of much of their noise."""
        return BoardModel(self._model.game, *(mean.copy() for mean in self._means))

    def save_examples(self, folder: Path) -> None:
        self._replay.save(folder)

    def load_examples(self, folder: Path) -> None:
        self._replay.load(folder)


def _orthogonal(matrices: Matrix) -> Matrix:
    """Each matrix with its singular values made about equal, and its entries about 1 in size."""
    lengths = np.sqrt(np.square(matrices).sum(axis=(1, 2), keepdims=True))
    matrices = matrices / (lengths + np.float32(1e-12))
    for _ in range(5):  # of Newton and Schulz's iteration, with Muon's coefficients
        square = matrices.swapaxes(1, 2) @ matrices
        matrices = 3.4445 * matrices + matrices @ (2.0315 * square @ square - 4.775 * square)
    return matrices * matrices.shape[1] ** 0.5
