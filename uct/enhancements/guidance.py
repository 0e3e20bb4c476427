"""Priors, first-play urgency and RAVE (Gelly and Silver 2011).

All three change the count and the mean that a rule is shown, so they work with every rule.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_core.compiled import Compilable
from bandit_core.compiled.lanes import LANES, Lanes, gather, load, maximum, store, where
from bandit_core.compiled.random import Random, below
from bandit_core.parts import Floats
from bandit_core.rule import Block, Lens, Rule
from games import Game

from ..tree import Tree, blocks_for, choose_edge, locate, node_size, set_choice

_NOBODY = -1.0


@dataclass(frozen=True)
class PlainLens(Lens):
    def open_node(
        self, game: Game, rule: Rule, tree: Tree, node: int, state: Any, rng: Random
    ) -> None:
        """Make a new node's first choice. Its edges are all untried, so any rule draws lots."""
        edges = tree.blocks[node]["edges"]
        set_choice(tree, node, node_size(game, edges), below(rng, edges))


@dataclass(frozen=True, eq=False)
class GuidedLens(Lens):
    fields = tuple(
        (name, "f8", LANES) for name in ("prior_count", "prior_total", "rave_count", "rave_total")
    )

    prior_weight: float
    first_play_count: float  # 1 if an edge about which nothing is known has a value, else 0
    first_play: float
    rave_bias: float  # 1 / the visits at which an edge's own mean weighs as much as RAVE's
    priors: Floats  # working space: each edge's wins and losses

    @classmethod
    def new(cls, game: Game, priors: float, first_play: float | None, rave: float) -> Self:
        urgency = (0.0, 0.0) if first_play is None else (1.0, first_play)
        return cls(priors, *urgency, 1 / rave if rave else 0.0, np.zeros((game.max_actions, 2)))

    def open_node(
        self, game: Game, rule: Rule, tree: Tree, node: int, state: Any, rng: Random
    ) -> None:
        edges = tree.blocks[node]["edges"]
        if self.prior_weight:
            for edge in range(edges):
                self.priors[edge, 0] = self.priors[edge, 1] = 0
            game.priors(state, tree.actions[:edges], self.priors)
            for edge in range(edges):
                block, wins, losses = (
                    tree.blocks[node + edge // LANES],
                    self.priors[edge, 0],
                    self.priors[edge, 1],
                )
                block["prior_count"][edge % LANES] = self.prior_weight * (wins + losses)
                block["prior_total"][edge % LANES] = self.prior_weight * wins
        choose_edge(rule, self, tree, node, node_size(game, edges), rng)

    def count_and_total(self, block: Block) -> tuple[Lanes, Lanes]:
        prior_count, prior_total = load(block["prior_count"]), load(block["prior_total"])
        count, total = load(block["count"]) + prior_count, load(block["total"]) + prior_total
        # The prior counts on both sides, or a single playout would overrule it.
        rave_count = load(block["rave_count"]) + prior_count
        rave_total = load(block["rave_total"]) + prior_total
        own_weight = (1 + rave_count * self.rave_bias) if self.rave_bias else 1e30 + 0 * count
        weight = rave_count + count * own_weight
        is_known = weight > 0
        mean = where(is_known, (rave_total + total * own_weight) / weight, self.first_play)
        count = maximum(count, where(is_known, 1, self.first_play_count))
        return count, count * mean


@dataclass(frozen=True)
class NoRave(Compilable):
    def start(self) -> None:
        pass

    def note(self, player: int, action: int) -> None:
        pass

    def back_up(self, game: Game, plan: Any, tree: Tree, depth: int) -> None:
        pass


@dataclass(frozen=True, eq=False)
class Rave(Compilable):
    """A simulation also counts for each edge whose action its player was first to take later."""

    first_player: Floats  # for each action

    @classmethod
    def new(cls, game: Game) -> Self:
        return cls(np.zeros(blocks_for(game.max_actions) * LANES))

    def start(self) -> None:
        for action in range(len(self.first_player)):
            self.first_player[action] = _NOBODY

    def note(self, player: int, action: int) -> None:
        first = self.first_player[action]
        self.first_player[action] = player if first == _NOBODY else first

    def back_up(self, game: Game, plan: Any, tree: Tree, depth: int) -> None:
        """Threads do not lock here: a lost update only makes an estimate a little older."""
        for level in range(depth - 1, -1, -1):
            node = tree.path[level]
            player, size = tree.blocks[node]["player"], node_size(game, tree.blocks[node]["edges"])
            place, lane = locate(node, size, plan.sharing.edge_taken(tree, level))
            self.first_player[tree.blocks[place]["action"][lane]] = player
            reward = tree.returns[level if game.has_step_rewards else 0, player]
            for block in tree.blocks[node : node + size]:
                was_taken = gather(self.first_player, load(block["action"])) == player
                store(block["rave_count"], load(block["rave_count"]) + where(was_taken, 1, 0))
                store(block["rave_total"], load(block["rave_total"]) + where(was_taken, reward, 0))
