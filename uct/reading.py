"""Read the move, its rivals and the expected line out of a tree."""

from dataclasses import dataclass

from bandit_core.compiled.lanes import Lanes
from bandit_core.compiled.random import Random
from bandit_core.rule import Arms, Rule, best_arm
from games import Game

from .result import MoveStatistics, Result
from .tree import NO_NODE, ROOT, Tree, blocks_for, decision_at, locate, node_size


@dataclass(frozen=True)
class FinalChoice(Rule):
    """Ranks edges by their visits, then by their mean; with a `visit_weight` of 0, by the mean."""

    visit_weight: float = 2.0

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return self.visit_weight * arms.count + arms.mean


def trace_line(game: Game, ranking: FinalChoice, tree: Tree, rng: Random) -> int:
    """Write the actions of the best line to `tree.path`, and count them."""
    node, length = ROOT, 0
    while True:
        size = node_size(game, tree.blocks[node]["edges"])
        place, lane = locate(node, size, best_arm(ranking, decision_at(tree, node, size), 0.0, rng))
        tree.path[length] = tree.blocks[place]["action"][lane]
        length += 1
        node = tree.blocks[place]["child"][lane]
        if node == NO_NODE:
            return length


def summarise(
    game: Game, ranking: FinalChoice, tree: Tree, line: list[int], seconds: float
) -> Result:
    """The result of a tree whose best `line` of actions is known."""
    root = tree.blocks[: blocks_for(edges := tree.blocks["edges"].item(ROOT))]
    actions, counts, totals = (root[row].ravel().tolist() for row in ("action", "count", "total"))
    moves = [
        MoveStatistics(game.move_name(action), count, total / count if count else None)
        for action, count, total in zip(actions[:edges], counts, totals, strict=False)
    ]
    chosen = moves.pop(actions.index(line[0]))
    weight = ranking.visit_weight
    moves.sort(key=lambda move: 1 if move.mean is None else -weight * move.visits - move.mean)
    value, names = chosen.mean or 0.0, tuple(map(game.move_name, line))
    return Result(chosen.move, line[0], value, False, sum(counts), seconds, (chosen, *moves), names)
