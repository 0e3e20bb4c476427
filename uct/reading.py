"""Read the move, its rivals and the expected line out of a tree."""

from dataclasses import dataclass
from typing import Any

from bandit_core.compiled import derived
from bandit_core.compiled.lanes import LANES, Lanes, load, maximum, where
from bandit_core.compiled.memory import widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Arms, Lens, Rule, best_arm
from games import Game

from .result import MoveStatistics, Result
from .tree import MAX_DEPTH, NO_NODE, ROOT, Tree, blocks_for, decision_at, locate, node_size

_BEYOND_VISITS = 2.0**34


@dataclass(frozen=True)
class FinalChoice(Rule):
    """Ranks edges by their visits, then by their mean; with a `visit_weight` of 0, by the mean."""

    visit_weight: float = 2.0
    lens: Lens = derived()

    def __post_init__(self) -> None:
        self._set(lens=Lens())

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return self.visit_weight * arms.count + arms.mean


@dataclass(frozen=True)
class ProvenChoice(FinalChoice):
    """A proven win comes before all else, and a proven loss after."""

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        rank = load(arms.block["rank"])
        is_decided = arms.block["proven"] & ((rank > 1) | (rank < 0))
        return where(is_decided, rank * _BEYOND_VISITS, maximum(2 * arms.count + arms.mean, 0))


def trace_line(game: Game, ranking: FinalChoice, chance: Any, tree: Tree, rng: Random) -> int:
    """Write the actions of the best line to `tree.path`, and count them."""
    node, length = ROOT, 0
    while True:
        size = node_size(game, tree.blocks[node]["edges"])
        edge = best_arm(ranking, decision_at(tree, ranking.lens, node, size), 0.0, rng)
        place, lane = locate(node, size, edge)
        tree.path[length] = tree.blocks[place]["action"][lane]
        length += 1
        node = chance.only_child(widen(tree.blocks[place]["child"][lane]))
        if node == NO_NODE or tree.blocks[node]["pulls"] == 0 or length == MAX_DEPTH:
            return length


def summarise(
    game: Game, compiled: Game, ranking: FinalChoice, tree: Tree, line: list[int]
) -> Result:
    """The result of a tree whose best `line` of actions is known, less its effort."""
    root = tree.blocks[: blocks_for(edges := tree.blocks["edges"].item(ROOT))]
    actions, counts, totals = (root[row].ravel().tolist() for row in ("action", "count", "total"))
    means = [
        total / count if count else None
        for count, total in zip(counts[:edges], totals, strict=False)
    ]
    chosen, is_proven = actions.index(line[0]), False
    if isinstance(ranking, ProvenChoice):
        is_proven, exact = bool(root["is_proven"][0]), _proven_values(root, edges)
        means = [exact.get(edge, mean) for edge, mean in enumerate(means)]
        surest = max(exact, key=exact.__getitem__, default=chosen)
        # A sure draw is better than a gamble that looks worse, or is proven to be no better.
        if exact.get(surest, 0) > (exact.get(chosen, 0) if is_proven else means[chosen] or 0):
            chosen, line = surest, [actions[surest]]
    if not game.is_duel:
        low, span = root["low"].item(0), root["high"].item(0) - root["low"].item(0)
        means = [None if mean is None else low + span * mean for mean in means]
        actions = [compiled.own_actions([action])[0] for action in actions[:edges]]
        line = compiled.own_actions(line)
    moves = list(map(MoveStatistics, map(game.move_name, actions[:edges]), counts, means))
    best, weight = moves.pop(chosen), ranking.visit_weight
    moves.sort(key=lambda move: (move.mean is None, -weight * move.visits, -(move.mean or 0)))
    value, names = 0.5 if best.mean is None else best.mean, tuple(map(game.move_name, line))
    return Result(best.move, line[0], value, is_proven, 0, 0.0, (best, *moves), names)


def _proven_values(node: Any, edges: int) -> dict[int, float]:
    masks, values = node["proven"].tolist(), node["rank"].ravel().clip(0, 1).tolist()
    return {edge: values[edge] for edge in range(edges) if masks[edge // LANES] >> edge % LANES & 1}
