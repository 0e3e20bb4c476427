"""Every rule on every game and problem, at a small size, the usual one, and ten times that."""

import functools
import itertools
import random
from collections.abc import Callable, Iterator

import numpy as np

from bandit_core import RULES, Bandit, Rule
from bandit_core.experiments import (
    Bernoulli,
    Gaussian,
    Labelled,
    Linear,
    NonLinear,
    Problem,
    regret,
)
from games import ConnectFour, Game, Go, TicTacToe
from uct import make_agent

from .measure import EXAMPLES, Comparison, cpu_seconds, over_seeds, ratio_row, side_by_side
from .openspiel import peer_bot, peer_state
from .search_speed import mid_game
from .tables import Figure, Headings, Line, figures, listed

_GAMES: list[tuple[Game, int, int]] = [  # moves into the game, and the usual simulations
    (TicTacToe(), 1, 1000),
    (ConnectFour(), 6, 10_000),
    (Go(9), 20, 1000),
]
_FLAT = [name for name, rule in RULES.items() if not rule.takes_context]
_CONTEXTUAL = [name for name in RULES if name not in _FLAT]
_ARMS, _FEATURES = (2, 10, 100), (2, 10, 100)


def tree_rules(seed: int) -> Iterator[Line]:
    rng = random.Random(seed)
    work = [
        (game, mid_game(game, moves, rng), (usual // 10, usual, usual * 10))
        for game, moves, usual in _GAMES
    ]
    yield Headings(["ns a simulation", *(f"{g.name}, {listed(n)}" for g, _, n in work)])
    in_trees = [name for name, rule in RULES.items() if getattr(rule, "works_in_tree", True)]
    for name in ["OpenSpiel", *in_trees, "flat"]:
        timer = _peers_seconds if name == "OpenSpiel" else functools.partial(_our_seconds, name)
        cells = [
            figures(1e9 * timer(game, actions, n, seed) / n for n in sizes)
            for game, actions, sizes in work
        ]
        yield name if name == "OpenSpiel" else f"`{name}`", *cells


def rule_ratios(seed: int) -> Iterator[Line]:
    """Each rule against OpenSpiel, and the manual's own UCB1 against ours, in Connect Four."""
    game, moves, simulations = _GAMES[1]
    rng = random.Random(seed)
    positions = [mid_game(game, moves, rng) for _ in range(3)]

    def timer(seconds: Callable[[Game, list[int], int, int], float]) -> Callable[[], float]:
        scale = 1e9 / simulations / len(positions)
        return lambda: scale * sum(seconds(game, each, simulations, seed) for each in positions)

    def ours(name: str) -> Callable[[], float]:
        return timer(functools.partial(_our_seconds, name))

    for name in _FLAT:
        times = side_by_side(ours(name), timer(_peers_seconds), rounds=1)
        yield ratio_row(f"`{name}`", times, "ns")
    times = side_by_side(ours(f"{EXAMPLES / 'own_rules.py'}:MyUCB"), ours("ucb1"), rounds=9)
    yield ratio_row("a user's UCB1, against ours", times, "ns")


def costly_rules(seed: int, seeds: int) -> Iterator[Line]:
    """Thompson sampling and KL-UCB against OpenSpiel, from a position for each seed."""
    (game, moves, usual), rng = _GAMES[1], random.Random(seed)
    positions = list(enumerate([mid_game(game, moves, rng) for _ in range(seeds)], seed * seeds))
    for name, simulations in itertools.product(("thompson", "kl-ucb"), (usual, usual * 10)):
        costs = over_seeds(
            Comparison(
                _our_seconds(name, game, actions, simulations, each),
                _peers_seconds(game, actions, simulations, each),
            )
            for each, actions in positions
        )
        yield ratio_row(f"`{name}`, {simulations:,}", costs.scaled(1e9 / simulations), "ns")


def _our_seconds(name: str, game: Game, actions: list[int], simulations: int, seed: int) -> float:
    agent = make_agent(f"{name}:sims={simulations}", game, seed)
    agent.prepare()
    state = game.position(map(game.move_name, actions))
    return cpu_seconds(lambda: agent.think(state))


def _peers_seconds(game: Game, actions: list[int], simulations: int, seed: int) -> float:
    state = peer_state(game, actions)
    bot = peer_bot(state, simulations, seed)
    return cpu_seconds(lambda: bot.mcts_search(state))


def flat_rules(seed: int) -> Iterator[Line]:
    rng = np.random.default_rng(seed)
    problems: dict[str, list[Problem]] = {
        "bernoulli": [Bernoulli(rng.random(arms)) for arms in _ARMS],
        "gaussian": [Gaussian(rng.normal(size=arms)) for arms in _ARMS],
    }
    calls = "`select` and `update`", "with `available`"
    yield Headings([f"µs a step, {listed(_ARMS)} arms", *problems, *calls])
    for name in _FLAT:
        cells = _experiments(RULES[name](), problems, 100_000, seed)
        for is_limited in (False, True):
            each = (_by_hand(RULES[name](), p, is_limited, seed) for p in problems["bernoulli"])
            cells.append(figures(each))
        yield f"`{name}`", *cells

    labels = rng.integers(10, size=2000)
    problems = {
        "linear": [Linear(10, size) for size in _FEATURES],
        "non-linear": [NonLinear(10, size) for size in _FEATURES],
        "dataset": [
            Labelled(rng.normal(size=(10, size))[labels] + rng.normal(size=(2000, size)), labels)
            for size in _FEATURES
        ],
    }
    yield Headings([f"µs a step, 10 arms, {listed(_FEATURES)} features", *problems, calls[0]])
    for name in _CONTEXTUAL:
        by_hand = figures(_by_hand(RULES[name](), p, False, seed) for p in problems["non-linear"])
        yield f"`{name}`", *_experiments(RULES[name](), problems, 2000, seed), by_hand


def _experiments(
    rule: Rule, problems: dict[str, list[Problem]], steps: int, seed: int
) -> list[list[Figure]]:
    def microseconds(problem: Problem) -> float:
        regret(problem, [rule], 50, 1, seed, workers=1)
        return 1e6 * cpu_seconds(lambda: regret(problem, [rule], steps, 1, seed, workers=1)) / steps

    return [figures(map(microseconds, sized)) for sized in problems.values()]


def _by_hand(rule: Rule, problem: Problem, is_limited: bool, seed: int, steps: int = 2000) -> float:
    """From Python, with all the arms or with every other one."""
    chunks = problem.rounds(steps, np.random.default_rng(seed))
    rounds = [
        pair
        for contexts, _, rewards in chunks
        for pair in zip(
            itertools.repeat(None) if contexts is None else contexts, rewards.tolist(), strict=False
        )
    ]
    available = list(range(0, problem.arms, 2)) if is_limited else None

    def play(count: int = steps) -> None:
        bandit = Bandit(rule, problem.arms, seed)
        for context, rewards in rounds[:count]:
            arm = bandit.select(context, available=available)
            bandit.update(arm, rewards[arm], context)

    play(50)
    return 1e6 * cpu_seconds(play) / steps
