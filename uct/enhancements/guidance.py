"""Priors, first-play urgency and RAVE (Gelly and Silver 2011).

All three change the count and the mean that a rule is shown, so they work with every rule.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bandit_core.compiled import Compilable
from bandit_core.compiled.lanes import (
    LANES,
    Lanes,
    floor,
    gather,
    load,
    maximum,
    spread,
    store,
    where,
)
from bandit_core.compiled.random import Random, below
from bandit_core.parts import Floats
from bandit_core.rule import Block, Lens, Rule
from games import Duel, Game

from ..tree import Tree, choose_edge, decision_at, locate, node_size, set_choice

_NOBODY = -1.0


@dataclass(frozen=True)
class PlainLens(Lens):
    def open_node(
        self, game: Game, rule: Rule, tree: Tree, node: int, state: Any, rng: Random
    ) -> None:
        """Make a new node's first choice. Its edges are all untried, so any rule draws lots."""
        edges = tree.blocks[node]["edges"]
        set_choice(tree, node, node_size(game, edges), below(rng, edges))


@dataclass(frozen=True)
class NoPriors(Compilable):
    def add(self, game: Game, tree: Tree, node: int, state: Any) -> None:
        pass


@dataclass(frozen=True, eq=False)
class GamesPriors(Compilable):
    weight: float
    results: Floats  # working space: each edge's wins and losses

    def add(self, game: Duel, tree: Tree, node: int, state: Any) -> None:
        edges = tree.blocks[node]["edges"]
        for edge in range(edges):
            self.results[edge, 0] = self.results[edge, 1] = 0
        game.priors(state, tree.actions[:edges], self.results)
        for edge in range(edges):
            block, wins = tree.blocks[node + edge // LANES], self.results[edge, 0]
            block["prior_count"][edge % LANES] = self.weight * (wins + self.results[edge, 1])
            block["prior_total"][edge % LANES] = self.weight * wins


@dataclass(frozen=True, eq=False)
class PriorLens(Lens):
    fields: ClassVar[Any] = (("prior_count", "f4", LANES), ("prior_total", "f4", LANES))

    priors: Any
    advice: Any
    first_play_count: float  # 1 if an edge about which nothing is known has a value, else 0
    first_play: float

    def open_node(
        self, game: Game, rule: Rule, tree: Tree, node: int, state: Any, rng: Random
    ) -> None:
        size = node_size(game, tree.blocks[node]["edges"])
        for row in range(size):
            store(tree.scores[row], spread(1))
        self.priors.add(game, tree, node, state)
        self.advice.advise(game, tree, node, state)
        rule.take_prior(decision_at(tree, self, node, size))
        choose_edge(rule, self, tree, node, size, rng)
        self.advice.note_choice(tree, node)

    def count_and_total(self, block: Block) -> tuple[Lanes, Lanes]:
        count = load(block["count"]) + load(block["prior_count"])
        total = load(block["total"]) + load(block["prior_total"])
        return self.shown(count, count, total)

    def shown(self, count: Lanes, weight: Lanes, weighted: Lanes) -> tuple[Lanes, Lanes]:
        """An edge about which anything is known counts as tried."""
        is_known = weight > 0
        count = maximum(count, where(is_known, 1, self.first_play_count))
        return count, count * where(is_known, weighted / weight, self.first_play)


@dataclass(frozen=True, eq=False)
class RaveLens(PriorLens):
    fields = (*PriorLens.fields, ("rave_count", "f8", LANES), ("rave_total", "f8", LANES))

    bias: float  # 1 / the visits at which an edge's own mean weighs as much as RAVE's

    def count_and_total(self, block: Block) -> tuple[Lanes, Lanes]:
        prior_count, prior_total = load(block["prior_count"]), load(block["prior_total"])
        count, total = load(block["count"]) + prior_count, load(block["total"]) + prior_total
        # The prior counts on both sides, or a single playout would overrule it.
        rave_count = load(block["rave_count"]) + prior_count
        rave_total = load(block["rave_total"]) + prior_total
        own_weight = 1 + rave_count * self.bias
        return self.shown(count, rave_count + count * own_weight, rave_total + total * own_weight)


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

    first_player: Floats  # for each action, modulo a power of two

    @classmethod
    def new(cls, game: Game) -> Self:
        # A user's actions need not be numbered without gaps.
        slots = game.max_actions * (1 if game.is_trusted else 16)
        return cls(np.zeros(1 << slots.bit_length()))

    def start(self) -> None:
        for action in range(len(self.first_player)):
            self.first_player[action] = _NOBODY

    def note(self, player: int, action: int) -> None:
        slot = action & len(self.first_player) - 1
        first = self.first_player[slot]
        self.first_player[slot] = player if first == _NOBODY else first

    def back_up(self, game: Game, plan: Any, tree: Tree, depth: int) -> None:
        """Threads do not lock here: a lost update only makes an estimate a little older."""
        slots = len(self.first_player)
        for level in range(depth - 1, -1, -1):
            node = tree.path[level]
            player, size = tree.blocks[node]["player"], node_size(game, tree.blocks[node]["edges"])
            place, lane = locate(node, size, plan.sharing.edge_taken(tree, level))
            self.first_player[tree.blocks[place]["action"][lane] & slots - 1] = player
            reward = tree.returns[0, player]
            for block in tree.blocks[node : node + size]:
                actions = load(block["action"])
                if not game.is_trusted:
                    actions -= slots * floor(actions / slots)
                was_taken = gather(self.first_player, actions) == player
                store(block["rave_count"], load(block["rave_count"]) + where(was_taken, 1, 0))
                store(block["rave_total"], load(block["rave_total"]) + where(was_taken, reward, 0))
