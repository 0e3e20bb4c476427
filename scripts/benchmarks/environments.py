"""Gymnasium: a step of each of our environments, and planning in other people's."""

import random
import time
from collections.abc import Iterator
from unittest import mock

import gymnasium
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

from bandit_core.experiments import make_environment
from uct.planning import Planner

from .measure import Comparison, cpu_seconds, over_seeds, ratio_row, side_by_side
from .tables import Figure, Headings, Line, figures, listed

_STEPS = 2000
_GAMES: list[tuple[str, str, dict[str, int]]] = [
    ("TicTacToe", "tic_tac_toe", {}),
    ("ConnectFour", "connect_four", {}),
    *(("Go", "go", {"size": size}) for size in (5, 9, 13)),
]


def environments(seed: int, mnist: str | None) -> Iterator[Line]:
    for name, peers_name, settings in _GAMES:
        times = _both_steps(name, peers_name, settings, seed)
        work = " ".join([f"{name}-v0", *(f"{size}x{size}" for size in settings.values())])
        yield ratio_row(f"{work}, a move and its reply", times, "µs")

    rng, sizes = np.random.default_rng(seed), (2, 10, 100)
    problems: dict[str, list[dict[str, object]]] = {
        "Bernoulli": [{"means": rng.random(size)} for size in sizes],
        "Gaussian": [{"means": rng.random(size)} for size in sizes],
        "Linear": [{"arms": size} for size in sizes],
        "NonLinear": [{"arms": size} for size in sizes],
        "Labelled": [
            {"features": rng.random((1000, 10)), "labels": np.arange(1000) % size} for size in sizes
        ],
        **({"MNIST": [{"data": mnist}]} if mnist else {}),
    }
    yield Headings(["bandit environment", f"µs a step, {listed(sizes)} arms"])
    for name, sized in problems.items():
        yield f"{name}-v0", figures(_bandit_step(name, each, seed) for each in sized)


def _both_steps(name: str, peers: str, settings: dict[str, int], seed: int) -> Comparison:
    """Against OpenSpiel's own environment for agents. Both choose at random among legal moves."""
    from open_spiel.python import rl_environment

    ours, rng = make_environment(f"games.envs:{name}-v0", settings), random.Random()
    theirs = rl_environment.Environment(
        peers, **({"board_size": settings["size"]} if settings else {})
    )

    def our_steps() -> None:
        is_over = True
        for _ in range(_STEPS):
            if is_over:
                _, info = ours.reset()
            action = rng.choice(info["action_mask"].nonzero()[0].tolist())
            _, _, is_over, _, info = ours.step(action)

    def their_steps() -> None:
        step = theirs.reset()
        for _ in range(2 * _STEPS):
            step = theirs.reset() if step.last() else step
            legal = step.observations["legal_actions"][step.observations["current_player"]]
            step = theirs.step([rng.choice(legal)])

    rng.seed(seed)
    ours.reset(seed=seed)
    our_steps()
    return side_by_side(
        lambda: 1e6 * cpu_seconds(our_steps) / _STEPS,
        lambda: 1e6 * cpu_seconds(their_steps) / _STEPS,
    )


def _bandit_step(name: str, settings: dict[str, object], seed: int) -> float:
    env = make_environment(f"bandit_core.envs:{name}-v0", settings)
    env.reset(seed=seed)
    return 1e6 * cpu_seconds(lambda: [env.step(step % 2) for step in range(_STEPS)]) / _STEPS


def planning(seed: int) -> Iterator[Line]:
    tasks: list[tuple[str, str, dict[str, object], int]] = [  # with the usual simulations
        ("FrozenLake 4x4", "FrozenLake-v1", {}, 3000),
        ("FrozenLake 25x25", "FrozenLake-v1", {"desc": generate_random_map(25, 0.9, seed)}, 3000),
        ("CliffWalking", "CliffWalking-v1", {}, 3000),
        ("Taxi", "Taxi", {}, 3000),
        ("CartPole", "CartPole-v1", {}, 100),
    ]
    yield Headings(["environment", "simulations", "µs a simulation", "µs a step of its own"])
    for label, name, settings, usual in tasks:
        env, sizes = make_environment(name, settings), (usual // 10, usual, usual * 10)
        env.reset(seed=seed)
        each = figures(_plan(env, size, seed) for size in sizes)
        yield label, listed(sizes), each, Figure(_own_step(env.unwrapped))


def cart_pole(seed: int, seeds: int) -> Iterator[Line]:
    """The planner's time, against the part of it that is spent in the environment's own `step`."""
    yield Headings(["CartPole", "inside `step`", "in all", "ratio"])
    for simulations in 100, 1000:
        each_seed = range(seed * seeds, (seed + 1) * seeds)
        costs = over_seeds(_inside_and_whole(simulations, each) for each in each_seed)
        yield ratio_row(f"a simulation, of {simulations:,}", costs, "µs", decimals=2)


def _inside_and_whole(simulations: int, seed: int) -> Comparison:
    """Both are wall time from the same searches. Reading the clock counts against the planner."""
    env = make_environment("CartPole-v1", {})
    env.reset(seed=seed)
    kind, inside = type(env.unwrapped), 0.0
    step, clock = kind.step, time.perf_counter

    def timed_step(self: gymnasium.Env, action: int) -> object:
        nonlocal inside
        start = clock()
        result = step(self, action)
        inside += clock() - start
        return result

    with mock.patch.object(kind, "step", timed_step):
        planner = Planner(env, f"best:sims={simulations}", seed=seed)
        planner.prepare()
        inside, start, done = 0.0, clock(), 0
        while done < 1000:
            done += planner.think().simulations
        return Comparison(inside, clock() - start).scaled(1e6 / done)


def _plan(env: gymnasium.Env, simulations: int, seed: int) -> float:
    planner = Planner(env, f"best:sims={simulations}", seed=seed)
    planner.prepare()
    return 1e6 * cpu_seconds(planner.act) / simulations


def _own_step(env: gymnasium.Env) -> float:
    return 1e6 * cpu_seconds(lambda: env.step(0)[2] and env.reset())
