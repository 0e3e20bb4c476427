"""Search with a user's network, against mctx with the same network on the same core."""

import functools
import itertools
import os
import statistics
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from bandit_core import PUCT
from games import ConnectFour
from uct import Batch, Search

from .measure import cpu_seconds, ratio_row, side_by_side
from .tables import Row, elo

_GAME, _SIZES = ConnectFour(), (84, 128, 128, 8)
_WORK = [  # positions, simulations, batch and root
    (1, 800, 1, "policy"),
    (1, 800, 16, "policy"),
    (256, 32, 1, "gumbel"),
    (256, 200, 1, "policy"),
]
Floats = NDArray[np.float32]


def networks(seed: int) -> Iterator[Row]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # JAX has no other way to keep to one core
    try:
        rng = np.random.default_rng(seed)
        shapes = itertools.pairwise(_SIZES)
        layers = [
            (rng.normal(0, a**-0.5, (a, b)).astype("f4"), np.zeros(b, "f4")) for a, b in shapes
        ]
        for count, simulations, batch, root in _WORK:
            openings = rng.integers(7, size=(count, 4))
            ours = _ours(layers, openings, simulations, batch, root)
            theirs = _theirs(layers, openings, simulations, root)
            ours(), theirs()
            timers = [functools.partial(cpu_seconds, each, 0.2) for each in (ours, theirs)]
            times = side_by_side(timers[0], timers[1])
            work = f"{count} x {simulations}, {'Gumbel' if root == 'gumbel' else 'PUCT'}"
            work += f", a batch of {batch}" * (count == 1)
            yield ratio_row(work, times.scaled(1e6 / (count * simulations)), "µs")
    finally:
        os.sched_setaffinity(0, cores)


def batch_strength(seed: int, weights: str | None) -> Iterator[Row]:
    """With the network that `examples/alpha_zero.py` has saved."""
    if weights is None:
        raise FileNotFoundError("--weights")
    import torch

    saved = [each.numpy() for each in torch.load(weights, weights_only=True).values()]
    network = functools.partial(
        _network, [(w.T.copy(), b) for w, b in zip(saved[::2], saved[1::2], strict=True)]
    )
    searches = [Search(_GAME, PUCT(), seed, evaluator=network, batch=size) for size in (16, 1)]
    rng, scores = np.random.default_rng(seed), list[float]()
    for opening in rng.integers(1, 8, (200, 4)):
        for side in 0, 1:
            state = _GAME.position(map(str, opening))
            while not (outcome := _GAME.outcome(state)):
                state = _GAME.step(
                    state, searches[_GAME.player(state) ^ side].run(state, 800).action
                )[0]
            scores.append(outcome[side])
    pairs, score = np.reshape(scores, (-1, 2)).mean(1), statistics.mean(scores)
    margin = 1.96 * pairs.std() / len(pairs) ** 0.5
    lead = elo(*(400 * np.log10(s / (1 - s)) for s in (score, score - margin, score + margin)))
    yield Row("Elo of a batch of 16 against one of 1, 400 games at 800 simulations", lead)


def _network(layers: list[tuple[Floats, Floats]], batch: Batch) -> tuple[Floats, Floats]:
    units = batch.observations.reshape(-1, _SIZES[0])
    for weights, biases in layers[:-1]:
        units = units @ weights
        units += biases  # in place, as JAX does it when it fuses the steps
        np.maximum(units, 0, out=units)
    odds = np.exp(units @ layers[-1][0] + layers[-1][1])
    return odds[:, :7], odds[:, 7] / (1 + odds[:, 7])


def _ours(
    layers: list[tuple[Floats, Floats]],
    openings: NDArray[np.int64],
    simulations: int,
    batch: int,
    root: str,
) -> Callable[[], object]:
    states = [_GAME.position(map(str, opening + 1)) for opening in openings]
    search = Search(
        _GAME, PUCT(), 0, evaluator=functools.partial(_network, layers), batch=batch, root=root
    )
    if len(states) == 1:
        return lambda: search.run(states[0], simulations).policy
    return lambda: search.run_many(states, simulations).policies


def _theirs(
    layers: list[tuple[Floats, Floats]], openings: NDArray[np.int64], simulations: int, root: str
) -> Callable[[], object]:
    """The whole search under `jax.jit`, on pgx's Connect Four."""
    import jax
    import mctx
    import pgx

    env, key, rows = pgx.make("connect_four"), jax.random.PRNGKey(0), np.arange(len(openings))
    states = jax.vmap(env.init)(jax.random.split(key, len(openings)))
    for actions in openings.T:
        states = jax.vmap(env.step)(states, actions)

    def rate(states: pgx.State) -> tuple[jax.Array, jax.Array]:
        units = states.observation.reshape(-1, _SIZES[0]).astype("float32")
        for weights, biases in layers[:-1]:
            units = jax.nn.relu(units @ weights + biases)
        out = units @ layers[-1][0] + layers[-1][1]
        return jax.numpy.where(states.legal_action_mask, out[:, :7], -1e9), jax.numpy.tanh(
            out[:, 7]
        )

    def step(
        _: None, __: jax.Array, actions: jax.Array, before: pgx.State
    ) -> tuple[object, pgx.State]:
        after = jax.vmap(env.step)(before, actions)
        (logits, values), goes_on = rate(after), 1.0 - after.terminated
        rewards = after.rewards[rows, before.current_player]
        return mctx.RecurrentFnOutput(
            reward=rewards, discount=-goes_on, prior_logits=logits, value=values * goes_on
        ), after

    @jax.jit
    def search(states: pgx.State) -> jax.Array:
        logits, values = rate(states)
        start = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        policy = mctx.gumbel_muzero_policy if root == "gumbel" else mctx.muzero_policy
        return policy(None, key, start, step, simulations, ~states.legal_action_mask).action_weights

    return lambda: search(states).block_until_ready()
