"""The enhancements as users name them, and as the compiled search calls them."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_core import checks
from bandit_core.compiled import Compilable
from games import Game

from .guidance import GuidedLens, NoRave, PlainLens, Rave
from .knowledge import AllActions, InformedPlayouts, RandomPlayouts, SensibleActions
from .sharing import Alone, Shared
from .solver import NoSolver, Solver
from .transpositions import NoTranspositions, Transpositions

MOST_THREADS = 256


@dataclass(frozen=True, eq=False)
class Plan(Compilable):
    """One thread's enhancements."""

    expand_after: int
    reclaims: bool
    actions: Any
    playouts: Any
    lens: Any
    rave: Any
    solver: Any
    transpositions: Any
    sharing: Any


@dataclass(frozen=True)
class Enhancements:
    """The keywords of `Search`; docs/search.md describes them. The defaults are textbook UCT."""

    solver: bool = False
    exact: float = 0.0
    transpositions: bool = False
    rave: float = 0.0
    priors: float = 0.0
    first_play: float | None = None
    informed: bool = False
    prune: bool = False
    expand_after: int = 1
    reuse: bool = False
    reclaim: bool = False
    threads: int = 1

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("solver", "transpositions", "informed", "prune", "reuse", "reclaim"):
            fields[name] = checks.flag(name, fields[name])
        for name, when_true in {"exact": 3, "rave": 2000, "priors": 1}.items():
            value = when_true if fields[name] is True else fields[name]
            fields[name] = checks.number(name, value, 0, 1e9)
        if self.first_play is not None:
            fields["first_play"] = checks.number("first_play", self.first_play, 0, 1)
        fields["expand_after"] = checks.whole("expand_after", self.expand_after, 1, 10**9)
        fields["threads"] = checks.whole("threads", self.threads, 1, MOST_THREADS)
        if self.exact and not self.solver:
            raise ValueError("exact needs solver=true")

    @property
    def is_guided(self) -> bool:
        return bool(self.rave or self.priors) or self.first_play is not None

    @property
    def keeps_nodes(self) -> bool:
        return self.reuse or self.reclaim

    @functools.cached_property
    def block_fields(self) -> tuple[Any, ...]:
        wanted: list[tuple[Any, Any]] = [
            (self.is_guided, GuidedLens.fields),
            (self.solver, Solver.fields),
            (self.transpositions, Transpositions.fields),
            (self.threads > 1, Shared.fields),
            (self.keeps_nodes, (("origin", "u4"),)),
        ]
        return tuple(field for is_on, fields in wanted if is_on for field in fields)

    def plans(self, game: Game, table_bytes: int) -> list[Plan]:
        """A plan for each thread. Each table that they share takes at most `table_bytes`."""
        if self.solver and (game.players != 2 or game.has_step_rewards or game.discount != 1):
            raise ValueError("the solver needs a game of two players that pays only at its end")
        entries = 1 << (table_bytes // 8).bit_length() - 1
        bounds = np.zeros(entries if self.exact else 1, np.int64) if self.solver else None
        nodes = Transpositions.new(entries // 4) if self.transpositions else NoTranspositions()
        stop = np.zeros(1, np.int64)
        return [
            Plan(
                self.expand_after,
                self.reclaim,
                SensibleActions() if self.prune else AllActions(),
                InformedPlayouts() if self.informed else RandomPlayouts(),
                GuidedLens.new(game, self.priors, self.first_play, self.rave)
                if self.is_guided
                else PlainLens(),
                Rave.new(game) if self.rave else NoRave(),
                NoSolver() if bounds is None else Solver.new(self.exact, bounds),
                nodes,
                Shared.new(stop) if self.threads > 1 else Alone(),
            )
            for _ in range(self.threads)
        ]


KEYWORDS = tuple(field.name for field in dataclasses.fields(Enhancements))
