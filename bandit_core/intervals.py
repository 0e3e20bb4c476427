"""Confidence intervals for a mean."""

from statistics import NormalDist
from typing import Any

import numpy as np


def normal_quantile(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def wilson(mean: Any, count: Any, confidence: float = 0.95) -> tuple[Any, Any]:
    """For rewards in 0..1 (Wilson 1927). It takes them to vary as much as they can."""
    z = normal_quantile(confidence)
    centre = (count * mean + z * z / 2) / (count + z * z)
    margin = z * np.sqrt(np.maximum(count * mean * (1 - mean), 0) + z * z / 4) / (count + z * z)
    return centre - margin, centre + margin


def student(mean: Any, squares: Any, count: Any, confidence: float = 0.95) -> tuple[Any, Any]:
    """For any rewards, given the sum of their squared deviations; endless for fewer than two."""
    from scipy.special import stdtrit

    freedom = np.maximum(count - 1, 1)
    margin = stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(squares / freedom / (freedom + 1))
    margin = np.where(count >= 2, margin, np.inf)
    return mean - margin, mean + margin
