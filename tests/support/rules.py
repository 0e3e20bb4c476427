from bandit_core import KLUCB, UCB1, BayesUCB, EpsilonGreedy, Gittins, Thompson, UCBTuned

FLAT_RULES = [UCB1, UCBTuned, Thompson, Gittins, BayesUCB, KLUCB, EpsilonGreedy]
