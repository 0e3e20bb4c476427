"""What follows an edge: one state, or in a game of chance one of several."""

import math
from dataclasses import dataclass

from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.interop import as_word
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Block
from games import Duel, Game
from games.adapters import Draws
from games.game import State

from .chance import ENDED, LISTED_REWARDS, REWARDS, Outcomes
from .path import MAX_DEPTH, Path
from .tree import NO_NODE, Tree

_LONGEST_PLAYOUT = 10_000  # so that a game which can go on for ever still returns
_WIDENING = 3
_MOST_LISTED = 256  # outcomes of one step


@dataclass(frozen=True)
class Certain(Compilable):
    """For a game with no chance that pays only at its end. An edge's link is its node."""

    def begin(self, game: Game[State], tree: Tree, root: State, rng: Random) -> State:
        return root

    def step(
        self,
        game: Game[State],
        tree: Tree,
        path: Path,
        level: int,
        action: int,
        link: int,
        state: State,
        rng: Random,
    ) -> tuple[State, int, bool]:
        return game.advance(state, action, rng)[0], link, False

    def earlier_visits(self, tree: Tree, path: Path, level: int) -> int:
        node, edge = path["nodes"][level], path["edges"][level]
        block, lane = tree.blocks[node + edge // LANES], edge % LANES
        return widen(block["count"][lane]) - tree.sync.virtual_visits

    def attach(self, tree: Tree, path: Path, level: int, child: int) -> int:
        node, edge = path["nodes"][level], path["edges"][level]
        head, block, lane = tree.blocks[node], tree.blocks[node + edge // LANES], edge % LANES
        tree.sync.lock(head)
        if tree.sync.virtual_visits and block["child"][lane] != NO_NODE:
            child = widen(block["child"][lane])  # another thread has been first
        block["child"][lane] = child
        tree.sync.unlock(head)
        return child

    def end(self, game: Duel[State], path: Path, leaf: State) -> None:
        path["steps_left"] = _LONGEST_PLAYOUT
        if not path["is_settled"] and game.is_over(leaf):
            path["values"][0], path["values"][1] = game.points(leaf)
            path["is_settled"] = True

    def sure_ending(self, game: Duel[State], path: Path, state: State, player: int) -> float:
        return game.points(state)[player] if game.is_over(state) else -math.inf

    def only_child(self, link: int) -> int:
        return link

    def reset(self, forget: bool) -> None:
        pass


@dataclass(frozen=True, eq=False)
class Chance(Compilable):
    """For any other game. An edge's link leads to its outcomes, each with a subtree of its own.

    An edge may have about `3 sqrt(visits)` outcomes. Once it has, a visit repeats an earlier draw
    (Couëtoux et al. 2011), so that the tree deepens even where outcomes never recur. A step that
    has drawn nothing is certain, so it has only the one.
    """

    path_fields = (("outcomes", "u4", MAX_DEPTH),)

    outcomes: Outcomes
    draws: Draws
    horizon: int
    is_timeless: bool  # a state is worth the same at any depth

    def begin(self, game: Game[State], tree: Tree, root: State, rng: Random) -> State:
        return root

    def step(
        self,
        game: Game[State],
        tree: Tree,
        path: Path,
        level: int,
        action: int,
        link: int,
        state: State,
        rng: Random,
    ) -> tuple[State, int, bool]:
        node, edge = path["nodes"][level], path["edges"][level]
        block, lane = tree.blocks[node + edge // LANES], edge % LANES
        records, sums, paid = self.outcomes.records, self.outcomes.sums, path["rewards"][level]
        is_wide = link and records[link]["trie_size"] ** 2 > _WIDENING**2 * block["count"][lane]
        is_certain = link and records[link]["is_certain"]
        # Outcomes may have been listed in part, with no room left to record a draw.
        can_repeat = is_wide and records[link]["trie_draws"] and not records[link]["is_listed"]
        if is_certain or can_repeat:
            number = link if is_certain else self.outcomes.earlier_draw(link, rng)
            state = self.draws.repeat(game, state, action, records[number]["token"], rng)
            for player in range(game.players):
                paid[player] = sums[number, REWARDS, player] / records[number]["draws"]
        else:
            if not link:
                self.list_outcomes(game, block, lane, action, state)
            random_state = widen(rng[0])
            state, rewards = game.advance(state, action, rng)
            token = self.draws.token(state, random_state)
            number = self.outcomes.find_or_add(block, lane, _key(game, state), token)
            if not records[number]["draws"]:
                records[number]["token"] = token
            self.outcomes.count_draw(block["child"][lane], number)
            for player in range(game.players):
                paid[player] = 0
            game.pay(rewards, paid, 1.0)
            for player in range(game.players):
                sums[number, REWARDS, player] += paid[player]
            if not self.draws.was_certain(game, random_state, rng):
                self.outcomes.has_met_chance[0] = True
            elif number and not link and records[number]["trie_size"] == 1:
                records[number]["is_certain"] = records[number]["is_listed"] = True
                records[number]["probability"] = 1
                for player in range(game.players):
                    sums[number, LISTED_REWARDS, player] = paid[player]
        records[number]["visits"] += 1
        path["outcomes"][level] = number
        return state, widen(records[number]["node"]), level + 1 == min(self.horizon, MAX_DEPTH)

    def list_outcomes(
        self, game: Game[State], block: Block, lane: int, action: int, state: State
    ) -> None:
        """Before an edge's first step, record all that can follow it, if that is wanted."""

    def earlier_visits(self, tree: Tree, path: Path, level: int) -> int:
        number = path["outcomes"][level]
        return widen(self.outcomes.records[number]["visits"]) - 1 if number else -1

    def attach(self, tree: Tree, path: Path, level: int, child: int) -> int:
        self.outcomes.records[path["outcomes"][level]]["node"] = child
        return child

    def end(self, game: Game[State], path: Path, leaf: State) -> None:
        end_at_horizon(game, path, leaf, self.horizon - (0 if self.is_timeless else path["depth"]))

    def sure_ending(self, game: Game[State], path: Path, state: State, player: int) -> float:
        is_certain = self.outcomes.records[path["outcomes"][0]]["is_certain"]
        return path["rewards"][0, player] if is_certain and game.is_over(state) else -math.inf

    def only_child(self, link: int) -> int:
        is_sure = link and self.outcomes.records[link]["trie_size"] == 1
        return widen(self.outcomes.records[link]["node"]) if is_sure else NO_NODE

    def reset(self, forget: bool) -> None:
        self.outcomes.used[0], self.outcomes.has_met_chance[0] = 1, False


@dataclass(frozen=True, eq=False)
class ListedChance(Chance):
    """For proofs through chance, in a game that lists its outcomes."""

    def list_outcomes(
        self, game: Game[State], block: Block, lane: int, action: int, state: State
    ) -> None:
        count = game.outcome_count(state, action)
        for place in range(count if count <= _MOST_LISTED else 0):
            probability, following, rewards = game.listed_outcome(state, action, place)
            number = self.outcomes.find_or_add(block, lane, _key(game, following), 0)
            if not number:
                return
            self.outcomes.records[number]["probability"] += probability
            game.pay(rewards, self.outcomes.sums[number, LISTED_REWARDS], probability)
            self.outcomes.records[block["child"][lane]]["is_listed"] = place == count - 1


@inline
def end_at_horizon(game: Game[State], path: Path, leaf: State, steps_left: int) -> None:
    """All simulations end at the same step, or the deeper ones would collect more rewards."""
    path["steps_left"] = steps_left
    if not path["is_settled"] and game.is_over(leaf):
        for player in range(game.players):
            path["values"][player] = 0
        path["is_settled"] = True


@inline
def _key(game: Game[State], state: State) -> int:
    return ENDED if game.is_over(state) else as_word(game.transposition_key(state))
