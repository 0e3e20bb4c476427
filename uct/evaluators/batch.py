"""A user's function as the evaluator: what it is given, and the checks on what it gives back."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_core.support.checks import shown
from games import Game, PythonGame
from games.game import AnyAction, AnyState

from .python import BatchArrays, Evaluations

_MOST_NUMBERS = 4096  # in a game that has no action_count


class _Cells(NamedTuple):
    """The legal actions of a batch, in one list."""

    counts: NDArray[np.int32]  # for each position
    rows: NDArray[np.intp]
    places: NDArray[np.intp]  # in the position's list of actions
    columns: NDArray[np.integer]  # of `legal`


class Batch:
    """The positions that an evaluator is to rate. Its arrays are used again after the call.

    Attributes:
        observations: float32, a row for each position: what the game's `observe` gives.
        legal: bool, positions x the game's action numbers. In a game with no fixed numbers, a
            column stands for a place in the position's list of `actions`.
        states: The positions themselves. They take time to make, and must not be changed.
        actions: Each position's legal actions.
    """

    def __init__(self, caller: "Caller", rows: int) -> None:
        self._caller, self._rows = caller, rows
        if caller.shape is not None:
            self.observations = caller.arrays.observations[:rows].reshape(rows, *caller.shape)
        if caller.arrays.legal.shape[1]:
            self.legal = caller.arrays.legal[:rows]

    def __len__(self) -> int:
        return self._rows

    def __getattr__(self, name: str) -> NDArray[np.bool_]:
        if name == "legal":
            return self._caller.legal(self._rows)
        hint = ": the game has no observe(state)" if name == "observations" else ""
        raise AttributeError(f"a batch has no {name}{hint}")

    @property
    def states(self) -> list[AnyState]:
        """The positions themselves."""
        return self._caller.states(self._rows)

    @property
    def actions(self) -> list[list[AnyAction]]:
        """Each position's legal actions."""
        return self._caller.actions(self._rows)


#: Gives the priors, shaped like `legal` or as a list for each position, and the values.
EvaluatorFunction: TypeAlias = Callable[[Batch], tuple[ArrayLike, ArrayLike]]


class Caller:
    """Calls `function` for compiled code. `state_of(path, key)` gives a leaf as the user has it."""

    def __init__(
        self,
        function: EvaluatorFunction,
        game: Game,
        table: Evaluations,
        rows: int,
        most_actions: int,
        state_of: Callable[[int, int], AnyState],
        actions_in: Callable[[AnyState, list[int]], list[AnyAction]],
    ) -> None:
        self._function, self.game, self._table = function, game, table
        self._state_of, self._actions_in = state_of, actions_in
        start = game.initial_state()
        #: How many action numbers there are, or have been so far. 0 if actions are not numbers.
        self.numbers = game.action_count() or _numbers_among(game.actions(start))
        self.shape = np.shape(game.observe(start)) if game.observation_size() else None
        sizes = game.observation_size(), game.action_count(), most_actions if self.numbers else 0
        self.arrays = BatchArrays.new(rows, *sizes, game.players)
        self._views = functools.cache(self._views_of)
        self._states: list[AnyState] = []
        self._has_shown_numbers = False  # in this call, and with no action_count
        self.call = self._call  # kept, so that its address holds

    def states(self, rows: int) -> list[AnyState]:
        if not self._states:
            leaves = self.arrays.rows[:rows]
            keys = self._table.entries["key"][leaves["entry"]].tolist()
            self._states = list(map(self._state_of, leaves["path"].tolist(), keys))
        return self._states

    def actions(self, rows: int) -> list[list[AnyAction]]:
        entries = self._table.entries[self.arrays.rows["entry"][:rows]][["first", "count"]].tolist()
        lists = [self._table.actions[first : first + count].tolist() for first, count in entries]
        is_plain = isinstance(self.game, PythonGame)
        return list(map(self._actions_in, self.states(rows), lists)) if is_plain else lists

    def legal(self, rows: int) -> NDArray[np.bool_]:
        """For a game that has no `action_count`."""
        cells = self._cells(rows)
        legal = np.zeros((rows, self.numbers or cells.places.max() + 1), np.bool_)
        legal[cells.rows, cells.columns], self._has_shown_numbers = True, bool(self.numbers)
        return legal

    def _cells(self, rows: int) -> _Cells:
        """Without an `action_count`, this also finds out how many numbers there are by now."""
        counts = self._table.entries["count"][self.arrays.rows["entry"][:rows]]
        own_rows, places = np.nonzero(np.arange(counts.max()) < counts[:, None])
        columns = self.arrays.numbers[own_rows, places] if self.numbers else places
        if self.numbers and not self.arrays.legal.shape[1]:
            highest = int(columns.max())
            self.numbers = max(self.numbers, highest + 1) if highest < _MOST_NUMBERS else 0
        return _Cells(counts, own_rows, places, columns if self.numbers else places)

    def _views_of(self, rows: int) -> tuple[Batch, NDArray[np.float32], NDArray[np.float64]]:
        return Batch(self, rows), self.arrays.priors[:rows], self.arrays.values[:rows, 0]

    def _call(self, rows: int, unused: int) -> int:
        batch, own_priors, own_values = self._views(rows)
        self._states, self._has_shown_numbers = [], False
        try:
            answer = self._function(batch)
        except Exception as error:
            if self._has_shown_numbers:
                error.add_note(
                    f"batch.legal has {self.numbers} columns, for the actions met so far. If the "
                    "network has more, give the game an action_count."
                )
            raise
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise ValueError(f"the evaluator must give (priors, values), not {shown(answer)}")
        priors, values = answer
        if type(priors) is np.ndarray and priors.shape == own_priors.shape and priors.size:
            own_priors[...] = priors
        else:
            self._take_priors(priors, rows)
        is_one_each = type(values) is np.ndarray and values.shape == own_values.shape
        if is_one_each and self.game.players <= 2:
            own_values[...] = values
            return False
        return self._take_values(_array("values", values), rows)

    def _take_priors(self, priors: ArrayLike, rows: int) -> None:
        cells, is_declared = self._cells(rows), bool(self.arrays.legal.shape[1])
        lists = priors if isinstance(priors, Sequence) else ()
        if [np.size(each) for each in lists] == cells.counts.tolist():
            weights = np.concatenate([_array("priors", each).ravel() for each in lists])
        else:
            array = _array("priors", priors)
            if self.numbers and not is_declared and array.ndim == 2:  # it may know of more
                self.numbers = max(self.numbers, array.shape[1])
            if array.shape != (shape := (rows, self.numbers or int(cells.counts.max()))):
                raise ValueError(
                    f"the evaluator must give priors shaped like batch.legal, {shape}, or a list "
                    f"for each position's actions, not {array.shape}"
                )
            weights = array[cells.rows, cells.columns]
        if is_declared:
            self.arrays.priors[cells.rows, cells.columns] = weights
        else:
            firsts = self._table.entries["first"][self.arrays.rows["entry"][:rows]]
            self._table.priors[firsts[cells.rows] + cells.places] = weights

    def _take_values(self, values: NDArray[np.float64], rows: int) -> bool:
        """Whether they are each player's."""
        players = self.game.players
        if values.shape == (rows, players):
            self.arrays.values[:rows] = values
            return True
        if values.shape not in ((rows,), (rows, 1)):
            raise ValueError(
                f"the evaluator must give {rows} values, one a position, not {values.shape}"
            )
        if players > 2:
            raise ValueError(
                "in this game one player's value does not give the others': the evaluator must "
                f"give values of shape (positions, {players})"
            )
        self.arrays.values[:rows, 0] = values.ravel()
        return False


def _array(name: str, given: ArrayLike) -> NDArray[np.float64]:
    try:
        return np.asarray(given, float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"the evaluator's {name} must be an array of numbers: {error}") from None


def _numbers_among(actions: Sequence[AnyAction]) -> int:
    """One more than the highest, if they are all small whole numbers; or else 0."""
    are_numbers = all(isinstance(a, int | np.integer) and 0 <= a < _MOST_NUMBERS for a in actions)
    return int(max(actions, default=0)) + 1 if are_numbers else 0
