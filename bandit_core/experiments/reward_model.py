"""The model of each arm's reward that the doubly robust estimate subtracts."""

import numpy as np

from ..compiled.memory import Floats, Integers
from .checked_log import CheckedLog
from .contexts import Contexts

_MOST_FEATURES = 128
_FEWEST_KINDS = 8  # of a column's categories that become features
_FARTHEST = 5  # deviations, at which a stray feature is cut
_FIRST_FIT = 16  # rows
_FEWEST_FOR_SLOPES = 10  # rows of one arm
_ROWS_AT_ONCE = 4096
_PENALTIES = 10.0 ** np.arange(-1, 7, 0.5)


class RewardModel:
    """A ridge regression for each arm, fitted again whenever the rows have doubled.

    A row is predicted only from earlier ones. That keeps the estimate unbiased even if the logger
    was learning, which a fit on other folds of the log would not.
    """

    def __init__(self, log: CheckedLog, contexts: Contexts | Floats | None) -> None:
        self._design = _design(contexts, len(log))
        self._starts = [
            0,
            *(len(log) >> n for n in range(64, 0, -1) if len(log) >> n >= _FIRST_FIT),
        ]
        # Every arm that the log never played shares the last place.
        self._weights = np.zeros((len(self._starts), log.played + 1, self._design.shape[1]))
        for start, weights in zip(self._starts, self._weights, strict=True):
            weights[:, 0] = usual = log.rewards[: start or None].mean()
            order = np.argsort(log.arms[:start], kind="stable")
            seen, firsts = np.unique(log.arms[order], return_index=True)
            for arm, rows in zip(seen, np.split(order, firsts)[1:], strict=True):
                weights[arm] += _ridge(self._design[rows, 1:], log.rewards[rows] - usual)
        #: The prediction for each row's logged arm.
        self.logged = self.predict(log.arms)

    def predict(self, arms: Integers, rows: Integers | None = None) -> Floats:
        """The reward of each of `arms` in its row; by default there is one for each row."""
        rows = np.arange(len(arms)) if rows is None else rows
        fits = np.searchsorted(self._starts, rows, "right") - 1
        places, rewards = np.minimum(arms, self._weights.shape[1] - 1), np.empty(len(arms))
        for first in range(0, len(arms), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            weights = self._weights[fits[part], places[part]]
            rewards[part] = np.einsum("ij,ij->i", weights, self._design[rows[part]])
        return rewards

    def predict_mixture(self, chances: Floats) -> Floats:
        """The reward in each row, if each arm is chosen with its chance."""
        played = self._weights.shape[1] - 1
        mixed = np.append(chances[:played], chances[played:].sum()) @ self._weights
        parts = zip(np.split(self._design, self._starts[1:]), mixed, strict=True)
        return np.concatenate([design @ weights for design, weights in parts])


def _design(contexts: Contexts | Floats | None, rows: int) -> Floats:
    """A column of ones, and the features that are least often 0, in their own deviations."""
    if isinstance(contexts, Contexts):
        contexts = contexts.as_array(max(_MOST_FEATURES // len(contexts.columns), _FEWEST_KINDS))
    if contexts is None or not contexts.size:
        return np.ones((rows, 1))
    features = contexts.reshape(rows, -1)
    columns = np.argsort(-np.count_nonzero(features, axis=0))[:_MOST_FEATURES]
    # This is the largest array of an evaluation, so it is made once and changed in place.
    design = features.take(np.append(0, columns), axis=1)
    design -= design.mean(axis=0)
    deviations = np.sqrt(np.einsum("ij,ij->j", design, design) / rows)
    design /= np.where(deviations > 0, deviations, 1)
    design[:, 0] = 1
    return design.clip(-_FARTHEST, _FARTHEST, out=design)


def _ridge(features: Floats, targets: Floats) -> Floats:
    """An intercept and slopes, with the penalty that generalised cross-validation prefers."""
    rows, slopes = len(targets), np.zeros(features.shape[1])
    centre, centred = features.mean(axis=0), targets - targets.mean()
    if rows >= _FEWEST_FOR_SLOPES and len(slopes):
        features = features - centre
        sizes, directions = np.linalg.eigh(features.T @ features)
        along = directions.T @ (features.T @ centred)
        inverses = 1 / (np.maximum(sizes, 0) + _PENALTIES[:, None])
        errors = centred @ centred - (along**2 * inverses * (2 - sizes * inverses)).sum(axis=1)
        # Counting each parameter 1.4 times keeps small samples from being fitted exactly.
        freedom = np.maximum(rows - 1 - 1.4 * (sizes * inverses).sum(axis=1), 1e-9)
        slopes = directions @ (along * inverses[np.argmin(abs(errors) / freedom**2)])
    # One imagined row of 0 draws an arm with few rows towards the mean of all arms.
    return np.append(targets.sum() / (rows + 1) - centre @ slopes, slopes)
