"""Read the move, its rivals and the expected line out of a tree."""

import functools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.compiled.lanes import LANES, Lanes, load, maximum, where
from bandit_core.compiled.memory import Floats, Integers, Records, widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Arms, Choice, EdgeStats, Rule, best_arm
from games import Game
from games.adapters import Adapter
from games.game import ActionBuffer, AnyAction

from .endings import ends_better, knows_endings
from .path import MAX_DEPTH
from .result import MoveStatistics, Result
from .roles import Transition
from .shared_kernels import KernelFinder
from .tree import NO_NODE, ROOT, Tree, blocks_for, node_size

_VISIT_WEIGHT = 2.0  # one more visit outweighs any mean
_BEYOND_VISITS = 2.0**34


@dataclass(frozen=True)
class _Ranking(Rule):
    """Ranks edges by their visits, then by their mean; with a `visit_weight` of 0, by the mean."""

    visit_weight: float
    stats: EdgeStats

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return self.visit_weight * arms.count + arms.mean


@dataclass(frozen=True)
class _ProvenRanking(_Ranking):
    """A proven win comes before all else, and a proven loss after."""

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        rank = load(arms.block["rank"])
        is_decided = arms.block["proven"] & ((rank > 1) | (rank < 0))
        return where(
            is_decided,
            rank * _BEYOND_VISITS,
            maximum(self.visit_weight * arms.count + arms.mean, 0),
        )


@dataclass(frozen=True)
class _SettledRanking(_Ranking):
    """For `MaxN`. A settled node knows its best edge. In any other, the open edges come first."""

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        own = maximum(self.visit_weight * arms.count + arms.mean, 0)
        return where(arms.block["proven"], -1, own)

    def choose(self, choice: Choice, floor: float, rng: Random) -> int:
        head = choice.blocks[choice.first]
        return widen(head["best"]) if head["is_settled"] else best_arm(self, choice, floor, rng)


@functools.cache
def _ranking(has_proofs: bool, is_duel: bool, by_visits: bool) -> _Ranking:
    kind = _Ranking if not has_proofs else _ProvenRanking if is_duel else _SettledRanking
    return kind(_VISIT_WEIGHT * by_visits, EdgeStats())


class FinalMove:
    """Chooses the move from one tree."""

    def __init__(
        self,
        game: Game,
        adapter: Adapter,
        transition: Transition,
        has_proofs: bool,
        by_visits: bool,
    ) -> None:
        self._game, self._adapter, self._has_proofs = game, adapter, has_proofs
        self._line = np.empty(MAX_DEPTH, np.uint16)
        scores = np.empty((blocks_for(adapter.game.max_actions), LANES))
        self._parts = transition, scores, self._line
        self.rank(by_visits)

    def rank(self, by_visits: bool) -> None:
        """From now on, rank the moves by their visits, or else by their means."""
        self.by_visits = by_visits
        ranking = _ranking(self._has_proofs, self._game.shares_one_point, by_visits)
        self._arguments = self._adapter.game, ranking, *self._parts

    def prepare(self, kernel: KernelFinder, tree: Tree, rng: Random) -> None:
        self._trace_line = kernel(_trace_line, *self._arguments, tree.blocks, rng)

    def action(self, tree: Tree, rng: Random) -> AnyAction:
        """The `result`'s action, without the work of a report where that is possible."""
        if self._has_proofs or knows_endings(tree.blocks):
            return self.result(tree, rng).action
        return self._adapter.own_actions(self._best_line(tree, rng)[:1])[0]

    def result(self, tree: Tree, rng: Random, edge: int | None = None) -> Result:
        """All but the simulations and the time. An `edge` is the move, unless one is sure."""
        game, line = self._game, self._best_line(tree, rng)
        root = tree.blocks[: blocks_for(edges := tree.blocks["edges"].item(ROOT))]
        actions, counts = root["action"].ravel().tolist(), root["count"].ravel().tolist()
        totals = root["total"].ravel().tolist()
        means = [totals[edge] / counts[edge] if counts[edge] else None for edge in range(edges)]
        chosen, is_proven, is_sure = actions.index(line[0]), False, False
        if not game.shares_one_point:
            low, span = root["low"].item(0), root["high"].item(0) - root["low"].item(0)
            means = [None if mean is None else low + span * mean for mean in means]
        if self._has_proofs:
            is_proven, exact = bool(root["is_proven"][0]), _proven_values(game, root, edges)
            means = [exact.get(place, mean) for place, mean in enumerate(means)]
            is_sure = is_proven if game.shares_one_point else bool(root["is_settled"][0])
            surest, least = max(exact, key=exact.__getitem__, default=chosen), game.return_range[0]
            rival = exact.get(chosen) if is_proven else means[chosen]
            # A sure result is better than a gamble that looks worse, or is proven to be no better.
            is_better = exact.get(surest, least) > (least if rival is None else rival)
            if is_better and (game.shares_one_point or not is_sure):
                chosen, line = surest, [actions[surest]]
        if edge is not None and edge != chosen and not is_sure:
            chosen, line = edge, [actions[edge]]
        if knows_endings(root) and not is_sure:
            is_drawn = edge is not None and "gumbel" not in (root.dtype.names or ())
            values = np.array([[-np.inf if mean is None else mean for mean in means]])
            if is_sure := bool(ends_better(game, root[:1], values, chosen, is_drawn)[0]):
                chosen = root["ending"].item(0)
                line, means[chosen] = [actions[chosen]], root["ending_value"].item(0)
        if is_proven:
            self._adapter.check_proof(line)
        actions, line = self._adapter.root_actions(actions[:edges]), self._adapter.own_actions(line)
        moves = list(map(MoveStatistics, map(game.move_name, actions), counts, means))
        priors = None
        if "prior" in (root.dtype.names or ()):
            priors = dict(
                zip([move.move for move in moves], root["prior"].ravel().tolist(), strict=False)
            )
        best = moves.pop(chosen)
        moves.sort(key=_by_visits if self.by_visits else _by_mean, reverse=True)
        value, names = 0.5 if best.mean is None else best.mean, tuple(map(game.move_name, line))
        found = Result(best.move, line[0], value, is_proven, 0, 0.0, (best, *moves), names, priors)
        # The visits of a search that has gone on after it was sure say nothing of the best move.
        return found._replace(mixture={best.move: 1.0}) if is_sure and not is_proven else found

    def _best_line(self, tree: Tree, rng: Random) -> list[int]:
        # Ties draw from a copy of the stream, so that watching a search does not change it.
        return self._line[: self._trace_line(*self._arguments, tree.blocks, rng.copy())].tolist()


def pooled(results: Sequence[Result], by_visits: bool) -> Result:
    """One result from several for the same state. A proof by any of them stands."""
    visits: dict[str, int] = {}
    totals: dict[str, float] = {}
    for move, count, mean in (move for result in results for move in result.moves):
        visits[move] = visits.get(move, 0) + count
        totals[move] = totals.get(move, 0) + count * (mean or 0)
    moves = {m: MoveStatistics(m, n, totals[m] / n if n else None) for m, n in visits.items()}
    rank = _by_visits if by_visits else _by_mean
    best = max(results, key=lambda result: (result.proven, rank(moves[result.move])))
    if (mixed := [each for each in results if each.mixture]) and not best.proven:
        # The first one's move has been drawn from one mixture, as good as any other.
        policies = [each.policy for each in mixed]
        mixture = {m: statistics.fmean(each[m] for each in policies) for m in policies[0]}
        best = mixed[0]._replace(mixture=mixture)
    if not best.proven:
        chosen = moves.pop(best.move)
        ranked = (chosen, *sorted(moves.values(), key=rank, reverse=True))
        best = best._replace(value=best.value if chosen.mean is None else chosen.mean, moves=ranked)
    simulations = sum(each.simulations for each in results)
    return best._replace(simulations=simulations, seconds=max(each.seconds for each in results))


def most_visited(visits: Floats, means: Floats) -> Integers:
    """The move of each of many roots, which have a row each, with means from 0 to 1."""
    return (_VISIT_WEIGHT * visits + means).argmax(1)


def _by_visits(move: MoveStatistics) -> tuple[bool, int, float]:
    return move.mean is not None, move.visits, move.mean or 0


def _by_mean(move: MoveStatistics) -> tuple[bool, int, float]:
    return move.mean is not None, 0, move.mean or 0


def _trace_line(
    game: Game,
    ranking: _Ranking,
    transition: Transition,
    scores: Floats,
    line: ActionBuffer,
    blocks: Records,
    rng: Random,
) -> int:
    """Write the actions of the best line, and count them."""
    node, length = ROOT, 0
    while True:
        edges, pulls = blocks[node]["edges"], blocks[node]["pulls"]
        choice = Choice(blocks, node, node_size(game, edges), edges, pulls, scores, ranking.stats)
        edge = ranking.choose(choice, 0.0, rng)
        block, lane = blocks[node + edge // LANES], edge % LANES
        line[length], length = block["action"][lane], length + 1
        node = transition.only_child(widen(block["child"][lane]))
        if node == NO_NODE or blocks[node]["pulls"] == 0 or length == MAX_DEPTH:
            return length


def _proven_values(game: Game, node: Records, edges: int) -> dict[int, float]:
    if game.shares_one_point:
        masks, values = node["proven"].tolist(), node["rank"].clip(0, 1).ravel().tolist()
    else:
        own = node["returns"][:, node["player"][0]]
        masks, values = node["proven"].tolist(), own.ravel().tolist()
    return {edge: values[edge] for edge in range(edges) if masks[edge // LANES] >> edge % LANES & 1}
