"""Play a game at random, and name what breaks its contract."""

import contextlib
import dataclasses
import functools
import random
from collections.abc import Callable, Hashable
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np

from bandit_core.support import checks
from bandit_core.support.checks import shown

from .adapters.contract import check_hashable, checked_player, checked_rewards, checked_step
from .adapters.hidden_chance import has_own_chance
from .adapters.kinds import as_game
from .adapters.marking import is_compiled
from .adapters.members import takes
from .adapters.mutation import future_of
from .adapters.plain import PythonGame
from .adapters.random_start import random_start_note
from .adapters.sampled import SampledGame
from .check_hidden import NO_GENERATOR, Broken, HiddenChecker
from .contents import contents_of, is_scalar
from .duel import Duel
from .for_search import look_ahead
from .game import MOST_ACTIONS, MOST_PLAYERS, AnyAction, AnyRules, AnyState, Game, Rewards
from .time_limit import ends_within

_LONGEST_GAME = 10_000
_MOST_KEYS = 100_000
_BRIEF_GAMES, _BRIEF_STEPS, _BRIEF_SECONDS = 5, 200, 0.6
_Step = tuple[AnyState, Rewards]
_Checked = TypeVar("_Checked")


class Fault(NamedTuple):
    """A breach of the contract: its kind, what happened, and the moves that show it."""

    kind: str
    detail: str
    moves: list[str]  # from the start, up to the one that shows it


class Report(NamedTuple):
    """How many games and steps were checked, and the first fault, if there was one."""

    games: int
    steps: int
    fault: Fault | None
    note: str | None = None  # on what may be meant, but may not


def check(game: object, games: int = 100, seed: int | None = None, seconds: float = 10.0) -> Report:
    """Play up to `games` games, starting none after `seconds`, and stop at the first fault."""
    game, seconds = as_game(game), checks.positive("seconds", seconds)
    with _as_searched(game) as searched:
        report = _check(searched, games, seed, perf_counter() + seconds)
    return report._replace(note=random_start_note(game))


def _as_searched(game: Game) -> contextlib.AbstractContextManager[Game]:
    """A game under `compiled` takes all of its chance from the search, whatever it draws from."""
    if not (isinstance(game, PythonGame) and is_compiled(game)):
        return contextlib.nullcontext(game)
    # Here, as the translator is large.
    from .adapters.translated.first_check import translated
    from .adapters.translated.stand_ins import Rehearsal

    return Rehearsal(game, translated(game))


def _check(game: Game, games: int, seed: int | None, deadline: float) -> Report:
    checker = _Checker(game, seed)
    if isinstance(game, PythonGame) and game.has_hidden_information:
        checker.hidden = HiddenChecker(game, checker.random)
    length = look_ahead(game) if game.horizon or game.discount < 1 else _LONGEST_GAME
    played, fault = 0, None
    while played < checks.whole("games", games, 1):
        played += 1
        fault = checker.play(
            min(length, _LONGEST_GAME), must_end=game.discount == 1 and not game.horizon
        )
        if fault or perf_counter() > deadline:
            break
    if checker.hidden and not fault and (detail := checker.hidden.never_resamples()):
        fault = Fault("leak", detail, [])
    return Report(played, checker.steps, fault)


def check_briefly(game: Game) -> None:
    """Refuse a game that breaks its contract within a few hundred moves, as time allows."""
    checker = _Checker(game, 0)

    def play() -> None:
        for _ in range(_BRIEF_GAMES):
            if fault := checker.play(_BRIEF_STEPS - checker.steps, must_end=False):
                raise ValueError(f"{game.name} breaks the contract ({fault.kind}): {fault.detail}")

    ends_within(_BRIEF_SECONDS, play)


def check_settings(game: Game) -> None:
    """Refuse a game whose class attributes or fields the search could not rely on."""
    checks.whole("players", game.players, *((2, 2) if game.shares_one_point else (1, MOST_PLAYERS)))
    checks.whole("max_actions", getattr(game, "max_actions", None), 1, MOST_ACTIONS)
    checks.number("discount", game.discount, float(game.pays_only_at_end), 1)
    for fact in ("has_chance", "pays_only_at_end", "shares_one_point"):
        if getattr(game, fact) != getattr(Duel if game.is_duel else Game, fact):
            raise ValueError(f"{fact} follows from the base class: subclass Duel or Game")
    if strays := set(vars(game)) - {field.name for field in dataclasses.fields(game)}:
        raise ValueError(f"compiled code cannot see {strays.pop()}: make it a dataclass field")
    needed = ("next_state", "final_rewards") if game.is_duel else ("advance",)
    for name in ("initial_state", "player", "is_over", "list_actions", *needed):
        if getattr(type(game), name).__module__ in ("games.game", "games.duel"):
            raise ValueError(f"{game.name} must define {name}")
    if type(game).copy is not Game.copy and type(game).rewind is Game.rewind:
        raise ValueError(f"{game.name} defines copy, so it must define rewind too")


class _Checker:
    def __init__(self, game: Game, seed: int | None) -> None:
        self.game, self.is_plain = game, isinstance(game, PythonGame)
        if not self.is_plain:
            check_settings(game)
        self.rules: AnyRules = getattr(game, "rules", game)
        self.random, self.steps = random.Random(checks.seeded(seed).item()), 0
        self.seen: dict[Hashable, tuple[AnyState, Hashable]] = {}
        self.moves: list[str] = []
        self.rewards: list[Rewards] = []
        self.hidden: HiddenChecker | None = None

    def play(self, length: int, must_end: bool) -> Fault | None:
        seed = self.random.getrandbits(32)
        self.moves, self.rewards, state = [], [], self.game.dealt_state(self.game.new_rng(seed))
        try:
            if self.hidden and not is_compiled(self.game):
                self.hidden.check_start(state, seed)
            self._check_kind(state)
            for _ in range(length):
                if not (actions := self._actions(state)):
                    if not (self.moves or takes(self.rules, "initial_state", "rng")):
                        raise Broken("no actions", "the game is over before it starts")
                    return None
                self._check_key(state)
                if self.hidden:
                    self.hidden.check(state)
                action, self.steps = self.random.choice(actions), self.steps + 1
                if isinstance(self.game, SampledGame):
                    action = self._draw(self.game, state)
                self.moves.append(self.game.move_name(action))
                state = self._step(state, action)
            if must_end:
                advice = "if that is meant, give it a discount or a horizon"
                raise Broken("no end", f"it has not ended after {length:,} moves: {advice}")
        except Broken as broken:
            return Fault(broken.args[0], broken.args[1], self.moves)
        except Exception as error:
            error.add_note(f"After the moves: {' '.join(self.moves[-200:]) or 'none'}")
            raise
        return None

    def _check_kind(self, state: AnyState) -> None:
        if self.is_plain:
            _passes("unhashable key", self.game.key, state)
        elif not _is_numbers(state):
            raise Broken("wrong state", f"{shown(state)} is not numbers, tuples and arrays")
        elif _shape(state) != _shape(first := self.game.initial_state()):
            raise Broken("wrong state", f"a step gave {shown(state)}, unlike {shown(first)}")

    def _actions(self, state: AnyState) -> list[AnyAction]:
        # The first listing may fill in a cache, which the search keeps with the state.
        actions, before, again = self._listed(state), contents_of(state), self._listed(state)
        if contents_of(state) != before:
            raise Broken("mutated state", "listing the actions changed the state")
        if contents_of(actions) != contents_of(again):
            advice = "draw them in step, and keep them in the state"
            raise Broken("hidden randomness", f"one state gave two lists of actions: {advice}")
        if not self.game.samples_actions:
            _passes("unhashable action", check_hashable, tuple(actions), "an action")
        if len(set(map(self.game.move_name, actions))) < len(actions):
            raise Broken("repeated action", f"two actions have one name in {shown(actions)}")
        return actions

    def _listed(self, state: AnyState) -> list[AnyAction]:
        if actions := self.game.actions(state):
            _passes("wrong player", checked_player, self.rules.player(state), self.game.players)
        return actions

    def _draw(self, game: SampledGame, state: AnyState) -> AnyAction:
        return game.random_action(state, game.new_rng(self.random.getrandbits(32)))

    def _step(self, state: AnyState, action: AnyAction) -> AnyState:
        before, seed = contents_of(state), self.random.getrandbits(32)
        following, rewards = self._sample(state, action, seed)
        if contents_of(state) != before:
            advice = ": copy must give a state that shares nothing with it"
            if self.is_plain and not hasattr(self.rules, "copy"):
                advice = ": if that is meant, give the game a copy(state)"
            elif not self.is_plain and type(self.game).copy is Game.copy:
                advice = ": a game whose states hold arrays must define copy and rewind"
            raise Broken("mutated state", f"a step changed the state that it was given{advice}")
        self._check_kind(following)
        first, again = contents_of((following, rewards)), self._sample(state, action, seed)
        if contents_of(again) != first:
            if not self._has_own_chance(state, lambda: self._sample(state, action, seed)):
                raise Broken("hidden randomness", f"the same step went two ways, {NO_GENERATOR}")
            again = following, rewards
        if isinstance(self.game, PythonGame):
            self._check_members(self.game, state, action, (following, rewards), again[0])
        is_shared = min(rewards) >= 0 and abs(sum(rewards) - 1) < 1e-6
        if self.game.shares_one_point and self.game.is_over(following) and not is_shared:
            raise Broken("wrong rewards", f"a duel shares one point, not {shown(rewards)}")
        return following

    def _check_members(
        self, game: PythonGame, state: AnyState, action: AnyAction, step: _Step, twin: AnyState
    ) -> None:
        """The optional members of a plain game, given one `step` and a `twin` of its state."""
        key = game.key(step[0])
        is_own = hasattr(self.rules, "key") or (key is step[0] and _compares_by_value(key))
        if is_own and {key} != {game.key(twin)}:
            raise Broken("unequal keys", "two states that are alike do not compare as equal")
        if game.has_action_weights:
            _passes("wrong priors", game.weights_of, state, game.actions(state))
        if hasattr(self.rules, "evaluate"):
            guess = self.rules.evaluate(state)
            _passes("wrong evaluation", checked_rewards, guess, game.players, "evaluate()")
        if game.lists_outcomes:
            listed = _passes("wrong outcomes", game.outcomes_of, state, action)
            same = [each for _, each, paid in listed if np.allclose(paid, step[1])]
            if listed and not any(
                game.key(e) == key or contents_of(e) == contents_of(step[0]) for e in same
            ):
                raise Broken("wrong outcomes", "a step gave a result that outcomes() does not list")
        self.rewards.append(step[1])
        if game.is_over(step[0]):
            self._check_returns(game)

    def _check_returns(self, game: PythonGame) -> None:
        """What the game declares of its returns, from each state of a finished game."""
        returns, total = np.zeros(game.players), game.constant_sum
        if game.return_range == Game.return_range and total is None:
            return
        for rewards in reversed(self.rewards):
            returns = rewards + game.discount * returns
            if (abs(returns.clip(*game.return_range) - returns) > 1e-9).any():
                raise Broken("wrong range", f"the returns {returns} are outside return_range")
            if total is not None and abs(returns.sum() - total) > 1e-4 * abs(returns).sum() + 1e-9:
                raise Broken("wrong sum", f"the returns {returns} do not add up to constant_sum")

    def _sample(self, state: AnyState, action: AnyAction, seed: int) -> _Step:
        step = self.rules.step if self.is_plain else self.game.advance
        stepped = step(self.game.copy(state, 1), action, self.game.new_rng(seed))
        return _passes("wrong rewards", checked_step, stepped, self.game.players)

    def _check_key(self, state: AnyState) -> None:
        """States that the search takes for one must have the same future."""
        key = self.game.key(state) if self.is_plain else self.game.transposition_key(state)
        if (self.is_plain or key) and len(self.seen) < _MOST_KEYS:
            earlier, contents = self.seen.setdefault(key, (state, contents_of(state)))
            if contents_of(earlier) != contents:
                raise Broken("mutated state", f"{shown(earlier)} has changed since it was made")
            if contents != contents_of(state) and self._futures_differ(earlier, state):
                pair = f"{shown(earlier)} and {shown(state)}"
                raise Broken("keys collide", f"{pair} count as equal, but play differently")

    def _futures_differ(self, state: AnyState, other: AnyState) -> bool:
        own = functools.partial(future_of, self.game, state, self.steps)
        differs = own() != future_of(self.game, other, self.steps)
        return differs and not self._has_own_chance(state, own)

    def _has_own_chance(self, state: AnyState, work: Callable[[], object]) -> bool:
        return self.is_plain and has_own_chance(self.rules, state, work)


def _passes(kind: str, test: Callable[..., _Checked], *arguments: object) -> _Checked:
    try:
        return test(*arguments)
    except ValueError as error:
        raise Broken(kind, str(error)) from None


def _compares_by_value(state: AnyState) -> bool:
    """One that holds an object with no `__eq__` equals no other, which only loses some sharing."""
    waiting = [state]
    for each in waiting:
        if isinstance(each, tuple | frozenset):
            waiting += each
        elif dataclasses.is_dataclass(each) and type(each).__eq__ is not object.__eq__:
            waiting += [getattr(each, one.name) for one in dataclasses.fields(each) if one.compare]
        elif type(each).__eq__ is object.__eq__ and not is_scalar(each):
            return False
    return True


def _is_numbers(state: AnyState) -> bool:
    if isinstance(state, tuple):
        return all(map(_is_numbers, state))
    return isinstance(state, int | float | np.number | np.bool_ | np.ndarray)


def _shape(state: AnyState) -> object:
    return tuple(map(_shape, state)) if isinstance(state, tuple) else np.shape(state)
