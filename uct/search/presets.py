"""The settings behind `Search.best`. docs/benchmarks.md has the matches that chose them."""

import itertools
import random
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple, TypeAlias

from bandit_core import PUCT, UCB1, Exp3, Rule
from bandit_core.contextual.rule import ContextualRule
from bandit_core.support import checks, specs
from games import Game, PythonGame
from games.adapters import is_compiled, may_probe
from games.adapters.simultaneous import SimultaneousGame
from games.match import Match, RandomStep

from ..models import BoardModel, ObservationModel, find_model
from ..models.model import AUTO
from .options import Unsuited

Settings: TypeAlias = dict[str, object]
_ANY_GAME: Settings = {"policy": UCB1(c=1.0), "solver": True}
_PROBING_STEPS, _MOST_STATES_SEEN = 3000, 750
_MOST_PLAYERS = 32  # for the back-ups that keep every player's value on every edge
_BATCH = 8
_RESULTS = 3  # a win, a draw and a loss
_LONG_GAME, _MANY_MOVES = 12, 12  # steps of a random game, and different actions in all of them
# Exploring costs a maximum nothing, and keeps every value fresh.
_FEW_STATES = {"policy": UCB1(c=5.0), "bellman": True, "transpositions": True, "expand_after": 0}
_BOARD_GAME = {"policy": UCB1(c=0.15), "informed": True, "rave": 200}
_HIDDEN: Settings = {"policy": UCB1(c=0.7)}
_SAMPLED: Settings = {"policy": UCB1(c=0.3), "widening": 0.6}
_SAMPLED_PUZZLE: Settings = _SAMPLED | {"widening": 0.7, "best_return": True}
_CONNECT_FOUR: Settings = {"exact": 3, "transpositions": True, "reuse": True}
_GO: Settings = {"rave": 1000, "expand_after": 4}
_WITHOUT_MODEL: dict[str, Settings] = {
    "connect-four": _CONNECT_FOUR | {"policy": UCB1(c=0.6)},
    "go": _GO | {"policy": UCB1(c=0.0), "priors": 1},
}
_MODEL_LEAVES = {"policy": PUCT(c=1.0), "model_weight": 0.05, "model_value": 0.9, "expand_after": 0}
_WITH_MODEL: dict[str, Settings] = {
    "connect-four": _CONNECT_FOUR | _MODEL_LEAVES | {"exact": 20},
    "go": _GO | {"policy": PUCT(c=0.5), "model_weight": 0.2},
}
_BOARD_MODEL: Settings = {
    **{"policy": PUCT(c=0.5), "model_weight": 0.5, "model_value": 0.9},
    **{"expand_after": 0, "reuse": True},
}
_ANY_MODEL: Settings = {"policy": PUCT(c=1.0), "model_weight": 1}
_OBSERVING: Settings = {"policy": PUCT(c=1.5), "transpositions": True}
_OBSERVED_BOARD_GAME: Settings = {"policy": PUCT(c=0.7), "informed": True}  # RAVE weakens it


class _RandomPlay(NamedTuple):
    has_few_states: bool  # it keeps meeting the same ones
    totals: set[float]  # that the players have reached
    moves: set[Hashable]
    steps_a_game: float


def strongest_settings(
    game: Game, keywords: Settings, check: Callable[[Settings], object]
) -> Settings:
    """The `keywords` of `Search.best`, with each of its own settings that `check` then accepts."""
    given = {name: value for name, value in keywords.items() if name != "c"}
    if not (game.has_hidden_information or game.samples_actions or given.get("evaluator")):
        is_contextual = isinstance(given.get("policy"), ContextualRule)
        given["model"] = find_model(game, given.get("model", AUTO), strongest=not is_contextual)
    own = _own_settings(game, given, "c" in keywords)
    if given.get("entropy"):
        own["policy"] = UCB1()  # which E2W replaces
    if (c := keywords.get("c")) is not None:
        given["policy"] = _with_constant(given.get("policy", own["policy"]), c)
    while True:
        try:
            check(own | given)
        except Unsuited as error:
            if not (ours := [name for name in error.keywords if name in own and name not in given]):
                raise
            del own[ours[0]]
        else:
            return own | given


def _with_constant(rule: object, c: object) -> object:
    if not isinstance(rule, Rule):
        return rule  # for `Search` to refuse
    if "c" not in (settings := specs.settings_of(rule)):
        raise ValueError(f"c is a setting of the rule, and {type(rule).__name__} has none")
    return type(rule)(**settings | {"c": checks.number("c", c, 0)})


def _own_settings(game: Game, given: Settings, has_constant: bool) -> Settings:
    if game.samples_actions:
        return dict(_for_sampled_actions(game))
    if game.has_hidden_information:
        return dict(_for_hidden_information(game))
    if given.get("evaluator"):
        return {"policy": PUCT(), "batch": _BATCH, "solver": True, "reuse": not game.horizon}
    # Pruning a plain game costs steps too.
    settings, model = _ANY_GAME | {"prune": may_probe(game)}, given["model"]
    if isinstance(model, ObservationModel):
        settings |= _OBSERVING | {"reuse": game.players > 1 and not game.horizon}
        # Self-play gives both settings, and makes a search for each task, so it skips the probe.
        is_chosen = has_constant and "informed" in given
        if not is_chosen and _is_board_game(game, _play_at_random(game)):
            settings |= _OBSERVED_BOARD_GAME
        return settings
    settings["informed"] = game.has_informed_playout
    if isinstance(model, BoardModel):
        return settings | _BOARD_MODEL
    if game.shares_one_point:
        name = game.name if game.is_trusted else ""
        return settings | (
            _WITH_MODEL.get(name, _ANY_MODEL) if model else _WITHOUT_MODEL.get(name, {})
        )
    settings |= _for_any_game(game, bool(model))
    if game.players > _MOST_PLAYERS:
        settings |= {"solver": False, "bellman": False, "policy": UCB1()}
    return settings


def _for_sampled_actions(game: Game) -> Settings:
    """Under chance `best_return` gives means. It cannot watch a user's playout or `evaluate`."""
    return _SAMPLED_PUZZLE if game.players == 1 and game.plays_at_random else _SAMPLED


def _for_hidden_information(game: Game) -> Settings:
    if isinstance(game, SimultaneousGame):
        return {"policy": Exp3()}
    return {"policy": PUCT()} if game.has_action_weights else _HIDDEN


def _for_any_game(game: Game, has_model: bool) -> Settings:
    play = _play_at_random(game)
    # Bellman's maximum needs the same states again and again, or it picks out the lucky playouts.
    if play.has_few_states:
        can_end = game.discount == 1 or game.players > 1  # or else proofs would only cost time
        return {"solver": can_end} | _FEW_STATES
    # A kept tree has not looked as far ahead as a new one would.
    settings: Settings = {"reuse": game.players > 1 and not game.horizon, "transpositions": True}
    if len(play.totals) > _RESULTS:  # a rare large prize takes the textbook's exploring to find
        settings["policy"] = UCB1()
    if _is_board_game(game, play):
        settings |= _BOARD_GAME
    if game.has_action_weights:
        settings["policy"] = PUCT()
    return settings | _ANY_MODEL if has_model else settings


def _is_board_game(game: Game, play: _RandomPlay) -> bool:
    is_long = play.steps_a_game >= _LONG_GAME and len(play.moves) >= _MANY_MOVES
    return is_long and game.players > 1 and not game.has_own_playout


def _play_at_random(game: Game) -> _RandomPlay:
    if not may_probe(game):
        return _summary(iter(()))
    if isinstance(game, PythonGame) and is_compiled(game):
        from games.adapters.translated.random_play import from_random_play  # it is large

        return from_random_play(game, _PROBING_STEPS, _summary)
    return _summary(_random_steps(game))


def _random_steps(game: Game) -> Iterator[RandomStep]:
    chooser, match, games = random.Random(0), Match(game, 0, _PROBING_STEPS), 1
    for steps in itertools.count():
        if not match.goes_on():
            match, games = Match(game, steps, _PROBING_STEPS), games + 1
        if not (actions := game.actions(match.state)):
            return
        key = game.key(game.copy(match.state, 0))
        match.advance(chooser.choice(actions))
        yield RandomStep(games, key, match.moves[-1], match.totals)


def _summary(played: Iterator[RandomStep]) -> _RandomPlay:
    seen, totals, moves, games, steps = set[Hashable](), set[float](), set[Hashable](), 1, 0
    for step in itertools.islice(played, _PROBING_STEPS):
        seen.add(step.key)
        totals.update(step.totals)
        moves.add(step.move)
        games, steps = step.games, steps + 1
        if len(seen) > _MOST_STATES_SEEN:
            break
    return _RandomPlay(steps == _PROBING_STEPS, totals, moves, steps / games)
