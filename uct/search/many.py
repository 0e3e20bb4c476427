"""Many positions searched at once, with their leaves in shared batches."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple, cast, overload

import numpy as np
from numpy.typing import NDArray

from bandit_core import Rule
from bandit_core.compiled import kernel
from bandit_core.compiled.kernels import kind_of
from bandit_core.compiled.memory import Floats
from bandit_core.compiled.random import Random
from bandit_core.compiled.stored import stored
from games import Game, PythonGame
from games.adapters import Adapter
from games.game import AnyAction, AnyState

from ..evaluators.python import PythonEvaluator
from .assembly import assemble
from .batching import open_roots
from .budget import Budget
from .endings import ends_better
from .exploration import RootEdges, add_noise, drawn, improved_policies, numpy_stream
from .final_move import most_visited
from .network import Network
from .options import Options
from .path import MAX_DEPTH
from .result import MoveStatistics, Result
from .roots import ManyRoots
from .simulation import simulate

_MOST_ROOTS = 1024
_USUAL_ACTIONS = 64


class _Rows(NamedTuple):
    """What was found at some roots, by edge."""

    actions: list[list[AnyAction]]
    visits: Floats
    means: Floats
    priors: Floats
    policies: Floats
    chosen: NDArray[np.int64]
    simulations: int
    seconds: float


class Results(Sequence[Result]):
    """What `run_many` gives: a `Result` for each state, whose `line` is only its move.

    Attributes:
        actions: The chosen action for each state.
        values: The `value` of each.
        policies: Each state's `policy` as a row, by action number. In a game with no fixed numbers
            a column is a place in the state's list of actions.
    """

    def __init__(self, game: Game, numbers: int, parts: Sequence[_Rows]) -> None:
        self._game, self._numbers, self._parts = game, numbers, parts
        self._places = [(part, row) for part in parts for row in range(len(part.actions))]
        self.actions = [
            actions[edge]
            for p in parts
            for actions, edge in zip(p.actions, p.chosen.tolist(), strict=True)
        ]

    @functools.cached_property
    def values(self) -> Floats:
        """The `value` of each result."""
        chosen = [part.means[np.arange(len(part.chosen)), part.chosen] for part in self._parts]
        return np.concatenate([np.zeros(0), *chosen])

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, place: int) -> Result: ...
    @overload
    def __getitem__(self, place: slice) -> list[Result]: ...
    def __getitem__(self, place: int | slice) -> Result | list[Result]:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        part, row = self._places[place]
        actions, chosen = part.actions[row], part.chosen.item(row)
        visits, means = part.visits[row].astype(int).tolist(), part.means[row].tolist()
        order = sorted(range(len(actions)), key=lambda e: (e != chosen, -visits[e], -means[e]))
        moves = tuple(
            MoveStatistics(
                self._game.move_name(actions[e]),
                visits[e],
                means[e] if visits[e] or e == chosen else None,
            )
            for e in order
        )
        effort, move = (part.simulations, part.seconds), moves[0].move
        names = [each.move for each in moves]
        shares = (
            dict(zip(names, each[row, order].tolist(), strict=True))
            for each in (part.priors, part.policies)
        )
        return Result(
            move,
            actions[chosen],
            means[chosen],
            False,
            *effort,
            moves,
            (move,),
            next(shares),
            next(shares),
        )

    @functools.cached_property
    def policies(self) -> NDArray[np.float32]:
        """Each state's `policy` as a row."""
        lists = (actions for part in self._parts for actions in part.actions)
        width = self._numbers or max(map(len, lists), default=0)
        policies, first = np.zeros((len(self), width), np.float32), 0
        for part in self._parts:
            counts = np.fromiter(map(len, part.actions), np.int64)
            rows, columns = np.nonzero(np.arange(part.policies.shape[1]) < counts[:, None])
            shares = part.policies[rows, columns]
            if self._numbers:
                columns = np.fromiter(itertools.chain.from_iterable(part.actions), np.int64)
            policies[first + rows, columns], first = shares, first + len(counts)
        return policies


def rows_of(game: Game, state: AnyState, result: Result) -> _Rows:
    """The same from a search of one state."""
    actions = game.actions(state)
    places = {move.move: place for place, move in enumerate(result.moves)}
    order, policy = [places[game.move_name(action)] for action in actions], result.policy
    columns = (
        [move.visits for move in result.moves],
        [result.value if move.mean is None else move.mean for move in result.moves],
        [(result.priors or {}).get(move.move, 0) for move in result.moves],
        [policy[move.move] for move in result.moves],
    )
    visits, means, priors, policies = np.array(columns, float)[:, None, order]
    chosen, effort = np.array([order.index(0)]), (result.simulations, result.seconds)
    return _Rows([actions], visits, means, priors, policies, chosen, *effort)


class ManySearch:
    """Trees for many roots in one memory. They have no proofs, and are not kept."""

    def __init__(self, game: Game, adapter: Adapter, rule: Rule, options: Options) -> None:
        self._game, self._adapter, self._rule = game, adapter, rule
        self._options = options._replace(
            solver=False, exact=0, reuse=False, reclaim=False, transpositions=False, prune=False
        )
        self._assemble(1)

    def run(self, states: Sequence[AnyState], simulations: int, rng: Random) -> Results:
        blocks = -(-min(self._adapter.game.max_actions, _USUAL_ACTIONS) // 8) * (simulations + 1)
        size = min(max(self._parts.memory.capacity // blocks, 1), _MOST_ROOTS)
        size = -(-len(states) // -(-len(states) // size)) if states else 1  # groups of like size
        groups = (states[first : first + size] for first in range(0, len(states), size))
        parts = [self._search(group, simulations, rng) for group in groups]
        return Results(self._game, self._network.action_numbers, parts)

    def _assemble(self, roots: int) -> None:
        options = self._options._replace(batch=max(self._options.batch, roots))
        self._parts, self._room = (
            assemble(options, self._game, self._adapter, self._rule),
            options.batch,
        )
        self._network = cast(Network, self._parts.network)
        self._evaluator = cast(PythonEvaluator, self._parts.roles[0].evaluator)

    def _search(self, states: Sequence[AnyState], simulations: int, rng: Random) -> _Rows:
        if len(states) > self._room:
            self._assemble(len(states))
        adapter, parts, count = self._adapter, self._parts, len(states)
        game, roots = adapter.game, adapter.enter_many(states, rng.item())
        pairs = [(root, adapter.copy(root, MAX_DEPTH)) for root in roots]
        if not game.is_trusted and len(set(map(kind_of, pairs))) > 1:
            raise ValueError("run_many needs states whose parts are of the same types")
        nodes, each = np.zeros(count, np.int64), max(self._options.batch // count, 1)
        evaluator = replace(self._evaluator, batch_size=each * count)
        roles = replace(parts.roles[0], roots=ManyRoots(nodes, stored(pairs)), evaluator=evaluator)
        budget = Budget(count * simulations)
        parts.memory.make_room(budget.simulations + count)
        tree = parts.memory.tree
        tree.used[0] = 0
        arguments = game, roles, tree, *pairs[0], rng
        run, begin = kernel(simulate, *arguments, 1, 1), kernel(open_roots, *arguments, nodes)
        start, done, numpy_rng = perf_counter(), 0, numpy_stream(rng)
        roles.transition.reset(False)
        self._network.start(states, simulations, tree.blocks, parts.outcomes)
        begin(*arguments, nodes)
        edges = RootEdges.of(tree.blocks, nodes)
        add_noise(edges, self._options, numpy_rng)
        for work in budget.slices(start, adapter.first_slice):
            done += run(*arguments, budget.simulations - done, work)
            adapter.review()
            if done >= budget.simulations:
                break
        adapter.leave()
        if isinstance(self._game, PythonGame):  # one that is kept may list its actions otherwise
            kept = [adapter.state_with(root) if isinstance(root, int) else None for root in roots]
            states = [old if new is None else new for old, new in zip(states, kept, strict=True)]
        return self._read(edges, states, numpy_rng, simulations, perf_counter() - start)

    def _read(
        self, edges: RootEdges, states: Sequence[AnyState], rng: np.random.Generator, *effort: float
    ) -> _Rows:
        visits = edges.read("count")
        means = edges.read("total") / np.maximum(visits, 1)
        if self._options.root == "gumbel":
            policies, chosen = improved_policies(self._adapter.game, edges)
        else:
            policies = visits / visits.sum(1, keepdims=True)
            chosen = most_visited(visits, means)
            if self._options.temperature:
                chosen = drawn(policies, self._options.temperature, rng)
        heads = edges.blocks[edges.nodes]
        if not self._game.shares_one_point:
            means = heads["low"][:, None] + (heads["high"] - heads["low"])[:, None] * means
        tried, is_drawn = np.where(visits > 0, means, -np.inf), bool(self._options.temperature)
        rows = np.flatnonzero(ends_better(self._game, heads, tried, chosen, is_drawn))
        chosen[rows], policies[rows] = heads["ending"][rows], 0
        policies[rows, chosen[rows]], means[rows, chosen[rows]] = 1, heads["ending_value"][rows]
        numbers, counts = edges.read("action").tolist(), edges.exists.sum(1).tolist()
        actions = [row[:count] for row, count in zip(numbers, counts, strict=True)]
        if isinstance(self._game, PythonGame):
            actions = list(map(self._adapter.actions_in, states, actions))
        return _Rows(
            actions, visits, means, edges.read("prior"), policies, chosen, int(effort[0]), effort[1]
        )
