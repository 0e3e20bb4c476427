"""Judging rules: on problems whose best arm is known (`regret`), and on logs (`evaluate`)."""

from .datasets import MNIST, Labelled
from .evaluation import Estimate, Evaluation, evaluate
from .logs import Log, read_log
from .problems import Bernoulli, Gaussian, Linear, NonLinear, Problem
from .regret import Regret, make_problem, regret

__all__ = [
    "MNIST",
    "Bernoulli",
    "Estimate",
    "Evaluation",
    "Gaussian",
    "Labelled",
    "Linear",
    "Log",
    "NonLinear",
    "Problem",
    "Regret",
    "evaluate",
    "make_problem",
    "read_log",
    "regret",
]
