"""Does each enhancement earn its place in `best`? Matches of `best` against itself without it.

The subtree is kept in both games, so that keeping it is put to the test too.

python scripts/enhancements.py
"""

from uct.arena import tournament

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
        best = f"best:time={seconds}"
        print(f"\n| {game}, {games:,} games at {seconds} s | best's score | Elo |\n|---|---|---|")
        for change in changes.split():
            agents = [f"{best},reuse=true", f"{best},{change}"]
            if "reuse" not in change:
                agents[1] += ",reuse=true"
            ours = tournament(game, agents, games, seed=0).players[0]
            lead, low, high = (2 * (elo or 0) for elo in (ours.elo, ours.elo_low, ours.elo_high))
            figures = f"{ours.score:.1%} | {lead:+.0f} ({low:+.0f} to {high:+.0f})"
            print(f"| `{change}` | {figures} |", flush=True)
