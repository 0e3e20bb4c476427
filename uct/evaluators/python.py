"""A user's function as the evaluator: its compiled side. `batch` has the Python side.

Each leaf gets an entry in a table, by its key. So no position is evaluated twice in a run, and a
leaf's priors are still there when a later visit makes its node.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.bits import scramble
from bandit_core.compiled.interop import as_word, call_python
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, Records, widen
from bandit_core.compiled.random import Random
from games import Game
from games.for_search import checked_count, checked_player
from games.game import ActionBuffer, State

from .bounds import Bounds

_ENTRIES, _PRIORS, _ROWS, _MASK = range(4)  # what `Evaluations.used` counts
_ENTRY = np.dtype([("key", "i8"), ("first", "i8"), ("count", "i4"), ("is_waiting", "i4")])
_ROW = np.dtype([("entry", "i8"), ("player", "i8"), ("path", "i8")])
_LEAST_PRIOR = 1e-30  # so that its logarithm is finite
_LEAST_WEIGHT = 1e-9  # a leaf that is discounted by more makes no difference


@dataclass(frozen=True, eq=False)
class Evaluations(Compilable):
    """The table. Its last entries, one for each row of a batch, serve when the rest is full."""

    slots: NDArray[np.int32]  # an entry's number, or 0
    entries: Records
    values: Floats  # for each entry and player
    priors: NDArray[np.float32]  # a run for each entry, from its `first`
    actions: ActionBuffer  # beside each prior
    used: NDArray[np.int64]
    spare_entries: int

    @classmethod
    def new(cls, game: Game, rows: int, memory_bytes: int) -> Self:
        count = memory_bytes // 2 // (_ENTRY.itemsize + 8 * game.players + 16) + 2 * rows + 2
        priors = memory_bytes // 12 + 2 * rows * game.max_actions
        table = np.zeros(2 << count.bit_length(), np.int32), np.empty(count, _ENTRY)
        lists = np.empty(priors, np.float32), np.empty(priors, np.uint16)
        return cls(*table, np.empty((count, game.players)), *lists, np.zeros(4, np.int64), rows)

    def clear(self, positions: int) -> None:
        """Python: for a run that evaluates at most that many."""
        size = min(4 << positions.bit_length(), len(self.slots))
        self.slots[: self.used[_MASK] + 1] = 0
        self.used[:] = 1, 0, 0, size - 1

    def slot_of(self, key: int) -> int:
        slot = scramble(key) >> 20 & self.used[_MASK]
        while self.slots[slot] and self.entries[self.slots[slot]]["key"] != key:
            slot = slot + 1 & self.used[_MASK]
        return slot

    def find(self, key: int) -> int:
        return widen(self.slots[self.slot_of(key)]) if key else 0

    def add(self, key: int, count: int, row: int, most_actions: int) -> int:
        """A new entry that waits for its `count` priors."""
        number, first = self.used[_ENTRIES], self.used[_PRIORS]
        spare_number = len(self.entries) - self.spare_entries
        spare_first = len(self.priors) - self.spare_entries * most_actions
        if (
            key
            and number < min(spare_number, self.used[_MASK] // 2)
            and first + count <= spare_first
        ):
            self.slots[self.slot_of(key)] = number
            self.used[_ENTRIES], self.used[_PRIORS] = number + 1, first + count
        else:
            number, first = spare_number + row, spare_first + row * most_actions
        entry = self.entries[number]
        entry["key"], entry["first"], entry["count"], entry["is_waiting"] = key, first, count, True
        return number


class BatchArrays(NamedTuple):
    """What the two sides hand each other. Each array has a row for each leaf."""

    rows: Records
    observations: NDArray[np.float32]
    legal: NDArray[np.bool_]  # by action number; it has no columns without an `action_count`
    priors: NDArray[np.float32]  # likewise
    numbers: ActionBuffer  # those of the leaf's actions, in their order; none if they have none
    values: Floats  # for each player, or in the first column for the player to move

    @classmethod
    def new(cls, rows: int, observation: int, numbers: int, actions: int, players: int) -> Self:
        by_number = np.zeros((rows, numbers), np.bool_), np.zeros((rows, numbers), np.float32)
        seen = np.zeros((rows, observation), np.float32)
        own = np.zeros((rows, min(numbers or actions, actions)), np.uint16)
        return cls(np.zeros(rows, _ROW), seen, *by_number, own, np.zeros((rows, players)))


@dataclass(frozen=True, eq=False)
class PythonEvaluator(Compilable):
    block_fields = (("prior", "f8", LANES), ("own_value", "f8"))
    path_fields = (("entry", "i8"), ("number", "i8"))

    batch_size: int
    table: Evaluations
    arrays: BatchArrays
    call_address: int  # of a function of the number of rows; it says if it gave each player's value
    bounds: Bounds
    prior_visits: float  # for a rule that takes no prior
    actions: ActionBuffer  # working space

    def knows(self, game: Game[State], state: State) -> bool:
        number = self.table.find(as_word(game.transposition_key(state)))
        return number != 0 and not self.table.entries[number]["is_waiting"]

    def add_priors(
        self,
        game: Game,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        """The node may have fewer edges than the position has actions, but in the same order."""
        table, edges = self.table, blocks[node]["edges"]
        number = table.find(as_word(game.transposition_key(state)))
        if not number:
            raise ValueError("an evaluator needs a game whose transposition_key is never 0")
        first, count, place = table.entries[number]["first"], table.entries[number]["count"], 0
        heaviest = total = 0.0
        for edge in range(edges):
            for _ in range(count):
                if table.actions[first + place] == actions[edge]:
                    break
                place = (place + 1) % count
            weight = weights[edge // LANES, edge % LANES] = table.priors[first + place]
            heaviest, total = max(heaviest, weight), total + weight
        value = blocks[node]["own_value"] = table.values[number, blocks[node]["player"]]
        for edge in range(edges):
            block, lane = blocks[node + edge // LANES], edge % LANES
            weight = weights[edge // LANES, lane]
            block["prior"][lane] = weight / total
            if self.prior_visits:
                block["prior_count"][lane] = self.prior_visits
                block["prior_total"][lane] = self.prior_visits * weight / heaviest
            elif game.shares_one_point:  # an untried edge is taken to be worth what its node is
                block["prior_count"][lane], block["prior_total"][lane] = 1e-3, 1e-3 * value

    def add_leaf(
        self, game: Game, blocks: Records, path: np.void, leaf: State, rng: Random
    ) -> None:
        table, arrays, key = self.table, self.arrays, as_word(game.transposition_key(leaf))
        path["entry"] = table.find(key)
        if path["entry"]:
            return
        row, count = table.used[_ROWS], checked_count(game, game.list_actions(leaf, self.actions))
        table.used[_ROWS] += 1
        number = path["entry"] = table.add(key, count, row, game.max_actions)
        arrays.rows[row]["entry"], arrays.rows[row]["path"] = number, path["number"]
        arrays.rows[row]["player"] = checked_player(game, leaf)
        for place in range(count):
            table.actions[table.entries[number]["first"] + place] = self.actions[place]
        if arrays.observations.shape[1]:
            game.write_observation(leaf, arrays.observations[row])
        if arrays.numbers.shape[1]:
            if count > arrays.numbers.shape[1]:
                raise ValueError("a state has more actions than the game's action_count")
            game.action_keys(leaf, self.actions[:count], arrays.numbers[row])
        if arrays.legal.shape[1]:
            self.mark_legal(count, arrays.legal[row], arrays.numbers[row])

    def mark_legal(self, count: int, legal: NDArray[np.bool_], numbers: ActionBuffer) -> None:
        for number in range(len(legal)):
            legal[number] = False
        for place in range(count):
            if numbers[place] >= len(legal):
                raise ValueError("an action is not a whole number under the game's action_count")
            legal[numbers[place]] = True

    def evaluate(self, game: Game, blocks: Records, paths: Records, count: int) -> None:
        rows, self.table.used[_ROWS] = self.table.used[_ROWS], 0
        if rows:
            has_each_value = call_python(self.call_address, rows, 0)
            for row in range(rows):
                self.take_priors(row)
                self.take_values(game, row, has_each_value != 0)
        for number in range(count):
            if not paths[number]["is_settled"]:
                for player in range(game.players):
                    value = self.table.values[paths[number]["entry"], player]
                    if not game.shares_one_point and math.isnan(value):
                        value = _as_at_last_turn(game, blocks, paths[number], player)
                    paths[number]["values"][player] = value

    def take_priors(self, row: int) -> None:
        """Mask and normalise them. If all that are legal weigh nothing, they weigh the same."""
        entry = self.table.entries[self.arrays.rows[row]["entry"]]
        priors, total = self.table.priors[entry["first"] : entry["first"] + entry["count"]], 0.0
        for place in range(len(priors)):
            if self.arrays.legal.shape[1]:
                priors[place] = self.arrays.priors[row, self.arrays.numbers[row, place]]
            if not 0 <= priors[place] < math.inf:
                raise ValueError(
                    "the evaluator gave a prior that is NaN, infinite or negative: give weights, "
                    "such as the softmax of the logits"
                )
            total += priors[place]
        for place in range(len(priors)):
            priors[place] = max(priors[place] / total, _LEAST_PRIOR) if total else 1 / len(priors)
        entry["is_waiting"] = False

    def take_values(self, game: Game, row: int, has_each_value: bool) -> None:
        """Where one value does not give the other player's, theirs is NaN."""
        given, mover = self.arrays.values[row], self.arrays.rows[row]["player"]
        values, bounds = self.table.values[self.arrays.rows[row]["entry"]], self.bounds
        for player in range(game.players):
            value = given[player if has_each_value else 0]
            if not abs(value) < 1e300:
                raise ValueError("the evaluator gave a value that is NaN or infinite")
            if not bounds.hold(value):
                raise ValueError(
                    "the evaluator gave a value outside this game's units, which are those of its "
                    "return_range. If they are 0 for a loss and 1 for a win, then for a value "
                    "from -1 to 1, give (value + 1) / 2"
                )
            value = min(max(value, bounds.least), bounds.most)
            is_given = has_each_value or player == mover
            values[player] = value if is_given else bounds.constant_sum - value

    def reset(self, forget: bool) -> None:
        pass


@inline
def _as_at_last_turn(game: Game, blocks: Records, path: np.void, player: int) -> float:
    """A value for the leaf, with which a player's last node on the path gets its own value back."""
    paid, weight = 0.0, 1.0
    for level in range(path["depth"] - 1, -1, -1):
        paid, weight = path["rewards"][level, player] + game.discount * paid, weight * game.discount
        head = blocks[path["nodes"][level]]
        if head["player"] == player:
            return (head["own_value"] - paid) / weight if weight > _LEAST_WEIGHT else 0.0
    return 0.0
