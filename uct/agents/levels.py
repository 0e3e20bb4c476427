"""Ten opponents for people, from one that a child can beat to the strongest search.

All are `Search.best`, so one compiled kernel serves them. A lower level has fewer simulations, and
makes more of its moves as a learner would. docs/levels.md has the matches that rate them.
"""

from typing import NamedTuple, Self

from bandit_core.support import checks, specs
from games import ConnectFour, Game, Go, TicTacToe
from games.game import AnyAction, AnyState

from ..search import Search
from ..search.base import Searcher
from ..search.budget import Budget
from ..search.exploration import numpy_stream
from ..search.result import MoveStatistics, Progress, Result
from .learner import Learner, sensible_go_actions, weights_at_a_glance, winning_action

TOP_LEVEL = 10
LEVEL_NAMES = {"beginner": 1, "easy": 3, "medium": 5, "hard": 8, "expert": TOP_LEVEL}
#: With fewer visits, a move's mean says too little to be shown as a win rate.
ENOUGH_VISITS = 100
_TOP_SECONDS = 1.0


class Strength(NamedTuple):
    """What sets a level apart."""

    simulations: int | None
    learner: Learner = Learner()
    seconds: float = _TOP_SECONDS  # so that on a slow machine no level outlasts the top one


_CONNECT_FOUR = (
    Strength(1, Learner(haste=1, oversight=1, purpose=0.1)),
    Strength(1, Learner(haste=1, oversight=0.35, purpose=0.2)),
    Strength(1, Learner(haste=1, purpose=0.35)),
    Strength(1, Learner(haste=1, foresight=1, purpose=0.7)),
    Strength(1, Learner(haste=1, foresight=1, purpose=2.5)),
    Strength(2, Learner(haste=0.95, foresight=2, purpose=6)),
    Strength(4, Learner(haste=0.44, foresight=2, purpose=6)),
    Strength(8, Learner(haste=0.19, foresight=2, purpose=6)),
    Strength(12, Learner(haste=0.055, foresight=2, purpose=6)),
)
# Tic-tac-toe has no model, so it takes more simulations to play it well.
_TIC_TAC_TOE = (
    *_CONNECT_FOUR[:3],
    Strength(1, Learner(haste=1, purpose=1)),
    Strength(30, Learner(haste=0.8, purpose=2)),
    Strength(100, Learner(haste=0.55, purpose=2)),
    Strength(300, Learner(haste=0.35, purpose=2)),
    Strength(1000, Learner(haste=0.2, purpose=2)),
    Strength(3000, Learner(haste=0.08, purpose=2)),
)
_GO = (
    Strength(2, Learner(haste=0.97, oversight=0.9)),
    Strength(3, Learner(haste=0.78, oversight=0.9)),
    Strength(4, Learner(haste=0.65, oversight=0.9)),
    Strength(5, Learner(haste=0.48, oversight=0.9)),
    Strength(10, Learner(haste=0.29, oversight=0.9)),
    Strength(20, Learner(haste=0.13, oversight=0.9)),
    Strength(45, Learner(haste=0.04, oversight=0.9)),
    Strength(130),
    Strength(750),
)
# A plain Python game can be a thousand times slower than ours, so its levels differ in time too.
_OTHER_GAMES = (
    Strength(4, seconds=0.02),
    Strength(10, seconds=0.03),
    Strength(25, seconds=0.05),
    Strength(60, seconds=0.07),
    Strength(150, seconds=0.1),
    Strength(400, seconds=0.15),
    Strength(1000, seconds=0.2),
    Strength(3000, seconds=0.3),
    Strength(10_000, seconds=0.5),
)


def level_number(level: object) -> int:
    """The number of a level that is given by its number or its name.

    >>> level_number("Easy"), level_number("7"), level_number(10)
    (3, 7, 10)
    """
    known = {str(number): number for number in range(1, TOP_LEVEL + 1)} | LEVEL_NAMES
    if (text := str(level).strip().lower()) not in known:
        choices = f"from 1 to {TOP_LEVEL}, or one of {', '.join(LEVEL_NAMES)}"
        raise ValueError(f"a level is {choices}, not {checks.shown(level)}")
    return known[text]


def level_spec(level: object) -> str:
    """The agent spec of a level that is given by its number or its name."""
    return f"level:n={level_number(level)}"


def strength_of(game: Game, number: int) -> Strength:
    """The settings of a level in `game`."""
    if number == TOP_LEVEL:
        return Strength(None)
    tables = {ConnectFour: _CONNECT_FOUR, TicTacToe: _TIC_TAC_TOE, Go: _GO}
    table = next((tables[kind] for kind in tables if isinstance(game, kind)), _OTHER_GAMES)
    return table[number - 1]


def has_evidence(result: Result) -> bool:
    """Whether the result's value is known well enough to be shown, as a win rate or otherwise."""
    _, visits, mean = result.moves[0]
    return result.proven or (mean is not None and visits >= ENOUGH_VISITS)


def is_held_back(searcher: Searcher) -> bool:
    """Whether it is a level below the top one, which does not always play its search's move."""
    return isinstance(searcher, Level) and searcher.number < TOP_LEVEL


def resigns(searcher: Searcher, state: AnyState) -> bool:
    """Whether a level gives up a game of Connect Four: when every move loses to the next.

    A proof of a later loss is not enough, since a person may well not find the way. Go has its
    own rule, in `uct.go.pass_resign`, and other games are played to the end.
    """
    game = searcher.game
    if not (isinstance(searcher, Level) and isinstance(game, ConnectFour)):
        return False
    states = (game.next_state(state, action) for action in game.actions(state))
    return all(winning_action(game, after, game.actions(after)) is not None for after in states)


class Level(Search):
    """The searcher behind `level:n=N`. Every level but the top one also has a learner's habits.

    A result without evidence for its value has no means, and the value of an even game.

    >>> game = ConnectFour()
    >>> level = Level.numbered(game, 1, seed=0)
    >>> level.run(game.position("112233"), level.strength.simulations).move
    '4'
    """

    def __init__(self, game: object, n: object = TOP_LEVEL, **settings: object) -> None:
        """The `settings` are those of `Search`. `numbered` chooses them."""
        self.number = level_number(n)
        specs.call(super().__init__, game, **settings)
        self.strength = strength_of(self.game, self.number)

    @classmethod
    def numbered(
        cls, game: object, n: object = TOP_LEVEL, seed: int | None = None, **settings: object
    ) -> Self:
        """Level `n`, by number or name. The `settings` are those of `Search.best`."""
        return specs.call(cls.best, game, seed, n=n, **settings)

    def choose(self, state: AnyState, budget: Budget) -> AnyAction:
        return Searcher.choose(self, state, budget)

    def _search(self, state: AnyState, budget: Budget, progress: Progress | None) -> Result:
        result = super()._search(state, budget, progress)
        if is_held_back(self) and (preferred := self._preferred(state, result)):
            result = _reordered(self.game, result, preferred)
        if has_evidence(result):
            return result
        moves = tuple(MoveStatistics(move, visits, None) for move, visits, _ in result.moves)
        value = 0.5 * self.game.shares_one_point
        return result._replace(value=value, moves=moves, line=(result.move,))

    def _preferred(self, state: AnyState, result: Result) -> list[AnyAction]:
        """The actions that the level puts before the search's own order, the best first."""
        game, learner = self.game, self.strength.learner
        if game.players == 1 or game.has_hidden_information or game.samples_actions:
            return []
        actions = [game.action_named(state, move.move) for move in result.moves]
        endings = [game.parse_move("pass")] if isinstance(game, Go) else actions
        if (win := winning_action(game, state, endings)) is not None:
            return [win]
        rng = numpy_stream(self._rng)
        is_hasty = rng.random() < learner.haste
        if is_hasty and (weights := weights_at_a_glance(game, state, learner, rng)):
            # Sorting by these keys draws without replacement, in proportion to the weights.
            return sorted(weights, key=lambda action: rng.exponential() / weights[action])
        if isinstance(game, Go) and (learner.haste or not has_evidence(result)):
            sensible = sensible_go_actions(game, state)
            return [action for action in actions if action in sensible] or endings
        return []


def _reordered(game: Game, result: Result, first: list[AnyAction]) -> Result:
    """`result`, with the actions `first` before all others. The first of them is its move."""
    known = {move.move: move for move in result.moves}
    moves = [known.pop(game.move_name(action)) for action in first]
    result = result._replace(moves=(*moves, *known.values()))
    move, _, mean = moves[0]
    if move == result.move:
        return result
    value = result.value if mean is None else mean
    return result._replace(move=move, action=first[0], value=value, proven=False, line=(move,))
