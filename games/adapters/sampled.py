"""A plain game whose actions cannot be listed, but only drawn with `sample_action`."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.support.checks import shown

from ..game import AnyAction, AnyRandom, AnyState
from .plain import PythonGame

_EXAMPLES = 8
_LONGEST_MOVE = 100_000  # characters


@dataclass(frozen=True, eq=False)
class SampledGame(PythonGame):
    """Any action is taken to be legal, and `actions` gives a few as examples."""

    samples_actions = True
    required = ("players", "initial_state", "player", "is_over", "step")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.has_hidden_information:
            raise ValueError("a game with sample_action cannot also have an information_state")
        self._set(has_action_weights=False, lists_outcomes=False)

    def lister(self) -> Callable[[AnyState], Sequence[AnyAction]]:
        return self.actions

    def is_over(self, state: AnyState) -> bool:
        return bool(self.rules.is_over(state))

    def random_action(self, state: AnyState, rng: AnyRandom) -> AnyAction:
        return self.rules.sample_action(state, rng)

    def actions(self, state: AnyState) -> list[AnyAction]:
        rng, count = self.new_rng(0), 0 if self.is_over(state) else _EXAMPLES
        drawn = [self.random_action(state, rng) for _ in range(count)]
        return list({self.move_name(action): action for action in drawn}.values())

    def is_legal(self, state: AnyState, action: AnyAction) -> bool:
        return not self.is_over(state)

    def move_name(self, action: AnyAction) -> str:
        """Numbers are written in full, so that a stored game can be played again."""
        if hasattr(self.rules, "move_name"):
            return str(self.rules.move_name(action))
        return str(_in_python_numbers(action))

    def action_named(self, state: AnyState, move: str) -> AnyAction:
        if not (examples := self.actions(state)):
            raise ValueError("the game is over")
        if hasattr(self.rules, "parse_move"):
            return self.rules.parse_move(move.strip())
        try:
            return _like(examples[0], ast.literal_eval(move.strip()[:_LONGEST_MOVE]))
        except (ValueError, TypeError, SyntaxError, OverflowError, RecursionError, MemoryError):
            example = shown(str(_in_python_numbers(examples[0])))
            raise ValueError(f"a move is written as its action is, like {example}") from None


def _in_python_numbers(action: AnyAction) -> object:
    if isinstance(action, np.ndarray | np.generic):
        return action.tolist()
    if isinstance(action, tuple):
        return tuple(map(_in_python_numbers, action))
    return list(map(_in_python_numbers, action)) if isinstance(action, list) else action


def _like(example: AnyAction, value: AnyAction) -> AnyAction:
    """`value` in the shape and with the types of `example`."""
    if isinstance(example, tuple | list):
        parts = [_like(*pair) for pair in zip(example, value, strict=True)]
        return getattr(example, "_make", type(example))(parts)
    if not isinstance(example, np.ndarray | np.number | float | int):
        return value
    like, numbers = np.asarray(example), np.array(value, float).reshape(np.shape(example))
    if not np.isfinite(numbers).all() or (like.dtype.kind != "f" and (numbers % 1).any()):
        raise ValueError
    return numbers.astype(like.dtype) if isinstance(example, np.ndarray) else type(example)(value)
