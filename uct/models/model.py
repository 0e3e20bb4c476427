"""A model of a game's features, and the file that holds a model of any kind."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from bandit_core.compiled.float32 import VECTOR_SIZE
from bandit_core.contextual.mlp import Matrix
from bandit_core.support import checks
from bandit_core.support.archive import Arrays, Format, Header
from games import Game

from .board import BoardModel
from .network import LARGEST_WEIGHT, Network, checked_weights
from .observation import KIND, ObservationModel

ModelName: TypeAlias = "str | os.PathLike[str] | Model | None"
AUTO, SHIPPED = "auto", "shipped"
MOST_HIDDEN = 1024
MOST_CONTEXTS = 1024
FORMAT = Format("game model", version=2, most_megabytes=256)
_DEPTHS = {"neural": 3, "linear": 1}


@dataclass(frozen=True, eq=False)
class GameModel:
    game: str
    neural: Network
    linear: Network  # for the linear and kernel rules

    @classmethod
    def blank(cls, game: Game, hidden: int = 2 * VECTOR_SIZE, seed: int = 0) -> Self:
        networks = (Network.new(game.feature_count(), units, seed) for units in (hidden, 0))
        return cls(game.model_name(), *networks)

    @property
    def hidden(self) -> int:
        return self.neural.layers[0].shape[1]

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        """The model in a file, which may be of any kind."""
        return model_from_parts(path, *FORMAT.read(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self, path)

    def parts(self) -> tuple[Header, dict[str, Matrix]]:
        header: Header = {"game": self.game}
        arrays = {}
        for name in _DEPTHS:
            network = getattr(self, name)
            header[f"{name}_misfit"], arrays[f"{name}.contexts"] = network.error, network.contexts
            arrays |= {f"{name}.{depth}": layer for depth, layer in enumerate(network.layers)}
        return header, arrays

    @classmethod
    def from_parts(cls, header: Header, arrays: Arrays) -> Self:
        neural, linear = (_read_network(name, header, arrays) for name in _DEPTHS)
        if len(neural.layers[0]) != len(linear.layers[0]):
            raise ValueError("its networks have different features")
        return cls(str(header["game"]), neural, linear)

    def check_fits(self, game: Game, name: object = "the model") -> None:
        if self.game != game.model_name():
            raise ValueError(f"{name} is for {checks.shown(self.game)}, not {game.model_name()}")
        if len(self.neural.layers[0]) != game.feature_count() + 1:
            raise ValueError(f"{name} was trained on other features than {self.game} has now")


Model: TypeAlias = GameModel | ObservationModel | BoardModel
_KINDS: dict[object, type[Model]] = {KIND: ObservationModel, BoardModel.kind: BoardModel}


def save_model(model: Model, path: str | os.PathLike[str], origin: Header | None = None) -> None:
    """The networks' numbers are stored at half precision. `origin` says what made the model."""
    header, arrays = model.parts()
    header |= origin or {}
    halves = {
        name: np.clip(array, -LARGEST_WEIGHT, LARGEST_WEIGHT).astype(np.float16)
        for name, array in arrays.items()
        if name.partition(".")[0] in _DEPTHS
    }
    FORMAT.write(path, header, arrays | halves)


def model_from_parts(path: object, header: Header, arrays: Arrays) -> Model:
    try:
        return _KINDS.get(header.get("kind"), GameModel).from_parts(header, arrays)
    except KeyError as error:
        raise ValueError(f"{path} is a damaged model: it has no {error}") from None
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is a damaged model: {error}") from None


def find_model(game: Game, wanted: object, strongest: bool = False) -> Model | None:
    """The model that a `model=` setting names. `auto` is the shipped one, if there is one.

    Go has two. Its model of features suits every rule, and its board model is the `strongest`.
    """
    if wanted is None or isinstance(wanted, Model):
        model, name = wanted, "the model"
    elif wanted in (AUTO, SHIPPED):
        # A user's variant of a game may keep its name, but the shipped model is not for it.
        is_ours = game.is_trusted and game.shares_one_point
        model, name = _shipped(game.model_name()) if is_ours else None, "the model"
        if is_ours and (strongest or (model is None and wanted == SHIPPED)):
            model = _shipped(game.name) or model
        if model is None and wanted == SHIPPED:
            raise ValueError(f"no model is shipped for {game.model_name()}: see uct train")
    elif callable(wanted):
        raise ValueError("model must be a file that uct train made, not a function")
    else:
        name = str(wanted)
        model = None if name.lower() == "none" else GameModel.load(name)
    if model:
        model.check_fits(game, name)
    return model


@functools.cache
def _shipped(name: str) -> Model | None:
    path = Path(__file__).with_name(f"{name}.npz")
    return GameModel.load(path) if path.exists() else None


def _read_network(name: str, header: Header, arrays: Arrays) -> Network:
    """Compiled code trusts every shape, so each is checked here."""
    *layers, contexts = (
        checked_weights(arrays[f"{name}.{part}"]) for part in (*range(_DEPTHS[name]), "contexts")
    )
    rows, hidden = layers[0].shape
    sound = (
        [(rows, hidden), (hidden + 1, VECTOR_SIZE), (VECTOR_SIZE + 1, VECTOR_SIZE)]
        if layers[1:]
        else [(rows, VECTOR_SIZE)]
    )
    has_sound_layers = [layer.shape for layer in layers] == sound and hidden % VECTOR_SIZE == 0
    if not (
        has_sound_layers and 0 < hidden <= MOST_HIDDEN and contexts.shape[1:] == (VECTOR_SIZE,)
    ):
        raise ValueError("its layers do not fit together")
    checks.whole("the number of contexts", len(contexts), 0, MOST_CONTEXTS)
    error = checks.number("misfit", header[f"{name}_misfit"], 1e-6, 1e6)
    return Network(tuple(layers), error, contexts)
