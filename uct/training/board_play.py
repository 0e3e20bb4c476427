"""Games from which a board model learns.

The network does not know the komi, so self-play is free to change it. Whenever a game is all but
decided, the player who is behind is given points. Every position is then a close one, in which good
and bad moves can be told apart, and the end game is played for the score.
"""

import math
from time import perf_counter
from typing import NamedTuple, cast

import numpy as np

from bandit_core.compiled import kernel
from bandit_core.compiled.memory import Floats, Records
from bandit_core.compiled.random import Random
from games.area import MARGIN_SHARE, AreaDuel, PointFeatures
from games.game import AnyState, State
from games.match import Match
from games.trace import NoTrace

from ..models.board import POLICY, VIEWS, BoardModel, BoardPass, PackedLayers
from ..search import Search
from ..search.budget import Budget
from ..search.exploration import RootEdges, drawn
from ..search.tree import ROOT
from .self_play import SelfPlayTask, self_play_search

ILLEGAL = -1.0
_ROOTS = np.array([ROOT])
_NOISE, _BLUNDERS, _LONGEST_OPENING = 0.2, 0.015, 4
_EARLY_SHARE, _LATE_TEMPERATURE = (
    0.15,
    0.25,
)  # the temperature falls from 1 in that many moves a point
_SHARPNESS, _PRIOR_TEMPERATURE = 20.0, 1.1
_VALUE_LAMBDA, _OWNER_LAMBDA = 0.8, 0.96
_DECIDED, _EVENING_CHANCE = 0.15, 0.5
_SETTLED, _STOPPING_CHANCE, _MOST_MOVES_A_POINT = 0.93, 0.15, 2
_LAST_PLAYOUTS = 16
_SIMULATIONS_WITHOUT_MODEL = 5  # for each one with it, which takes about as long


class BoardGames(NamedTuple):
    examples: Records  # of `example_type`
    games: int

    @property
    def positions(self) -> int:
        return len(self.examples)


def example_type(game: AreaDuel, size: int) -> np.dtype[np.void]:
    """A position and its targets, as the player to move sees them."""
    points = size * size
    return np.dtype(
        [
            ("head_start", "f4"),
            ("value", "f4"),
            ("shares", "f2", points + 1),  # each action's chance of being the best, or ILLEGAL
            ("owners", "f2", points),
            ("features", "u2", (points, game.features_a_point)),
        ]
    )


def play_board_games(task: SelfPlayTask) -> BoardGames:
    """Whole games, until the time is up. With no model, playouts and RAVE guide the search."""
    game, rng = cast(AreaDuel, task.game.load()), np.random.default_rng(task.seed)
    model = cast(BoardModel | None, task.model)
    if model:
        search = self_play_search(game, model, task.seed, False, task.model_value, noise=_NOISE)
        budget = task.simulations
    else:
        search = Search.best(game, task.seed, model=None, solver=False, prune=False, memory_mb=16)
        budget = _SIMULATIONS_WITHOUT_MODEL * task.simulations
    player = _Player(game, search, Budget(budget), model, rng)
    games, deadline = list[Records](), perf_counter() + task.seconds
    while not games or perf_counter() < deadline:
        games.append(player.play_game())
    return BoardGames(np.concatenate(games), len(games))


class _Player:
    def __init__(
        self,
        game: AreaDuel,
        search: Search,
        budget: Budget,
        model: BoardModel | None,
        rng: np.random.Generator,
    ) -> None:
        self._game, self._search, self._budget, self._rng = game, search, budget, rng
        self._has_model, self._points = model is not None, game.size**2
        model = model or BoardModel.blank(game)
        self._layers, self._network = model.packed, BoardPass.new(model, game.size)
        self._features = np.zeros((self._points, game.features_a_point), np.uint16)
        self._log_odds, self._owners = np.zeros(self._points + 1), np.zeros(self._points)

    def play_game(self) -> Records:
        game, rng, longest = self._game, self._rng, _MOST_MOVES_A_POINT * self._points
        match, examples = Match(game, 0, longest), np.zeros(longest, example_type(game, game.size))
        for _ in range(rng.integers(min(_LONGEST_OPENING, self._points // 4) + 1)):
            match.advance(int(rng.choice(game.actions(match.state)[:-1])))
        follows = list[bool]()  # whether each position's value leads on to the next one's
        while match.goes_on():
            example, deviation = examples[len(follows)], self._look_at(match.state)
            example["features"], example["owners"] = self._features, self._owners
            example["head_start"] = game.head_start(match.state)
            action, is_blunder = self._think(match.state, example, len(follows))
            chance = min(max(example["value"].item(), 0.02), 0.98)
            is_evened = abs(chance - 0.5) > 0.5 - _DECIDED and rng.random() < _EVENING_CHANCE
            if is_evened:
                lead = math.log(chance / (1 - chance)) * deviation
                points = -round(math.copysign(max(0.7 * abs(lead), 1), lead))
                match.state = game.with_extra_points(match.state, points)
            follows.append(not (is_evened or is_blunder))
            match.advance(action)
            if abs(self._owners).mean() > _SETTLED and rng.random() < _STOPPING_CHANCE:
                break
        self._look_back(examples[: len(follows)], follows, match.state)
        return examples[: len(follows)]

    def _look_at(self, state: AnyState) -> float:
        """Fill in the features and the network's outputs, and give the deviation of the score."""
        parts = self._layers, self._network, self._features, self._log_odds, self._owners
        arguments = self._game, state, *parts, int(self._rng.integers(VIEWS))
        return kernel(_read_position, *arguments)(*arguments)

    def _think(self, state: AnyState, example: np.void, turn: int) -> tuple[int, bool]:
        """Set an example's shares and value by a search. Give a move, and whether it is random."""
        root = RootEdges.of(self._search.grow(state, self._budget).blocks, _ROOTS)
        actions = root.read("action")[root.exists].astype(np.int64)
        visits, totals = (root.read(name)[root.exists] for name in ("count", "total"))
        value = float(totals @ visits / (visits @ visits))  # the best moves count the most
        shares = np.maximum(visits - 1, 0) + 1e-6  # one visit may be no more than noise
        shares /= shares.sum()
        targets = shares
        if self._has_model:
            # The policy that completed values improve (Danihelka et al. 2022) also rates the moves
            # that a short search has hardly tried. Visits are the less noisy, so each has half.
            gains = _SHARPNESS * (totals - visits * value) / (visits + 1)
            log_odds = self._log_odds[actions] / _PRIOR_TEMPERATURE + gains
            odds = np.exp(log_odds - log_odds.max())
            targets = (shares + odds / odds.sum()) / 2
        example["shares"][:] = ILLEGAL
        example["shares"][actions] = targets
        example["value"] = min(max((value - MARGIN_SHARE / 2) / (1 - MARGIN_SHARE), 0), 1)
        if self._rng.random() < _BLUNDERS:
            return int(actions[drawn(targets[None] + 1e-6, 3, self._rng).item()]), True
        temperature = max(1 - turn / self._points / _EARLY_SHARE / 2, _LATE_TEMPERATURE)
        return int(actions[drawn(shares[None], temperature, self._rng).item()]), False

    def _look_back(self, examples: Records, follows: list[bool], last: AnyState) -> None:
        """Turn values and owners into lambda-returns (Sutton 1988), from the `last` state back."""
        game, owners = self._game, np.zeros(self._points)
        rng = game.new_rng(int(self._rng.integers(2**62)))
        arguments = game, last, game.copy(last, 0), owners, NoTrace(), rng
        kernel(_play_out_owners, *arguments)(*arguments)
        value = 1 - examples["value"][-1]
        if game.is_over(last):
            value = game.points(last)[game.player(last)]
        memory = _OWNER_LAMBDA if self._has_model else 1.0
        for example, leads_on in zip(examples[::-1], follows[::-1], strict=True):
            example["value"] += leads_on * _VALUE_LAMBDA * (1 - value - example["value"])
            value, owners = example["value"], (1 - memory) * example["owners"] - memory * owners
            example["owners"] = owners


def _read_position(
    game: AreaDuel[State],
    state: State,
    layers: PackedLayers,
    network: BoardPass,
    features: PointFeatures,
    log_odds: Floats,
    owners: Floats,
    view: int,
) -> float:
    game.describe_points(state, features)
    network.forward(layers, features, view)
    for point in range(len(owners)):
        log_odds[point] = network.output(view, point, POLICY)
        owners[point] = network.owner(view, point)
    _, deviation, log_odds[len(owners)] = network.totals(view)
    return deviation


def _play_out_owners(
    game: AreaDuel[State], state: State, scratch: State, out: Floats, trace: NoTrace, rng: Random
) -> None:
    for _ in range(_LAST_PLAYOUTS):
        game.add_owners(game.rewind(scratch, state), out, trace, rng)
    for point in range(len(out)):
        out[point] /= _LAST_PLAYOUTS
