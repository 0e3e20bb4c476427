"""The enhancements as users name them, and as the compiled search calls them."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bandit_core import Rule, checks
from bandit_core.compiled import Compilable
from bandit_core.contextual.rule import ContextualRule
from bandit_core.rule import Lens
from games import Duel, Game

from ..models import GameModel, find_model
from ..models.heads import OwnHead, RuleHead
from ..models.model import AUTO
from .advice import Advice, JudgedLeaves, NoAdvice, PlayedLeaves
from .bellman import Bellman
from .chance import Certain, Chance
from .guidance import GamesPriors, NoPriors, NoRave, PlainLens, PriorLens, Rave, RaveLens
from .knowledge import AllActions, InformedPlayouts, RandomPlayouts, SensibleActions
from .sharing import Alone, Shared
from .solver import NoSolver, Solver
from .transpositions import NoTranspositions, Transpositions

MOST_THREADS = 256
_FOR_DUELS = ("solver", "rave", "priors", "reuse", "reclaim", "threads", "model_value")


@dataclass(frozen=True, eq=False)
class Plan(Compilable):
    """One thread's enhancements."""

    expand_after: int
    reclaims: bool
    chance: Any
    actions: Any
    playouts: Any
    leaves: Any
    lens: Any
    advice: Any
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
    model: Any = AUTO
    model_weight: float = 4.0
    model_value: float = 0.0
    uncertainty: bool = True
    learn: bool | None = None
    bellman: bool = False
    horizon: int | None = None

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("solver", "transpositions", "informed", "prune", "reuse", "reclaim"):
            fields[name] = checks.flag(name, fields[name])
        for name in ("uncertainty", "bellman"):
            fields[name] = checks.flag(name, fields[name])
        if self.horizon is not None:
            fields["horizon"] = checks.whole("horizon", self.horizon, 1, 10**9)
        fields["learn"] = None if self.learn is None else checks.flag("learn", self.learn)
        fields["model_weight"] = checks.number("model_weight", self.model_weight, 0, 1e6)
        fields["model_value"] = checks.number("model_value", self.model_value, 0, 1)
        for name, when_true in {"exact": 3, "rave": 2000, "priors": 1}.items():
            value = when_true if fields[name] is True else fields[name]
            fields[name] = checks.number(name, value, 0, 1e9)
        if self.first_play is not None:
            fields["first_play"] = checks.number("first_play", self.first_play, 0, 1)
        fields["expand_after"] = checks.whole("expand_after", self.expand_after, 0, 2**31)
        fields["threads"] = checks.whole("threads", self.threads, 1, MOST_THREADS)
        if self.exact and not self.solver:
            raise ValueError("exact needs solver=true")

    def settled(self, game: Game, rule: Rule) -> Self:
        """With the model found, and the defaults that depend on the rule filled in."""
        self._check_suits(game)
        is_contextual = isinstance(rule, ContextualRule)
        if self.model == AUTO and not (is_contextual or rule.takes_prior or self.model_value):
            model = None
        else:
            model = find_model(game, self.model)
        if self.model_value and not model:
            raise ValueError("model_value needs a model: see uct train")
        if self.learn and not is_contextual:
            raise ValueError("learn needs a contextual rule, such as neural-linear")
        learn = is_contextual and (model is None if self.learn is None else self.learn)
        first_play = 0.5 if self.first_play is None and rule.takes_prior else self.first_play
        model = model or (GameModel.blank(game) if is_contextual else None)
        return replace(self, model=model, learn=learn, first_play=first_play)

    def _check_suits(self, game: Game) -> None:
        for name in () if game.is_duel else _FOR_DUELS:
            if getattr(self, name) != getattr(Enhancements, name):
                raise ValueError(f"{name} needs a compiled Duel: two players, and no chance")
        if self.bellman and game.players != 1:
            raise ValueError("bellman needs a game of one player")
        if self.horizon and game.is_duel:
            raise ValueError("horizon is not for a Duel, which pays only at its end")

    @property
    def is_guided(self) -> bool:
        return bool(self.rave or self.priors or self.model) or self.first_play is not None

    @property
    def keeps_nodes(self) -> bool:
        return self.reuse or self.reclaim

    def block_fields(self, game: Game) -> tuple[Any, ...]:
        wanted: list[tuple[Any, Any]] = [
            (self.is_guided, RaveLens.fields if self.rave else PriorLens.fields),
            (self.model, Advice.fields),
            (not game.is_duel, Bellman.fields if self.bellman else Chance.fields),
            (self.solver, Solver.fields),
            (self.transpositions, Transpositions.fields),
            (self.threads > 1, Shared.fields),
            (self.keeps_nodes, (("origin", "u4"),)),
        ]
        return tuple(field for is_on, fields in wanted if is_on for field in fields)

    def chance(self, game: Game, memory_bytes: int) -> Certain | Chance:
        if game.is_duel:
            return Certain()
        horizon = self.horizon or game.look_ahead()
        if not self.bellman:
            return Chance.new(game, horizon, memory_bytes)
        is_timeless = game.discount < 1 and not (self.horizon or game.horizon)
        return Bellman.new(game, horizon, memory_bytes, is_timeless and self.transpositions)

    def plans(self, game: Game, rule: Rule, chance: Any, table_bytes: int) -> list[Plan]:
        """A plan for each thread. Each table that they share takes at most `table_bytes`."""
        if self is _TEXTBOOK and game.is_duel:
            return _TEXTBOOK_PLANS
        entries = 1 << (table_bytes // 8).bit_length() - 1
        bounds = np.zeros(entries if self.exact else 1, np.int64) if self.solver else None
        nodes: Transpositions | NoTranspositions = NoTranspositions()
        if self.transpositions:
            nodes = Transpositions.new(entries // 4, self.bellman and chance.is_timeless)
        can_prune = type(game).sensible_actions is not Game.sensible_actions
        stop = np.zeros(1, np.int64)
        return [
            Plan(
                self.expand_after,
                self.reclaim,
                chance,
                SensibleActions() if self.prune and can_prune else AllActions(),
                InformedPlayouts() if self.informed else RandomPlayouts(),
                JudgedLeaves(self.model_value) if self.model_value else PlayedLeaves(),
                self._lens(game, advice),
                advice,
                Rave.new(game) if self.rave else NoRave(),
                NoSolver() if bounds is None else Solver.new(self.exact, bounds),
                nodes,
                Shared.new(stop) if self.threads > 1 else Alone(),
            )
            for advice in (self._advice(game, rule) for _ in range(self.threads))
        ]

    def _advice(self, game: Game, rule: Rule) -> Advice | NoAdvice:
        if not self.model:
            return NoAdvice()
        network = self.model.neural
        head: OwnHead | RuleHead = OwnHead()
        if isinstance(rule, ContextualRule):
            network = network if rule.is_neural else self.model.linear
            head = RuleHead.new(rule, network, self.uncertainty)
        return Advice.new(game, network, head, self.model_weight, bool(self.learn))

    def _lens(self, game: Game, advice: Advice | NoAdvice) -> Lens:
        if not self.is_guided:
            return PlainLens()
        results = np.zeros((game.max_actions, 2))
        priors = GamesPriors(self.priors, results) if self.priors else NoPriors()
        parts = priors, advice, float(self.first_play is not None), self.first_play or 0.0
        return RaveLens(*parts, 1 / self.rave) if self.rave else PriorLens(*parts)


_TEXTBOOK = Enhancements(model=None, learn=False)
_TEXTBOOK_PLANS = replace(_TEXTBOOK).plans(Duel(), Rule(), Certain(), 8)  # they hold nothing


def enhancements_of(game: Game, rule: Rule, keywords: dict[str, Any]) -> Enhancements:
    """Checking them takes as long as 200 simulations, so a plain search is spared it."""
    if keywords or rule.takes_prior or isinstance(rule, ContextualRule):
        return Enhancements(**keywords).settled(game, rule)
    return _TEXTBOOK


KEYWORDS = tuple(field.name for field in dataclasses.fields(Enhancements))
