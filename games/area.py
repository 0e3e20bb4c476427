"""The contract of a duel like Go, for which one convolutional network serves every size."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.memory import Floats
from bandit_core.compiled.random import Random

from .duel import Duel
from .game import State
from .trace import NoTrace

#: A row for each point, in the order of the actions.
PointFeatures: TypeAlias = NDArray[np.uint16]
MARGIN_SHARE = 0.04


@dataclass(frozen=True, eq=False)
class AreaDuel(Duel[State]):
    """A duel on a square board, won by owning more of its points at the end.

    The actions are `row * size + column`, and then a pass. The players take turns, and turning or
    mirroring the board changes nothing. All is said from the view of the player to move.
    """

    #: How many different features a point can have, and how many it has at once.
    point_feature_count: ClassVar[int]
    features_a_point: ClassVar[int]

    if TYPE_CHECKING:

        @property
        def size(self) -> int:
            """The number of points along a side."""

    def describe_points(self, state: State, out: PointFeatures) -> None:
        """Write each point's features, which must stay the same if the board is turned."""
        raise NotImplementedError

    def head_start(self, state: State) -> float:
        """The points that the player gets besides those of the board, less the opponent's."""
        raise NotImplementedError

    def with_extra_points(self, state: State, points: int) -> State:
        """Python: the same position, in which the player has that much more of a head start."""
        raise NotImplementedError

    def add_owners(self, state: State, out: Floats, trace: NoTrace, rng: Random) -> None:
        """Play the game out, and add 1 for each point that the player owns, -1 for the other's."""
        raise NotImplementedError


@inline
def with_margin(result: float, margin: float, size: int) -> float:
    """The margin counts a little, so that play stays sensible once the game is decided."""
    by_margin = 0.5 + 0.5 * margin / (abs(margin) + 2 * size)
    return (1 - MARGIN_SHARE) * result + MARGIN_SHARE * by_margin
