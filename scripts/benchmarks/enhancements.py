"""What each enhancement adds to `best`: matches of `best` against itself without it.

The model is tested on its own, and the rest without it. There the subtree is kept in both games, so
that keeping it is put to the test too.
"""

from collections.abc import Iterator

from .learning import elo_lead
from .tables import Headings, Line

_CONTESTS = [  # game, seconds a move, games for each pairing, and what to turn off
    (
        "connect-four",
        0.005,
        600,
        "informed=false prune=false exact=0 solver=false,exact=0 transpositions=false reuse=false",
    ),
    ("go", 0.005, 120, "informed=false rave=0 priors=0 expand_after=1 solver=false reuse=false"),
]


def enhancements(seed: int) -> Iterator[Line]:
    for game, seconds, games, changes in _CONTESTS:
        best, plain = f"best:time={seconds}", f"best:time={seconds},model=none"
        yield Headings([f"{game}, {games:,} games at {seconds} s", "Elo lost"])
        yield "`model=none`", elo_lead(game, best, plain, games, seed)
        for change in changes.split():
            rival = f"{plain},{change}" + ("" if "reuse" in change else ",reuse=true")
            yield f"and `{change}`", elo_lead(game, f"{plain},reuse=true", rival, games, seed)
