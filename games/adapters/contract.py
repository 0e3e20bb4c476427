"""Checks on what the members of a plain game give. Each raises a ValueError with the cause."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bandit_core.support import checks
from bandit_core.support.checks import shown

from ..game import MOST_ACTIONS, AnyAction, AnyState, Rewards

SEQUENCES = frozenset({list, tuple, range})


class MovesAtOnce(ValueError):
    """A game that was taken for one of single moves has several movers in some state."""

    def __str__(self) -> str:
        return (
            "player() gives several players, who move at once: "
            "write actions(self, state, player), with no default"
        )


def checked_player(player: object, players: int) -> int:
    if player not in range(players):
        raise ValueError(f"player() must be from 0 to {players - 1}, not {shown(player)}")
    return range(players).index(player)  # type: ignore[arg-type]


def checked_actions(actions: object) -> Sequence[AnyAction]:
    if isinstance(actions, np.ndarray):
        actions = list(actions)
    if not isinstance(actions, Sequence):
        raise ValueError(f"actions() must give a list or another sequence, not {shown(actions)}")
    if len(actions) > MOST_ACTIONS:
        raise ValueError(f"a state may have {MOST_ACTIONS:,} actions, not {len(actions):,}")
    return actions


def checked_step(stepped: object, players: int) -> tuple[AnyState, Rewards]:
    if not (isinstance(stepped, tuple | list) and len(stepped) == 2):
        raise ValueError(f"a step must give (next state, rewards), not {shown(stepped)}")
    return stepped[0], checked_rewards(stepped[1], players, "a step")


def checked_rewards(rewards: AnyState, players: int, source: str) -> Rewards:
    try:
        if len(rewards) == players and all(map(math.isfinite, rewards)):
            return tuple(map(float, rewards))
    except TypeError:
        pass
    raise ValueError(
        f"{source} must give one finite reward for each player ({players}), not {shown(rewards)}"
    )


def checked_weights(weights: object, actions: int) -> Sequence[float]:
    array = checks.numbers_in("what priors() gives", weights)
    if array.shape != (actions,) or not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(
            f"priors() must give a weight of 0 or more for each of the {actions:,} actions, "
            f"not {shown(weights)}"
        )
    return array.tolist()


def checked_outcomes(
    outcomes: Iterable[object], players: int
) -> list[tuple[float, AnyState, Rewards]]:
    """Those that can happen. A game may list none for a step that has too many."""
    found = []
    for each in outcomes:
        if not (isinstance(each, tuple | list) and len(each) == 3):
            raise ValueError(
                f"outcomes() must list (probability, state, rewards), not {shown(each)}"
            )
        chance = checks.number("an outcome's probability", each[0], 0)
        found.append((chance, each[1], checked_rewards(each[2], players, "an outcome")))
    if found and abs((total := sum(each[0] for each in found)) - 1) > 1e-6:
        raise ValueError(f"the probabilities of outcomes() must add up to 1, not {total:g}")
    return [each for each in found if each[0]]


def checked_range(bounds: object) -> tuple[float, float]:
    array = checks.numbers_in("return_range", bounds)
    if array.shape != (2,) or not array[0] <= array[1]:
        raise ValueError(f"return_range must be (least, most), not {shown(bounds)}")
    return array.item(0), array.item(1)


def check_hashable(value: object, what: str) -> None:
    try:
        hash(value)
    except TypeError as error:
        raise ValueError(f"{what} must be hashable, and {shown(value)} is not: {error}") from None
