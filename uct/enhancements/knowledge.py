"""Whether to use what a game knows about playing it."""

from dataclasses import dataclass
from typing import Any

from bandit_core.compiled import Compilable
from bandit_core.compiled.random import Random
from games import Game
from games.game import ActionBuffer


@dataclass(frozen=True)
class AllActions(Compilable):
    def list(self, game: Game, state: Any, out: ActionBuffer) -> int:
        return game.list_actions(state, out)


@dataclass(frozen=True)
class SensibleActions(Compilable):
    def list(self, game: Game, state: Any, out: ActionBuffer) -> int:
        return game.sensible_actions(state, out)


@dataclass(frozen=True)
class RandomPlayouts(Compilable):
    def play(
        self, game: Game, state: Any, buffer: Any, returns: Any, trace: Any, rng: Random, steps: int
    ) -> None:
        game.playout(state, buffer, returns, trace, rng, steps)


@dataclass(frozen=True)
class InformedPlayouts(Compilable):
    def play(
        self, game: Game, state: Any, buffer: Any, returns: Any, trace: Any, rng: Random, steps: int
    ) -> None:
        game.informed_playout(state, buffer, returns, trace, rng, steps)
