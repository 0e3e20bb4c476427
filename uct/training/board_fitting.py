"""Gradient steps on a board model: Muon for its layers, and Adam for the rest."""

from pathlib import Path

import numpy as np

from bandit_core.contextual.mlp import MLP
from games.area import AreaDuel

from ..models.board import VIEWS, BoardModel
from .board_gradients import gradients_of
from .board_play import BoardGames, play_board_games
from .board_replay import BoardReplay
from .fitting import CLIP, ModelLearner
from .optimisers import Muon, RunningMean
from .self_play import SelfPlayTask

_BATCH, _REPLAYS = 128, 8  # an example is learnt from that often, on average
_WEIGHT_DECAY, _STEPS_AVERAGED = 0.1, 150
_OTHER_RATE = 2.0  # over the run's rate
_SHARE_WITHOUT_MODEL = 0.03  # of a run
_FIRST_MODEL_VALUE, _LAST_MODEL_VALUE = 0.5, 0.9


class BoardLearner(ModelLearner[BoardGames]):
    play = staticmethod(play_board_games)
    match_share = 0.2  # it improves from round to round for hours, so games are better spent on it

    def __init__(self, model: BoardModel, game: AreaDuel, positions: int) -> None:
        super().__init__()
        self._model, self._replay = model, BoardReplay(game, positions)
        self._others = MLP.around((model.embedding.copy(), model.biases.copy()))
        self._muon = Muon(model.weights)
        self._mean = RunningMean((model.embedding, model.weights, model.biases), _STEPS_AVERAGED)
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
        change = self._muon.change(layers.reshape(model.weights.shape), rate)
        weights = (1 - rate * _WEIGHT_DECAY) * model.weights + change
        embedding, biases = (each.copy() for each in self._others.layers)
        self._model = BoardModel(model.game, embedding, weights, biases)
        self._mean.add((embedding, weights, biases))

    def model(self) -> BoardModel:
        return BoardModel(self._model.game, *self._mean.copies())

    def save_examples(self, folder: Path) -> None:
        self._replay.save(folder)

    def load_examples(self, folder: Path) -> None:
        self._replay.load(folder)
