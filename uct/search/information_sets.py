"""Information-set search (Cowling, Powley and Whitehouse 2012), for games of hidden information.

Each simulation starts from a state that the searcher cannot tell from the true one. A node stands
for all the states that its mover cannot tell apart, so it is found by their key, and not by a link
from the edge above. Its edges are all the actions that have been legal there. A rule chooses among
those that are legal now, and for each edge its `t` is the number of visits at which that was so.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_core.compiled import Compilable
from bandit_core.compiled.bits import count_bits, scramble
from bandit_core.compiled.lanes import (
    LANES,
    Lanes,
    as_scores,
    largest,
    load,
    maximum,
    spread,
    sum_of,
    where,
)
from bandit_core.compiled.memory import Integers, Records, widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Arms, Choice, Rule, best_arm, choose_arm, first_lanes
from games import Game
from games.adapters.bridge import PlacesGame
from games.game import ActionBuffer, State

from . import growth
from .path import MAX_DEPTH, Path
from .selection import ChooseOnDescent, exploration_floor, floor_under_priors
from .transitions import end_at_horizon
from .tree import NO_NODE, ROOT, Tree, blocks_for

_BRANCHES, _BITS_A_BRANCH = 8, 3
# The key that was last looked up, where its node belongs in the trie, and how often the searcher's
# latest edge has been taken.
_PLACE = np.dtype([(name, "i8") for name in ("key", "parent", "branch", "visits")])


@dataclass(frozen=True, eq=False)
class InformationSets(Compilable):
    """An edge's action is its own number here. The nodes form a trie by key, from the root down."""

    block_fields = (
        *(("action_id", "i8", LANES), ("availability", "i4", LANES)),
        *(("key", "i8"), ("branches", "u4", _BRANCHES), *growth.BLOCK_FIELDS),
    )

    horizon: int
    ids: Integers  # of the present state's actions
    places: ActionBuffer  # for each edge of the present node, its place among those actions
    turns: Integers  # how often each player has moved in this simulation
    looked_up: Records

    @classmethod
    def new(cls, game: Game, horizon: int) -> Self:
        ids, places = np.empty(game.max_actions, np.int64), np.empty(game.max_actions, np.uint16)
        return cls(horizon, ids, places, np.empty(game.players, np.int64), np.empty(1, _PLACE))

    def begin(self, game: PlacesGame[State], tree: Tree, root: State, rng: Random) -> State:
        if tree.blocks[ROOT]["pulls"] == 0:
            game.information_key(root, self.ids)
            self.name_edges(tree, ROOT)
        for player in range(game.players):
            self.turns[player] = 0
        state = game.resample(root, rng)
        if game.is_over(state) or game.player(state) != game.player(root):
            raise ValueError("resample must give a state in which the same player moves")
        game.information_key(state, self.ids)
        if not self.offer(game, tree, ROOT, game.count_actions(state))[1]:
            raise ValueError("resample gave a state in which none of the player's actions is legal")
        return state

    def step(
        self,
        game: PlacesGame[State],
        tree: Tree,
        path: Path,
        level: int,
        action: int,
        link: int,
        state: State,
        rng: Random,
    ) -> tuple[State, int, bool]:
        node, mover, looked_up = path["nodes"][level], game.player(state), self.looked_up[0]
        if mover == tree.blocks[ROOT]["player"]:
            looked_up["visits"] = tree.blocks[node + action // LANES]["count"][action % LANES]
        if level == 0:  # in the true state, all of the root's edges are legal
            self.offer_all(tree, ROOT)
        self.turns[mover] += 1
        state, rewards = game.advance(state, widen(self.places[action]), rng)
        for player in range(game.players):
            path["rewards"][level, player] = 0
        game.pay(rewards, path["rewards"][level], 1.0)
        is_last = level + 1 == min(self.horizon, MAX_DEPTH)
        if is_last or game.is_over(state):
            return state, NO_NODE, is_last
        # A player knows how often they have moved. With that in the key, no path has a cycle.
        key, mover = game.information_key(state, self.ids), game.player(state)
        looked_up["key"] = key and scramble(scramble(key) + self.turns[mover] * 256 + mover)
        node = self.find(tree)
        if node != NO_NODE:
            node, offered = self.offer(game, tree, node, game.count_actions(state))
            tree.blocks[looked_up["parent"]]["branches"][looked_up["branch"]] = node
            node = node if offered else NO_NODE
        return state, node, False

    def find(self, tree: Tree) -> int:
        looked_up = self.looked_up[0]
        parent, digits = ROOT, looked_up["key"]
        while True:
            branch, digits = digits & _BRANCHES - 1, digits >> _BITS_A_BRANCH
            node = widen(tree.blocks[parent]["branches"][branch])
            if node == NO_NODE or tree.blocks[node]["key"] == looked_up["key"]:
                looked_up["parent"], looked_up["branch"] = parent, branch
                return node
            parent = node

    def offer(self, game: Game, tree: Tree, node: int, count: int) -> tuple[int, int]:
        """Make just the present actions available. Gives the node, which may have moved, and how
        many of them it has. The root takes no new ones, which could not really be played.
        """
        for row in range(blocks_for(tree.blocks[node]["edges"])):
            tree.blocks[node + row]["available"] = 0
        edge, offered = -1, 0
        for place in range(count):
            edge = self.edge_with(tree, node, self.ids[place], edge + 1)
            if edge == tree.blocks[node]["edges"] and node != ROOT:
                node = growth.add_edge(game, tree, node, edge)
            if edge < tree.blocks[node]["edges"]:
                block, lane = tree.blocks[node + edge // LANES], edge % LANES
                block["action_id"][lane], self.places[edge] = self.ids[place], place
                block["availability"][lane] += 1
                block["available"] |= 1 << lane
                offered += 1
        return node, offered

    def edge_with(self, tree: Tree, node: int, action_id: int, likeliest: int) -> int:
        """The edge of an action, or else the number of edges."""
        edges, edge = widen(tree.blocks[node]["edges"]), likeliest
        for _ in range(edges):
            edge = edge if edge < edges else 0
            if tree.blocks[node + edge // LANES]["action_id"][edge % LANES] == action_id:
                return edge
            edge += 1
        return edges

    def offer_all(self, tree: Tree, node: int) -> None:
        edges = widen(tree.blocks[node]["edges"])
        for row in range(blocks_for(edges)):
            tree.blocks[node + row]["available"] = first_lanes(edges - row * LANES)

    def name_edges(self, tree: Tree, node: int) -> None:
        for edge in range(tree.blocks[node]["edges"]):
            tree.blocks[node + edge // LANES]["action_id"][edge % LANES] = self.ids[edge]

    def earlier_visits(self, tree: Tree, path: Path, level: int) -> int:
        """Those of the searcher's latest edge. Another player's node is often new, as their cards
        are, and that must not keep a descent from the searcher's own later nodes.
        """
        return self.looked_up[0]["visits"] if self.looked_up[0]["key"] else -1

    def attach(self, tree: Tree, path: Path, level: int, child: int) -> int:
        if child != NO_NODE:
            looked_up = self.looked_up[0]
            tree.blocks[looked_up["parent"]]["branches"][looked_up["branch"]] = child
            tree.blocks[child]["key"] = looked_up["key"]
            self.name_edges(tree, child)
            for edge in range(tree.blocks[child]["edges"]):
                tree.blocks[child + edge // LANES]["availability"][edge % LANES] = 1
                self.places[edge] = edge
        return child

    def end(self, game: Game[State], path: Path, leaf: State) -> None:
        end_at_horizon(game, path, leaf, self.horizon - path["depth"])

    def sure_ending(self, game: PlacesGame[State], path: Path, state: State, player: int) -> float:
        return -math.inf  # another deal might go on

    def only_child(self, link: int) -> int:
        return NO_NODE

    def reset(self, forget: bool) -> None:
        pass


@dataclass(frozen=True)
class ByAvailability(Rule):
    """Scores each arm as `rule` would after as many pulls as the arm has been available for."""

    rule: Rule

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        scores = spread(0)
        for lane in range(LANES):
            earlier = max(widen(arms.block["availability"][lane]) - 1, 0)
            scores = where(1 << lane, as_scores(self.rule.score(arms, earlier, rng)), scores)
        return scores


@dataclass(frozen=True, eq=False)
class ChooseAvailable(ChooseOnDescent):
    """A rule that does more than take the best score gets one `t`: the largest of its arms'."""

    by_availability: ByAvailability
    takes_best_score: bool

    def choose(self, tree: Tree, node: int, size: int, rng: Random) -> int:
        count, most, least = 0, spread(0), spread(-np.inf)
        for block in tree.blocks[node : node + size]:
            count += count_bits(widen(block["available"]))
            most = maximum(where(block["available"], load(block["availability"]), 0), most)
            least = maximum(where(block["available"], -load(block["availability"]), -np.inf), least)
        pulls, fewest = sum_of(largest(most)) / LANES - 1, -sum_of(largest(least)) / LANES - 1
        choice = Choice(tree.blocks, node, size, count, int(pulls), self.scores, self.stats)
        # An edge that has come late has no prior, and would starve without the floor.
        has_floor = self.rule.needs_floor or (self.stats.has_priors and fewest < pulls)
        floor = floor_under_priors(int(fewest), count) if self.rule.takes_prior else 1.0
        floor = exploration_floor(int(fewest), count) if has_floor else floor
        if fewest < pulls and self.takes_best_score:
            return best_arm(self.by_availability, choice, floor, rng)
        return choose_arm(self.rule, choice, floor, rng)
