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
    return Rounds(contexts, means, (rng.random(means.shape) < means).astype(float))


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


def busy_hours(rng: Generator) -> Rounds:
    """6 rates rise and fall together, so there is nothing to forget."""
    level = 1 + 0.5 * np.sin(2 * np.pi * np.arange(20_000)[:, None] / 2500)
    return _clicks(rng, None, level * rng.uniform(0.08, 0.16, 6))


def prices(rng: Generator) -> Rounds:
    """4 prices; a visitor buys below a limit that rises with a skewed income."""
    income, asked = rng.lognormal(10.5, 0.6, 12_000), np.array([10, 20, 35, 60])
    rates = 0.3 * _chance(4 * np.log(income[:, None] / 1400 / asked))
    contexts, _, buys, _, _ = _clicks(rng, _named(income=income, page=rng.random(12_000)), rates)
    return Rounds(contexts, rates * asked, buys * asked)


def shops(rng: Generator) -> Rounds:
    """Each of 6 arms sells near its own place on a map."""
    places, centres = rng.random((14_000, 2)), rng.random((6, 2))
    means = 0.03 + 0.35 * np.exp(-((places[:, None] - centres) ** 2).sum(axis=2) / 0.06)
    return _clicks(rng, _named(north=48 + places[:, 0], east=2 + places[:, 1]), means)


def weekdays(rng: Generator) -> Rounds:
    """3 arms, with a rate for each day and membership, beside 3 idle features."""
    day, member, *idle = rng.integers([[7], [2], [4], [9]], size=(4, 25_000))
    texts = {"day": day.astype(str), "browser": idle[0].astype(str), "city": idle[1].astype(str)}
    contexts = _named(member=member > 0, visits=rng.poisson(3, 25_000), **texts)
    return _clicks(rng, contexts, rng.beta(3, 17, (7, 2, 3))[day, member])


def young_on_phones(rng: Generator) -> Rounds:
    """One of 3 arms wins only among the young on phones."""
    age, device = rng.uniform(16, 75, 10_000), rng.choice(["phone", "desk", "tablet"], 10_000)
    means = np.tile([0.16, 0.1, 0.08], (10_000, 1))
    means[(age < 35) & (device == "phone"), 2] = 0.45
    return _clicks(rng, _named(age=age, device=device, score=rng.normal(size=10_000)), means)


def fatigue(rng: Generator) -> Rounds:
    """8 rates each fade at their own pace."""
    ages = np.arange(40_000)[:, None] / rng.uniform(8000, 80_000, 8)
    return _clicks(rng, None, rng.uniform(0.05, 0.25, 8) * np.exp(-ages))


def reversal(rng: Generator) -> Rounds:
    """Normal rewards, linear in 4 numbers; 2 of 5 arms' weights change sign once."""
    rows, weights = rng.normal(size=(12_000, 4)), rng.normal(0, 3, (4, 5))
    means = rows @ weights
    means[rng.integers(4000, 8000) :, :2] *= -1
    return Rounds(_numbers(rows), 100 + means, 100 + means + rng.normal(0, 15, means.shape))


def straight(rng: Generator) -> Rounds:
    """Normal rewards, linear in 20 numbers, so there is nothing to find."""
    rows = rng.normal(size=(8000, 20))
    means = rows @ rng.normal(0, 0.1, (20, 5))
    return Rounds(_numbers(rows), means, means + rng.normal(size=means.shape))


def still(rng: Generator) -> Rounds:
    """20 fixed rates, so there is nothing to forget."""
    return _clicks(rng, None, np.tile(rng.beta(6, 54, 20), (50_000, 1)))


Problems = tuple[Callable[[Generator], Rounds], ...]
TARGETED: Problems = (
    *(xor, crossed, age_bands, switch, drift, busy_hours, late_zeros, batched_plain, batched),
    *(wheel, rare, pareto, ids),
)
#: These were written after `Auto`'s constants had been chosen.
UNSEEN: Problems = prices, shops, weekdays, young_on_phones, fatigue, reversal, straight, still
