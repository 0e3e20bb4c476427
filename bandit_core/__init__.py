"""Bandit rules, compiled: for decisions of their own, and for each node of a search tree."""

from .bandit import Bandit
from .rule import RULES, Rule
from .rule_check import check_rule
from .rule_specs import make_rule
from .rules.auto import Auto
from .rules.bayes_ucb import BayesUCB
from .rules.epsilon_greedy import EpsilonGreedy
from .rules.exp3 import Exp3
from .rules.explore_then_commit import ExploreThenCommit
from .rules.gaussian_thompson import GaussianThompson
from .rules.gittins.calibration import gittins_index
from .rules.gittins.rule import Gittins
from .rules.kernel_linrel import KernelLinRel
from .rules.kl_ucb import KLUCB
from .rules.linrel import LinRel, OriginalLinRel
from .rules.lints import LinTS
from .rules.linucb import LinUCB
from .rules.moss import MOSS
from .rules.neural_linear import NeuralLinear
from .rules.puct import PUCT
from .rules.regret_matching import RegretMatching
from .rules.softmax import Softmax
from .rules.sup_linrel import SupLinRel
from .rules.thompson import Thompson
from .rules.ucb1 import UCB1
from .rules.ucb_tuned import UCBTuned
from .rules.ucb_v import UCBV
from .rules.uniform import Uniform
from .serving.decision import Decision
from .verdict import Verdict

__all__ = [
    "KLUCB",
    "MOSS",
    "PUCT",
    "RULES",
    "UCB1",
    "UCBV",
    "Auto",
    "Bandit",
    "BayesUCB",
    "Decision",
    "EpsilonGreedy",
    "Exp3",
    "ExploreThenCommit",
    "GaussianThompson",
    "Gittins",
    "KernelLinRel",
    "LinRel",
    "LinTS",
    "LinUCB",
    "NeuralLinear",
    "OriginalLinRel",
    "RegretMatching",
    "Rule",
    "Softmax",
    "SupLinRel",
    "Thompson",
    "UCBTuned",
    "Uniform",
    "Verdict",
    "check_rule",
    "gittins_index",
    "make_rule",
]
