"""Bandit rules, compiled: for decisions of their own, and for each node of a search tree."""

from .bandit import Bandit
from .calibration import gittins_index
from .rule import RULES, Rule
from .rules.bayes_ucb import BayesUCB
from .rules.epsilon_greedy import EpsilonGreedy
from .rules.gittins import Gittins
from .rules.kl_ucb import KLUCB
from .rules.thompson import Thompson
from .rules.ucb1 import UCB1
from .rules.ucb_tuned import UCBTuned

__all__ = [
    "KLUCB",
    "RULES",
    "UCB1",
    "Bandit",
    "BayesUCB",
    "EpsilonGreedy",
    "Gittins",
    "Rule",
    "Thompson",
    "UCBTuned",
    "gittins_index",
]
