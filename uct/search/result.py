"""The answer of every agent."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from games.game import AnyAction, AnyState, Game


class MoveStatistics(NamedTuple):
    """One legal move, its visits, and its mean return for the player who makes it."""

    move: str
    visits: int
    mean: float | None  # None for a move that was never tried


class Result(NamedTuple):
    """What a search found. Values are the mover's, in the game's units: in a duel, from 0 to 1.

    Attributes:
        move: The chosen move, as text.
        action: The same move, as the game's `step` takes it.
        value: The return that the search expects after it.
        proven: Whether `value` is exact.
        simulations: How many really ran. A proof ends a search early.
        seconds: How long they took, without any compiling.
        moves: Every legal move: the chosen one, then the next best.
        line: The play that the search expects, starting with `move`.
        priors: Each move's prior probability, if the search has them.
        mixture: The `policy`, where that is not the shares of the visits.
    """

    move: str
    action: AnyAction
    value: float
    proven: bool
    simulations: int
    seconds: float
    moves: tuple[MoveStatistics, ...]
    line: tuple[str, ...]
    priors: dict[str, float] | None = None
    mixture: dict[str, float] | None = None

    @property
    def policy(self) -> dict[str, float]:
        """A probability for each legal move: the target for training a network.

        It is the moves' shares of the visits, or Gumbel's improved policy. A proven move has all.
        """
        if self.mixture:
            return self.mixture | {m: 0.0 for m, _, _ in self.moves if m not in self.mixture}
        total = 0 if self.proven else sum(move.visits for move in self.moves)
        return {
            m: visits / total if total else float(m == self.move) for m, visits, _ in self.moves
        }


#: Called about ten times a second with the result so far.
Progress: TypeAlias = Callable[[Result], None]


def unranked_result(game: Game, state: AnyState, action: AnyAction) -> Result:
    """The result of an agent that picks `action` and keeps no statistics on moves."""
    move = game.move_name(action)
    names = dict.fromkeys([move, *game.moves(state)])
    moves = tuple(MoveStatistics(name, 0, None) for name in names)
    return Result(move, action, 0.5 * game.shares_one_point, False, 0, 0.0, moves, (move,))
