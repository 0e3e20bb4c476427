"""Tune every tree policy, then rank them at equal simulations and at equal time.

python scripts/tree_policies.py [connect-four] [go]

The tables and plots are those of docs/tree-policies.md. Tuning and ranking use different seeds.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from bandit_core import RULES
from uct.arena import Standings, tournament, tune
from uct.cli.plots import save_charts
from uct.cli.standings import standings_charts

PLOTS = Path(__file__).parents[1] / "docs" / "plots"
POLICIES = "ucb1 ucb-tuned thompson gaussian-thompson gittins bayes-ucb kl-ucb epsilon-greedy"


class Contest(NamedTuple):
    game: str
    simulations: int
    seconds: float  # about what UCB1 needs for those simulations
    sparring: str  # a fair opponent to tune against
    tuning_games: int
    games: int  # for each pairing


CONTESTS = {
    "connect-four": Contest("connect-four", 2000, 0.0002, "ucb1:c=0.7", 2400, 200),
    "go": Contest("go:size=7,komi=9", 1000, 0.001, "ucb1:c=0.35", 500, 40),
}


def tuned(contest: Contest, rule: str) -> str:
    """The rule's spec, ready for a budget to be added."""
    budget = f"sims={contest.simulations}"
    if not RULES[rule].candidates:
        return f"{rule}:"
    against = f"{contest.sparring},{budget}"
    tuning = tune(
        contest.game, f"{rule}:{budget}", contest.tuning_games, against=against, confirm=2, seed=1
    )
    return tuning.best.removesuffix(budget)


def run(name: str, contest: Contest) -> None:
    stems = [*(tuned(contest, rule) for rule in POLICIES.split()), "flat:", "alpha-beta:"]
    budgets = f"sims={contest.simulations}", f"time={contest.seconds}"
    tables = [
        tournament(contest.game, [s + b for s in stems], contest.games, seed=2) for b in budgets
    ]
    print(f"\n| {contest.game} | {budgets[0]} | {budgets[1]} |\n|---|---|---|")
    for place in sorted(range(len(stems)), key=lambda place: -(tables[1].players[place].elo or 0)):
        print(f"| `{stems[place].rstrip(':,')}` | {' | '.join(_elo(t, place) for t in tables)} |")

    scaling = [
        f"{stem}sims={n}" for stem in (stems[0], stems[2], "flat:") for n in (100, 500, 2500)
    ]
    by_budget = standings_charts(tournament(contest.game, scaling, contest.games // 2, seed=3))[1]
    save_charts(PLOTS / f"policies-{name}.png", [standings_charts(tables[1])[0], by_budget])


def _elo(standings: Standings, place: int) -> str:
    player = standings.players[place]
    return f"{player.elo:+.0f} ({player.elo_low:+.0f} to {player.elo_high:+.0f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CONTESTS))
    for chosen in parser.parse_args().names:
        if chosen not in CONTESTS:
            parser.error(f"unknown game {chosen}: choose from {', '.join(CONTESTS)}")
        run(chosen, CONTESTS[chosen])
