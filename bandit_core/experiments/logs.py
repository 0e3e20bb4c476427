"""A log of past decisions, to evaluate rules on or to start a bandit from."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..parts import Floats
from .csv_table import read_table

_ARM, _REWARD = ("arm", "action", "decision"), ("reward",)
_PROBABILITY = ("probability", "propensity", "prob", "pscore", "propensity_score")


class Log(NamedTuple):
    arms: list[str]  # the one played in each row
    rewards: Floats
    probabilities: Floats | None = None  # with which each was played
    contexts: Floats | None = None


def read_log(path: str | os.PathLike[str], context: Sequence[str] | bool = False) -> Log:
    """Read a CSV file with the columns arm, reward and perhaps probability.

    `context` names the columns that hold features; True takes all the others.
    """
    table = read_table(path, [_ARM, _REWARD])
    arm, reward, probability = map(table.find, (_ARM, _REWARD, _PROBABILITY))
    probabilities = table.numbers(probability) if probability else None
    if probabilities is not None:
        for row in np.flatnonzero((probabilities < 1e-12) | (probabilities > 1))[:1]:
            raise table.error(probability, row, "must be above 0 and at most 1")
    if context is True:
        context = [name for name in table.columns if name not in (arm, reward, probability)]
    contexts = None if context is False else table.features(context)
    return Log(table.names(arm), table.numbers(reward), probabilities, contexts)
