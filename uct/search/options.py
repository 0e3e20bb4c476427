"""The keywords of `Search`, checked against each other and against what the game is like."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Self, TypeAlias

from bandit_core import UCB1, Rule
from bandit_core.contextual.rule import ContextualRule
from bandit_core.support import checks
from games import Duel, Game, PythonGame

from ..evaluators.batch import EvaluatorFunction
from ..evaluators.loading import find_evaluator
from ..models import BoardModel, GameModel, Model, ObservationModel, find_model
from ..models.model import AUTO
from ..models.observation import LEAF_SHARE

MOST_THREADS = 256
_Check: TypeAlias = Callable[[str, object], object]


class Unsuited(ValueError):
    """A keyword that would do nothing, or two that cannot be combined."""

    def __init__(self, message: str, *keywords: str) -> None:
        super().__init__(message)
        self.keywords = keywords or (message.split()[0],)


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
        for fault in _faults_with_game(game, given):
            raise fault
        is_contextual, wanted = isinstance(rule, ContextualRule), given.get("model", AUTO)
        has_few_settings = game.has_hidden_information or game.samples_actions
        if is_contextual and has_few_settings:
            raise ValueError(f"a contextual rule is not for {_kind_of(game)}")
        is_wanted = wanted != AUTO or is_contextual or rule.takes_prior or given.get("model_value")
        has_model = is_wanted and not (has_few_settings or "evaluator" in given)
        model = find_model(game, wanted) if has_model else None
        if isinstance(model, ObservationModel | BoardModel):
            given.setdefault("model_value", LEAF_SHARE)
        given.setdefault("model_value", 0.0)
        given.setdefault("learn", is_contextual and not model)
        for fault in _faults_with_rule(game, rule, model, given):
            raise fault
        uses_weights = rule.takes_prior and game.has_action_weights
        given.setdefault("priors", float(uses_weights and not (model or "evaluator" in given)))
        given.setdefault("first_play", 0.5 if rule.takes_prior or "evaluator" in given else None)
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


def _faults_with_game(game: Game, given: Mapping[str, object]) -> Iterator[ValueError]:
    on = {name for name, value in given.items() if _is_on(name, value)}
    if not on:
        return
    unsuitable = (
        _NOT_IF_HIDDEN * game.has_hidden_information + _NOT_IF_SAMPLED * game.samples_actions
    )
    for name in filter(on.__contains__, unsuitable):
        yield Unsuited(f"{name} is not for {_kind_of(game)}")
    if "bellman" in on and game.has_hidden_information and game.players > 1:
        yield Unsuited(f"bellman is not for {_kind_of(game)}, unless it has one player")
    for name in sorted(on & _NEEDS.keys()):
        if not _NEEDS[name][0](game):
            yield Unsuited(f"{name} needs {_NEEDS[name][1]}")
    for name, others in _EXCLUDES.items():
        for other in filter(on.__contains__, others if name in on else ()):
            yield Unsuited(f"{name} cannot be given together with {other}", name, other)
    if {"best_return", "informed"} <= on and game.has_informed_playout:
        message = "best_return would not see chance in this game's informed playouts"
        yield Unsuited(message, "informed", "best_return")
    for name in ("power", "entropy", "root") if game.shares_one_point else ():
        if name in on and "threads" in on:
            yield Unsuited(f"{name} needs threads=1 in a Duel, where threads share one tree")
    for name, (other, words) in _GOES_WITH.items():
        if name in on and other not in on:
            yield Unsuited(f"{name} needs {words}")
    if given.get("root") == ("halving" if "evaluator" in on else "gumbel"):
        yield ValueError(
            "sequential halving is root=gumbel with an evaluator, and root=halving without one"
        )


def _faults_with_rule(
    game: Game, rule: Rule, model: Model | None, given: Mapping[str, object]
) -> Iterator[ValueError]:
    is_contextual, has_evaluator = isinstance(rule, ContextualRule), "evaluator" in given
    rates_edges = is_contextual or isinstance(model, GameModel | BoardModel)
    if is_contextual and has_evaluator:
        yield ValueError("a contextual rule needs a model, not an evaluator: use PUCT()")
    if is_contextual and isinstance(model, ObservationModel | BoardModel):
        yield ValueError("a contextual rule needs a model of features: use best or puct")
    if "entropy" in given and rule != UCB1():
        yield ValueError("entropy chooses edges by E2W, so it takes no other rule")
    if "noise" in given and not rule.takes_prior:
        yield Unsuited("noise is added to the priors, so it needs a rule such as PUCT()")
    if given["learn"] and not is_contextual:
        yield Unsuited("learn needs a contextual rule, such as neural-linear")
    if "uncertainty" in given and not is_contextual:
        yield Unsuited("uncertainty needs a contextual rule, such as neural-linear")
    if given["model_value"] and not model:
        yield Unsuited("model_value needs a model: see uct train")
    if given["model_value"] and isinstance(model, GameModel) and not game.shares_one_point:
        yield Unsuited("model_value needs a compiled Duel, or a model of what observe gives")
    if isinstance(model, ObservationModel) and not (given["model_value"] or rule.takes_prior):
        yield Unsuited("model_value=0 leaves only this model's priors: use PUCT()", "model_value")
    if "model_weight" in given and not rates_edges:
        yield Unsuited(
            "model_weight needs a model that values moves; one trained from observe values "
            "positions, and model_value is its weight"
            if model
            else "model_weight needs a model: see uct train"
        )
    if "informed" in given and given["model_value"] == 1:
        yield Unsuited("informed needs playouts, and model_value=1 has none")
    weights = given.get("priors") if game.has_action_weights else 0
    if weights and rule.takes_prior and (model or weights != 1):
        source = "the model's, and not the game's" if model else "the game's as they are, or 0"
        yield Unsuited(f"priors under {type(rule).__name__} are {source}")
    starts_every_edge = (
        (rates_edges and given.get("model_weight") != 0)
        or (weights and not rule.takes_prior)
        or (has_evaluator and (game.shares_one_point or not rule.takes_prior))
    )
    if "first_play" in given and starts_every_edge:
        source = "evaluator" if has_evaluator else "model" if rates_edges else "game's priors"
        message = f"first_play is for an edge with no value, and the {source} gives each edge one"
        yield Unsuited(message, "first_play", "model_weight", "priors")


def _is_on(name: str, value: object) -> bool:
    """A keyword whose default depends on the others may be given only to switch it off."""
    if name in ("model", "model_value", "priors", "learn"):
        return bool(value) and str(value).lower() != "none"
    return True


def _defines(game: Game, method: str) -> bool:
    return getattr(type(game), method, None) not in (getattr(Duel, method), None)


def has_evaluate(game: Game) -> bool:
    return isinstance(game, PythonGame) and hasattr(game.rules, "evaluate")


def _can_prune(game: Game) -> bool:
    if isinstance(game, PythonGame):
        return game.return_range[1] < math.inf
    return _defines(game, "sensible_actions")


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
_NEED_NODES = (
    *("solver", "prune", "transpositions", "reuse", "rave", "root", "noise"),
    *("evaluator", "model", "model_value", "entropy"),
)
_NOT_IF_SAMPLED = (*_NEED_NODES, "informed")
_NOT_IF_HIDDEN = (*_NEED_NODES, "best_return", "power")
_NOT_A_DUEL = (
    (lambda game: not game.pays_only_at_end),
    "a game that is not a Duel, which pays only at its end",
)
_NEEDS: dict[str, tuple[Callable[[Game], bool], str]] = {
    "exact": (lambda game: _defines(game, "solve"), "a compiled Duel that has solve"),
    "reclaim": (lambda game: game.shares_one_point, "a compiled Duel: two players, and no chance"),
    "priors": (
        lambda game: game.has_action_weights or _defines(game, "priors"),
        "a game that has priors(state, actions)",
    ),
    "prune": (_can_prune, "a game that has a return_range, or if it is compiled, sensible_actions"),
    "informed": (
        lambda game: game.has_informed_playout or game.plays_at_random,
        "random playouts to replace: this game's own playout or evaluate is always used",
    ),
    "best_return": (
        lambda game: game.players == 1 and (game.plays_at_random or has_evaluate(game)),
        "a game for one player, with no playout of its own, in which chance would go unseen",
    ),
    "widening": (lambda game: game.samples_actions, "a game that has sample_action(state, rng)"),
    "bellman": _NOT_A_DUEL,
    "horizon": _NOT_A_DUEL,
}
_GOES_WITH = {
    "batch": ("evaluator", "an evaluator"),
    "e2w": ("entropy", "entropy, such as entropy=0.05"),
    "exact": ("solver", "solver=true"),
}
_EXCLUDES = {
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
