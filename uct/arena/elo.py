"""Logistic Elo ratings by maximum likelihood, with a draw as half a win. Their mean is 0."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandit_core.compiled.memory import Floats
from bandit_core.intervals import normal_quantile

_ELO_PER_LOGIT = 400 / math.log(10)
# A clean sweep has no finite rating, so it is given this much of a drawn game as well.
_VIRTUAL_GAMES = 0.5


class Pairing(NamedTuple):
    """All the games between two players."""

    first: int
    second: int
    games: float
    score: float  # the first's, from 0 to 1
    dispersion: float = 1.0  # the score's variance, over the binomial one


class Rating(NamedTuple):
    elo: float
    low: float
    high: float

    def doubled(self) -> "Rating":
        """The gap between two players. Their ratings have a mean of 0, so each is half of it."""
        return Rating(2 * self.elo, 2 * self.low, 2 * self.high)

    def __str__(self) -> str:
        return f"{self.elo:+.0f} Elo (95% interval {self.low:+.0f} to {self.high:+.0f})"


def expected_score(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def ratings(players: int, matches: Sequence[Pairing], confidence: float = 0.95) -> list[Rating]:
    """A joint fit of players whom the `matches` connect.

    Intervals follow the profile likelihood, so they lean the right way at lopsided scores. Its
    scale is set by the sandwich variance, which takes account of draws and of the pairing.
    """
    first, second, games, score, dispersion = np.array(matches, float).T
    virtual = _VIRTUAL_GAMES * (score * (1 - score) == 0)
    design = np.eye(players)[first.astype(int)] - np.eye(players)[second.astype(int)]
    fit = _Likelihood(design, games + virtual, games * score + virtual / 2)
    best = fit.maximise(np.zeros(players), np.ones((1, players)))
    covariance = np.linalg.pinv(fit.information(best))
    robust = covariance @ fit.information(best, dispersion) @ covariance

    def bound(player: int, direction: int) -> float:
        deviation = math.sqrt(covariance[player, player])
        drop = normal_quantile(confidence) ** 2 / 2 * robust[player, player] / deviation**2
        path = direction * covariance[player] / deviation**2
        fixed, floor = np.stack([np.ones(players), np.eye(players)[player]]), fit.value(best) - drop
        # Newton's method. The profile is concave, so after one step it closes in from outside.
        distance, step = math.sqrt(2 * drop) * deviation, math.inf
        while abs(step) > 1e-5:
            logits = fit.maximise(best + distance * path, fixed)
            distance += (step := (floor - fit.value(logits)) / (fit.slope(logits) @ path))
        return best[player] + direction * distance

    logits = [(best[player], bound(player, -1), bound(player, 1)) for player in range(players)]
    return [Rating(*row) for row in (_ELO_PER_LOGIT * np.array(logits)).tolist()]


def connected_ratings(players: int, matches: Sequence[Pairing]) -> list[Rating] | list[None]:
    """`ratings`, once the first player has met all the others."""
    is_connected = sum(match.first == 0 for match in matches) == players - 1
    return ratings(players, matches) if is_connected else [None] * players


def pooled(matches: Sequence[Pairing]) -> Pairing:
    """Independent matches of the same two players as one, in which each has the same weight."""
    games = sum(match.games for match in matches)
    score = sum(match.score for match in matches) / len(matches)
    variance = sum(m.dispersion * _binomial_variance(m.score, m.games) for m in matches)
    dispersion = variance / len(matches) ** 2 / _binomial_variance(score, games)
    return matches[0]._replace(games=games, score=score, dispersion=dispersion)


def _binomial_variance(score: float, games: float) -> float:
    if score * (1 - score) == 0:
        score = _VIRTUAL_GAMES / 2 / (games + _VIRTUAL_GAMES)
    return score * (1 - score) / games


class _Likelihood(NamedTuple):
    design: Floats  # a row for each match: +1 for its first player, -1 for its second
    games: Floats
    points: Floats

    def value(self, logits: Floats) -> float:
        leads = self.design @ logits
        return float(self.points @ leads - self.games @ np.logaddexp(0, leads))

    def expected(self, logits: Floats) -> Floats:
        return (1 + np.tanh(self.design @ logits / 2)) / 2

    def slope(self, logits: Floats) -> Floats:
        return self.design.T @ (self.points - self.games * self.expected(logits))

    def information(self, logits: Floats, weights: Floats | float = 1.0) -> Floats:
        expected = self.expected(logits)
        return (self.design.T * (weights * self.games * expected * (1 - expected))) @ self.design

    def maximise(self, logits: Floats, fixed: Floats) -> Floats:
        """Newton's method, in steps that leave `fixed @ logits` as it is."""
        free = np.linalg.svd(fixed)[2][len(fixed) :]
        for _ in range(200 if len(free) else 0):
            slope = free @ self.slope(logits)
            curvature = free @ self.information(logits) @ free.T + 1e-9 * np.eye(len(free))
            step = free.T @ np.linalg.solve(curvature, slope)
            length = np.abs(self.design @ step).max()
            logits = logits + step / max(length, 1)  # a longer step could overshoot
            if length < 1e-6:
                break
        return logits
