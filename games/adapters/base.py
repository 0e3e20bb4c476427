"""The adapter of a game that is compiled already."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bandit_core.compiled import Compilable
from bandit_core.compiled.memory import widen
from bandit_core.compiled.random import Random

from ..for_search import for_kernel
from ..game import AnyAction, AnyState, Game


@dataclass(frozen=True)
class Draws(Compilable):
    """Comes back to an outcome of chance, by playing the step again with the same random state."""

    def was_certain(self, game: Game, random_state: int, rng: Random) -> bool:
        """Whether the step just taken, from `random_state`, has drawn nothing."""
        return widen(rng[0]) == random_state

    def token(self, state: AnyState, random_state: int) -> int:
        """What `repeat` needs to reach `state`, which was drawn from `random_state`."""
        return random_state

    def repeat(self, game: Game, state: AnyState, action: int, token: int, rng: Random) -> AnyState:
        now, rng[0] = rng[0], token
        state = game.advance(state, action, rng)[0]
        rng[0] = now
        return state


class KeptStep(NamedTuple):
    """A step that a tree takes to be certain. States are known by their keys."""

    state: int
    action: int
    following: int  # 0 if the game is over
    rewards: list[float]


class Adapter:
    """Carries states into compiled code, and actions out of it."""

    #: Simulations before the first look at the clock.
    first_slice = 16
    draws = Draws()

    def __init__(self, game: Game, memory_bytes: int) -> None:
        #: The game that the search compiles, and the memory that is left for its tree.
        self.game, self.memory_bytes = game, memory_bytes

    def keep_states(self, is_wanted: bool) -> bool:
        """Ask that the last run's states keep their keys in the next run. False if they cannot."""
        return is_wanted

    def enter(self, state: AnyState, seed: int) -> AnyState:
        """The root of a new run, as compiled code takes it."""
        return for_kernel(self.game, state)

    def enter_many(self, states: Sequence[AnyState], seed: int) -> list[AnyState]:
        """`enter` for the roots of one run."""
        return list(states) if self.game.is_trusted else [self.enter(s, seed) for s in states]

    def state_with(self, key: int) -> AnyState:
        """The user's state whose `transposition_key` that is, if the adapter keeps it; or None."""
        return None

    def actions_in(self, state: AnyState, numbers: list[int]) -> list[AnyAction]:
        """The user's actions for those that compiled code lists in the user's `state`."""
        return numbers

    def copy(self, root: AnyState, spare_moves: int) -> AnyState:
        """A copy of that root, in which compiled code can play `spare_moves` moves."""
        return for_kernel(self.game, self.game.copy(root, spare_moves))

    def kept(self, game: Game, state: AnyState) -> AnyState:
        """A copy of the user's state, for the search to keep after its run."""
        return game.copy(state, 0)

    def review(self) -> None:
        """Between simulations: raise an error if no result may be given from them."""

    def retake(self, steps: Iterable[KeptStep], is_proof: bool, simulations: int) -> None:
        """After a run: raise `HiddenChance` if one of `steps` goes another way when taken again."""

    def check_proof(self, line: Sequence[int]) -> None:
        """Raise an error if the line of a proof, from the root, cannot be trusted."""

    def leave(self) -> None:
        """The run is over. Raise an error if the game has broken its contract in it."""

    def root_actions(self, actions: list[int]) -> list[AnyAction]:
        """Actions at the root, as the caller knows them."""
        return actions

    def listed_at_root(self) -> Sequence[AnyAction]:
        """All of the root's actions, if the adapter has kept them."""
        return ()

    def own_actions(self, line: Sequence[int]) -> list[AnyAction]:
        """A line of actions from the root, as the caller knows them."""
        return list(line)
