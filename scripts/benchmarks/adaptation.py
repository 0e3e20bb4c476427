"""`Auto` on problems with curves, crosses, change and late rewards, and on some with none."""

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_core import Auto, Bandit, Decision, GaussianThompson, LinUCB, Rule
from bandit_core.compiled.memory import Floats

from .tables import Headings, Line, mean_of

_SEEDS = 20


class Rounds(NamedTuple):
    """Each round's context, and for each arm its mean and its reward."""

    contexts: Sequence[Mapping[str, object]] | None
    means: Floats
    rewards: Floats
    batch: int = 1  # rewards come after so many rounds
    zero_delay: int = 0  # in rounds, for a reward of 0


def adaptation(seed: int) -> Iterator[Line]:
    """Regret as a share of that of choosing at random. Both rules meet the same rounds."""
    for problems in TARGETED, UNSEEN:
        yield Headings(["problem", "what it is", "`auto`", "plain rule"])
        for problem in problems:
            ours, plain = [], []
            for each in range(seed, seed + _SEEDS):
                rounds = problem(np.random.default_rng(each))
                ours.append(regret(Auto(), rounds, each))
                rule = LinUCB() if rounds.contexts else GaussianThompson()
                plain.append(regret(rule, rounds, each))
            name, description = problem.__name__.replace("_", " "), str(problem.__doc__)
            yield name, description.rstrip("."), mean_of(ours), mean_of(plain)


def regret(rule: Rule, rounds: Rounds, seed: int) -> float:
    reward_range = (-np.inf, np.inf) if isinstance(rule, LinUCB) else None
    bandit = Bandit(rule, rounds.means.shape[1], seed, reward_range=reward_range)
    chosen, due = [], list[tuple[Decision, float]]()
    zeros = collections.deque[tuple[int, Decision]]()
    for step, rewards in enumerate(rounds.rewards.tolist()):
        decision = bandit.decide(rounds.contexts and rounds.contexts[step])
        chosen.append(decision.arm)
        if rounds.zero_delay and not rewards[decision.arm]:
            zeros.append((step + rounds.zero_delay, decision))
        else:
            due.append((decision, rewards[decision.arm]))
        while zeros and zeros[0][0] <= step:
            due.append((zeros.popleft()[1], 0.0))
        if (step + 1) % rounds.batch == 0:
            for decision, reward in due:
                bandit.update(decision, reward)
            due.clear()
    gaps = rounds.means.max(axis=1, keepdims=True) - rounds.means
    return float(gaps[np.arange(len(chosen)), chosen].mean() / gaps.mean())


def _named(**columns: ArrayLike) -> list[dict[str, object]]:
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _numbers(rows: Floats) -> list[dict[str, object]]:
    return _named(**{f"x{place}": column for place, column in enumerate(rows.T)})


def _clicks(rng: Generator, contexts: list[dict[str, object]] | None, means: Floats) -> Rounds:
    return Rounds(contexts, means, 1.0 * (rng.random(means.shape) < means))


def _chance(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def _logistic(rng: Generator, steps: int, base: float, arms: int) -> Rounds:
    rows = rng.normal(size=(steps, 6))
    log_odds = base + rng.normal(0, 0.3, arms) + rows @ rng.normal(0, 0.4, (6, arms))
    return _clicks(rng, _numbers(rows), _chance(log_odds))


def _close_rates(rng: Generator) -> Rounds:
    return _clicks(rng, None, np.tile(rng.uniform(0.03, 0.07, 10), (30_000, 1)))


def xor(rng: Generator) -> Rounds:
    """The better of 2 arms depends on the sign of a product of 2 of 5 numbers."""
    rows = rng.normal(size=(6000, 5))
    means = np.where((rows[:, :1] * rows[:, 1:2] > 0) == np.array([True, False]), 0.6, 0.2)
    return _clicks(rng, _numbers(rows), means)


def crossed(rng: Generator) -> Rounds:
    """4 arms, with a rate for each pair of 3 devices and 5 countries."""
    device, country = rng.integers(3, size=12_000), rng.integers(5, size=12_000)
    contexts = _named(device=device.astype(str), country=country.astype(str))
    return _clicks(rng, contexts, rng.uniform(0.05, 0.35, (3, 5, 4))[device, country])


def age_bands(rng: Generator) -> Rounds:
    """Each of 5 arms suits one band of ages."""
    age = rng.integers(18, 80, 10_000)
    means = 0.05 + 0.3 * np.exp(-(((age[:, None] - np.array([22, 35, 48, 61, 74])) / 8) ** 2))
    return _clicks(rng, _named(age=1.0 * age), means)


def switch(rng: Generator) -> Rounds:
    """5 rates change places every 10,000 rounds."""
    rates = rng.permutation([0.05, 0.08, 0.1, 0.12, 0.2])
    return _clicks(rng, None, np.repeat([np.roll(rates, k) for k in (0, 2, 4)], 10_000, axis=0))


def drift(rng: Generator) -> Rounds:
    """The weights of 5 numbers turn by half a circle."""
    rows, (first, second) = rng.normal(size=(15_000, 5)), rng.normal(0, 0.5, (2, 5, 5))
    angle = np.linspace(0, np.pi, len(rows))[:, None]
    log_odds = np.cos(angle) * (rows @ first) + np.sin(angle) * (rows @ second) - 1
    return _clicks(rng, _numbers(rows), _chance(log_odds))


def late_zeros(rng: Generator) -> Rounds:
    """10 rates of 3% to 7%; a sale comes at once, and a 0 after 2,000 rounds."""
    return _close_rates(rng)._replace(zero_delay=2000)


def batched_plain(rng: Generator) -> Rounds:
    """The same rates, with rewards in 10 batches."""
    return _close_rates(rng)._replace(batch=3000)


def batched(rng: Generator) -> Rounds:
    """Logistic in 6 numbers, with rewards in 10 batches."""
    return _logistic(rng, 15_000, -2, 6)._replace(batch=1500)


def wheel(rng: Generator) -> Rounds:
    """4 of 5 arms pay 50 on a quarter of a disc's rim (Riquelme et al. 2018)."""
    radius, angle = np.sqrt(rng.random(4000)), rng.random(4000) * 2 * np.pi
    rows, means = np.c_[radius * np.cos(angle), radius * np.sin(angle)], np.ones((4000, 5))
    rim = np.flatnonzero(radius > 0.8)
    means[:, 0], means[rim, 1 + 2 * (rows[rim, 0] > 0) + (rows[rim, 1] > 0)] = 1.2, 50
    return Rounds(_numbers(rows), means, means + rng.normal(0, 0.01, means.shape))


def rare(rng: Generator) -> Rounds:
    """Logistic in 6 numbers; 0.3% convert."""
    return _logistic(rng, 40_000, -6.2, 4)


def pareto(rng: Generator) -> Rounds:
    """Logistic in 6 numbers; 5% buy, for amounts of infinite variance."""
    contexts, means, buys, _, _ = _logistic(rng, 20_000, -3.2, 4)
    return Rounds(contexts, 30 * means, buys * 10 * (1 + rng.pareto(1.5, means.shape)))


def ids(rng: Generator) -> Rounds:
    """3,000 publishers, each with its own taste among 5 arms."""
    shares = 1 / np.arange(1, 3001)
    publisher = rng.choice(3000, 20_000, p=shares / shares.sum())
    means = _chance(rng.normal(0, 1, (3000, 5))[publisher] - 1.5)
    return _clicks(rng, _named(id=publisher.astype(str)), means)


def hours(rng: Generator) -> Rounds:
    """Each of 3 arms sells best at its own time of day; lognormal amounts."""
    hour, peaks = rng.uniform(0, 24, 12_000), rng.uniform(0, 24) + np.array([0, 8, 16])
    rates = 0.08 + 0.06 * np.cos((hour[:, None] - peaks) * np.pi / 12)
    contexts, _, buys, _, _ = _clicks(rng, _named(hour=hour, other=rng.normal(size=12_000)), rates)
    return Rounds(contexts, 40 * rates, buys * 40 * rng.lognormal(-0.125, 0.5, rates.shape))


def ring(rng: Generator) -> Rounds:
    """3 arms suit 3 distances from a point in 2 of 8 numbers, in large units."""
    rows = rng.normal(size=(10_000, 8))
    band = np.digitize(np.hypot(rows[:, 2], rows[:, 5]), [0.9, 1.5])
    return _clicks(rng, _numbers(5000 + 300 * rows), 0.15 + 0.25 * np.eye(3)[band])


def slopes(rng: Generator) -> Rounds:
    """The effect of a skewed income differs among 4 regions."""
    income, region = rng.normal(size=10_000), rng.integers(4, size=10_000)
    means = _chance(rng.normal(0, 0.8, (4, 3))[region] * income[:, None] - 1.5)
    return _clicks(rng, _named(income=np.exp(10 + income / 2), region=region.astype(str)), means)


def hidden_cross(rng: Generator) -> Rounds:
    """2 of 6 categories act together, at rates of 2% to 20%."""
    values = rng.integers([[3], [4], [2], [5], [4], [3]], size=(6, 20_000))
    contexts = _named(**{f"c{place}": column.astype(str) for place, column in enumerate(values)})
    return _clicks(rng, contexts, rng.uniform(0.02, 0.2, (4, 3, 3))[values[1], values[5]])


def new_tastes(rng: Generator) -> Rounds:
    """The rates of 4 arms in 5 segments are drawn again twice."""
    segment, era = rng.integers(5, size=18_000), np.arange(18_000) // 6000
    means = rng.uniform(0.05, 0.4, (3, 5, 4))[era, segment]
    return _clicks(rng, _named(segment=segment.astype(str)), means)


def waves(rng: Generator) -> Rounds:
    """4 rates rise and fall slowly, each in its own time."""
    time = np.arange(30_000)[:, None] / rng.uniform(15_000, 40_000, 4) + rng.random(4)
    return _clicks(rng, None, 0.12 + 0.07 * np.sin(2 * np.pi * time))


def busy_hours(rng: Generator) -> Rounds:
    """6 rates rise and fall together, so there is nothing to forget."""
    level = 1 + 0.5 * np.sin(2 * np.pi * np.arange(20_000)[:, None] / 2500)
    return _clicks(rng, None, level * rng.uniform(0.08, 0.16, 6))


def sums(rng: Generator) -> Rounds:
    """The effects of 2 categories and a number add up, so there is nothing to find."""
    (a, b), x = rng.integers([[3], [6]], size=(2, 10_000)), rng.uniform(-1, 1, (10_000, 1))
    means = rng.uniform(0.05, 0.2, (3, 4))[a] + rng.uniform(0, 0.15, (6, 4))[b]
    contexts = _named(a=a.astype(str), b=b.astype(str), x=x[:, 0])
    return _clicks(rng, contexts, means + x * rng.uniform(-0.05, 0.05, 4))


Problems = tuple[Callable[[Generator], Rounds], ...]
TARGETED: Problems = (
    *(xor, crossed, age_bands, switch, drift, late_zeros, batched_plain, batched),
    *(wheel, rare, pareto, ids),
)
#: No constant of `Auto` was chosen by these.
UNSEEN: Problems = hours, ring, slopes, hidden_cross, new_tastes, waves, busy_hours, sums
