"""Matches of the rules that use a model, and whether a rule's uncertainty helps.

python scripts/model_policies.py

The tables are those of docs/tree-policies.md.
"""

from benchmarks.learning import TUNED, elo_lead

RULES = ["neural-linear", "puct", "linrel", "linucb", "lints", "kernel-linrel:points=32"]
CONTESTS = [  # game, the two budgets, and games for each match
    ("connect-four", "sims=500", "time=0.001", 200),
    ("go", "sims=200", "time=0.002", 30),
]
DOUBTLESS = [
    "neural-linear:uncertainty=false,sims=500",
    "neural-linear:c=0,uncertainty=false,sims=500",
]


def with_budget(spec: str, budget: str) -> str:
    return f"{spec}{',' if ':' in spec else ':'}{budget}"


if __name__ == "__main__":
    for game, *budgets, games in CONTESTS:
        print(f"\n| {game} | {' | '.join(budgets)} |\n|---|---|---|")
        for rule in RULES:
            pairs = [(with_budget(rule, b), with_budget(TUNED[game], b)) for b in budgets]
            cells = [str(elo_lead(game, *pair, games, seed=2)) for pair in pairs]
            print(f"| `{rule}` | {' | '.join(cells)} |", flush=True)
    for rival in DOUBTLESS:
        lead = elo_lead("connect-four", "neural-linear:sims=500", rival, 1000, seed=2)
        print(f"`neural-linear:sims=500` leads `{rival}` by {lead}", flush=True)
