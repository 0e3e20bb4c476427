"""The keywords of `Search`, checked against each other and against what the game is like."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self, TypeAlias

from bandit_core import UCB1, Rule
from bandit_core.contextual.rule import ContextualRule
from bandit_core.support import checks
from games import Game

from ..evaluators.batch import EvaluatorFunction
from ..evaluators.loading import find_evaluator
from ..models import BoardModel, GameModel, Model, ObservationModel, find_model
from ..models.model import AUTO
from ..models.observation import LEAF_SHARE

MOST_THREADS = 256
_Check: TypeAlias = Callable[[str, object], object]


class Options(NamedTuple):
    """`Search` describes them, and has their defaults."""

    memory_mb: float
    solver: bool
    exact: float
    transpositions: bool
    rave: float
    priors: float
    first_play: float | None
    informed: bool
    prune: bool
    expand_after: int
    reuse: bool
    reclaim: bool
    threads: int
    model: Model | None
    model_weight: float
    model_value: float
    uncertainty: bool
    learn: bool
    bellman: bool
    best_return: bool
    power: float
    entropy: float
    e2w: float
    horizon: int | None
    widening: float
    evaluator: EvaluatorFunction | None
    batch: int
    noise: float
    temperature: float
    root: str

    @classmethod
    def of(
        cls, game: Game, rule: Rule, keywords: Mapping[str, object], defaults: Mapping[str, object]
    ) -> Self:
        """Checked, with the model found, and the defaults that depend on the rule filled in."""
        given = {
            name: _CHECKS.get(name, checks.flag)(name, keywords[name])
            for name, default in defaults.items()
            if keywords[name] is not default
        }
        # Equal options then have equal types, by which they may share a kernel.
        given = {name: given[name] for name in given if given[name] != defaults[name]}
        _check_suits(game, given)
        is_contextual, wanted = isinstance(rule, ContextualRule), given.get("model", AUTO)
        if "evaluator" in given:
            if is_contextual:
                raise ValueError("a contextual rule needs a model, not an evaluator: use PUCT()")
            wanted = None
            given.setdefault("first_play", 0.5)
        elif given.get("root") == "gumbel":  # with no network there is no prior to draw from
            given["root"] = "halving"
        if given.get("entropy") and rule != UCB1():
            raise ValueError("entropy chooses edges by E2W, so it takes no other rule")
        if given.get("noise") and not rule.takes_prior:
            raise ValueError("noise is added to the priors, so it needs a rule such as PUCT()")
        needs_model = (
            wanted != AUTO or is_contextual or rule.takes_prior or given.get("model_value")
        )
        if game.has_hidden_information or game.samples_actions:
            if is_contextual:
                raise ValueError(f"a contextual rule is not for {_kind_of(game)}")
            needs_model = False
        model = find_model(game, wanted) if needs_model else None
        if given.get("model_value") and not model:
            raise ValueError("model_value needs a model: see uct train")
        if given.get("model_value") and isinstance(model, GameModel) and not game.shares_one_point:
            raise ValueError("model_value needs a compiled Duel, or a model of what observe gives")
        if isinstance(model, ObservationModel | BoardModel):
            if is_contextual:
                raise ValueError("a contextual rule needs a model of features: use best or puct")
            given.setdefault("model_value", LEAF_SHARE)
        given.setdefault("model_value", 0.0)
        if given.get("learn") and not is_contextual:
            raise ValueError("learn needs a contextual rule, such as neural-linear")
        given.setdefault("learn", is_contextual and not model)
        if rule.takes_prior and game.has_action_weights and "evaluator" not in given:
            given.setdefault("priors", 1.0)
        given.setdefault("first_play", 0.5 if rule.takes_prior else None)
        given["model"] = model or (GameModel.blank(game) if is_contextual else None)
        return cls._make(map({**defaults, **given}.get, cls._fields))

    @property
    def has_priors(self) -> bool:
        return bool(self.rave or self.priors or self.model) or self.first_play is not None

    @property
    def values_nodes(self) -> bool:
        """Whether an edge is worth what its nodes are now, and not the mean of its returns."""
        return self.bellman or self.power != 1 or self.entropy > 0

    @property
    def ranks_by_visits(self) -> bool:
        return not (self.bellman or self.best_return or self.entropy)

    @property
    def keeps_nodes(self) -> bool:
        return self.reuse or self.reclaim


def _check_suits(game: Game, given: Mapping[str, object]) -> None:
    if not given:
        return
    for name in () if game.shares_one_point else ("exact", "reclaim"):
        if name in given:
            raise ValueError(f"{name} needs a compiled Duel: two players, and no chance")
    if "priors" in given and not (game.shares_one_point or game.has_action_weights):
        raise ValueError("priors needs a game that has priors(state, actions)")
    unsuitable = (
        _NOT_IF_HIDDEN * game.has_hidden_information + _NOT_IF_SAMPLED * game.samples_actions
    )
    for name in unsuitable:
        if given.get(name) and str(given[name]).lower() != "none":
            raise ValueError(f"{name} is not for {_kind_of(game)}")
    if "best_return" in given and game.players > 1:
        raise ValueError("best_return needs a game for one player")
    if "widening" in given and not game.samples_actions:
        raise ValueError("widening needs a game that has sample_action(state, rng)")
    for name, others in EXCLUDES.items():
        if name in given and (other := next(filter(given.__contains__, others), None)):
            raise ValueError(f"{name} cannot be given together with {other}")
    for name in ("power", "entropy", "root") if game.shares_one_point else ():
        if name in given and "threads" in given:
            raise ValueError(f"{name} needs threads=1 in a Duel, where threads share one tree")
    if "batch" in given and "evaluator" not in given:
        raise ValueError("batch needs an evaluator")
    if "evaluator" in given and given.get("root") == "halving":
        raise ValueError("with an evaluator, sequential halving is root=gumbel")
    if "e2w" in given and "entropy" not in given:
        raise ValueError("e2w needs entropy, such as entropy=0.05")
    if "exact" in given and "solver" not in given:
        raise ValueError("exact needs solver=true")
    for name in ("bellman", "horizon") if game.pays_only_at_end else ():
        if name in given:
            raise ValueError(f"{name} is not for a Duel, which pays only at its end")


def _kind_of(game: Game) -> str:
    if game.samples_actions:
        return "a game whose actions cannot be listed"
    return "a game with hidden information or simultaneous moves"


def _within(check: Callable[[str, object, int, int], object], low: int, high: int) -> _Check:
    return lambda name, value: check(name, value, low, high)


def _entropy(name: str, value: object) -> float:
    tau = _weight(0.05)(name, value)
    return checks.number(name, tau, 1e-9, 1e9) if tau else 0.0


def _weight(when_true: float) -> _Check:
    return lambda name, value: checks.number(name, when_true if value is True else value, 0, 1e9)


# These need all of a node's actions from the start, or a node for each state.
_NOT_IF_SAMPLED = (
    *("solver", "prune", "transpositions", "reuse", "rave", "root", "noise"),
    *("evaluator", "model", "model_value", "entropy"),
)
_NOT_IF_HIDDEN = (*_NOT_IF_SAMPLED, "bellman", "best_return", "power")
EXCLUDES = {
    "evaluator": ("model", "model_value", "rave", "priors", "informed", "bellman", "threads"),
    "root": ("solver", "reuse", "noise", "temperature"),
    "best_return": ("solver", "bellman", "power", "entropy", "evaluator", "rave", "reuse"),
    "power": ("solver", "bellman", "evaluator", "entropy"),
    "entropy": ("solver", "bellman", "evaluator"),
}
_CHECKS: dict[str, _Check] = {  # the other keywords are true or false
    "memory_mb": lambda name, value: checks.number(name, value, 0.01, 500_000),
    "exact": _weight(3),
    "rave": _weight(2000),
    "priors": _weight(1),
    "first_play": _within(checks.number, 0, 1),
    "expand_after": _within(checks.whole, 0, 2**31),
    "threads": _within(checks.whole, 1, MOST_THREADS),
    "model": lambda name, value: value,
    "model_weight": _within(checks.number, 0, 10**6),
    "model_value": _within(checks.number, 0, 1),
    "power": _within(checks.number, 1, 10**6),
    "entropy": _entropy,
    "e2w": _within(checks.number, 0, 100),
    "horizon": _within(checks.whole, 1, 10**9),
    "widening": _within(checks.number, 0, 1),
    "evaluator": lambda name, value: find_evaluator(value),
    "batch": _within(checks.whole, 1, 4096),
    "noise": _within(checks.number, 0, 1),
    "temperature": _within(checks.number, 0, 100),
    "root": lambda name, value: checks.one_of(name, value, ("policy", "halving", "gumbel")),
}
