"""Does each enhancement earn its place in `best`? Matches of `best` against itself without it.

The model is tested on its own, and the rest without it. There the subtree is kept in both games, so
that keeping it is put to the test too.

python scripts/enhancements.py
"""

from benchmarks.learning import elo_lead

CONTESTS = [  # game, seconds a move, games for each pairing, and what to turn off
    (
        "connect-four",
        0.005,
        600,
        "informed=false prune=false exact=0 solver=false,exact=0 transpositions=false reuse=false",
    ),
    ("go", 0.005, 120, "informed=false rave=0 priors=0 expand_after=1 solver=false reuse=false"),
]

if __name__ == "__main__":
    for game, seconds, games, changes in CONTESTS:
        best, plain = f"best:time={seconds}", f"best:time={seconds},model=none"
        print(f"\n| {game}, {games:,} games at {seconds} s | Elo lost |\n|---|---|")
        print(f"| `model=none` | {elo_lead(game, best, plain, games, 0)[1]} |", flush=True)
        for change in changes.split():
            rival = f"{plain},{change}" + ("" if "reuse" in change else ",reuse=true")
            lead = elo_lead(game, f"{plain},reuse=true", rival, games, 0)[1]
            print(f"| and `{change}` | {lead} |", flush=True)
