"""A game in plain Python (docs/own-game.md), with the interface of the compiled ones."""

import functools
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled.origin import is_ours
from bandit_core.support import checks

from ..contents import contents_of
from ..game import (
    MOST_ACTIONS,
    MOST_PLAYERS,
    AnyAction,
    AnyRandom,
    AnyRules,
    AnyState,
    Game,
    Rewards,
)
from .contract import (
    MovesAtOnce,
    check_hashable,
    checked_actions,
    checked_outcomes,
    checked_player,
    checked_range,
    checked_step,
    checked_weights,
)
from .keys import hashes_by_value, key_of
from .members import has_several_movers, needs, takes

_MOST_COMPARED = 64  # other actions, to tell whether one is seen
_FACTS = "players", "discount", "horizon", "return_range", "constant_sum", "action_count"
_OPTIONAL = "copy", "key", "outcomes", "evaluate", "playout", "priors", "observe", "resample"


@dataclass(frozen=True, eq=False)
class PythonGame(Game[AnyState]):
    """States and actions are those of the `rules`. A search gets a `Bridge` to them."""

    #: Whether its `copy` is known to copy all of a state, so that no search need test that.
    has_sound_copy: ClassVar[bool] = False
    required: ClassVar[tuple[str, ...]] = ("players", "initial_state", "player", "actions", "step")

    _declared: ClassVar[str]

    rules: AnyRules

    def __post_init__(self) -> None:
        rules = self.rules
        if missing := [name for name in self.required if not hasattr(rules, name)]:
            raise ValueError(
                f"game must be a game such as ConnectFour(), not {checks.shown(rules)}, "
                f"which has no {', '.join(missing)}"
            )
        has = functools.partial(hasattr, rules)
        if has("information_state") != has("resample"):
            raise ValueError("hidden information needs both information_state and resample")
        self._set(
            name=type(self.users_rules).__name__,
            _declared=_declared_by(self.users_rules),
            has_hidden_information=has("resample"),
            players=checks.whole("players", rules.players, 1, MOST_PLAYERS),
            discount=checks.number("discount", getattr(rules, "discount", 1.0), 0, 1),
            horizon=getattr(rules, "horizon", None),
            return_range=checked_range(rules.return_range)
            if has("return_range")
            else Game.return_range,
            constant_sum=None
            if getattr(rules, "constant_sum", None) is None
            else checks.number("constant_sum", rules.constant_sum),
            has_action_weights=has("priors"),
            lists_outcomes=has("outcomes"),
            has_own_playout=has("evaluate") or has("playout"),
            plays_at_random=is_ours(self.users_rules) or not (has("evaluate") or has("playout")),
        )

    @property
    def users_rules(self) -> AnyRules:
        """The object that the user gave, which `rules` may stand for."""
        return self.rules

    def initial_state(self) -> AnyState:
        return self.dealt_state(None)

    def dealt_state(self, rng: AnyRandom) -> AnyState:
        if not takes(self.rules, "initial_state", "rng"):
            return self.rules.initial_state()
        return self.rules.initial_state(rng=self.new_rng(None) if rng is None else rng)

    def player(self, state: AnyState) -> int:
        if isinstance(player := self.rules.player(state), tuple) and self._may_move_at_once:
            raise MovesAtOnce
        return checked_player(player, self.players)

    def lister(self) -> Callable[[AnyState], Sequence[AnyAction]]:
        """The game's `actions`. If that could be asked for one of several movers, none may be."""
        return self._single_movers_actions if self._may_move_at_once else self.rules.actions

    @functools.cached_property
    def _may_move_at_once(self) -> bool:
        return takes(self.rules, "actions", "player") and not is_ours(self.rules)

    def _single_movers_actions(self, state: AnyState) -> Sequence[AnyAction]:
        if has_several_movers(self.rules, state):
            raise MovesAtOnce
        return self.rules.actions(state)

    def has_changed(self) -> bool:
        """Whether the rules now declare other facts or members than when this was made."""
        return self._declared != _declared_by(self.users_rules)

    def actions(self, state: AnyState) -> list[AnyAction]:
        return list(checked_actions(self.lister()(state)))

    def with_names(self, state: AnyState, actions: list[AnyAction]) -> list[AnyAction]:
        """The rules' `actions` in this state, in the form that a caller and `move_name` get."""
        return actions

    def is_over(self, state: AnyState) -> bool:
        return not len(checked_actions(self.lister()(state)))

    def advance(
        self, state: AnyState, action: AnyAction, rng: AnyRandom
    ) -> tuple[AnyState, Rewards]:
        return checked_step(self.rules.step(state, action, rng), self.players)

    def step(
        self, state: AnyState, action: AnyAction, rng: AnyRandom = None
    ) -> tuple[AnyState, Rewards]:
        self.check_legal(state, action)
        return self.advance(self.copy(state, 1), action, self.new_rng(None) if rng is None else rng)

    def new_rng(self, seed: int | None) -> AnyRandom:
        return np.random.default_rng(seed)

    def check_state(self, state: AnyState) -> None:
        """Python code checks its own bounds."""

    def copy(self, state: AnyState, spare_moves: int) -> AnyState:
        return self.rules.copy(state) if hasattr(self.rules, "copy") else state

    def key(self, state: AnyState) -> Hashable:
        if not hasattr(self.rules, "key"):
            return key_of(state)
        check_hashable(key := self.rules.key(state), "a key")
        return key

    def information_of(self, state: AnyState, player: int) -> Hashable:
        """What the game's `information_state` gives, in a form that compares by value."""
        known = self.rules.information_state(state, player)
        return known if hashes_by_value(known) else contents_of(known)

    def weights_of(self, state: AnyState, actions: Sequence[AnyAction]) -> Sequence[float]:
        """What the game's `priors` gives, checked."""
        return checked_weights(self.rules.priors(state, actions), len(actions))

    def outcomes_of(
        self, state: AnyState, action: AnyAction
    ) -> list[tuple[float, AnyState, Rewards]]:
        """What the game's `outcomes` gives, checked."""
        return checked_outcomes(self.rules.outcomes(self.copy(state, 1), action), self.players)

    def action_count(self) -> int:
        return checks.whole("action_count", getattr(self.rules, "action_count", 0), 0, MOST_ACTIONS)

    def observe(self, state: AnyState) -> NDArray[np.float32]:
        return self._observed(state).astype(np.float32)

    def observation_size(self) -> int:
        return self._observed(self.initial_state()).size if hasattr(self.rules, "observe") else 0

    def write_observation(self, state: AnyState, out: NDArray[np.float32]) -> None:
        if (seen := self._observed(state)).size != len(out):
            sizes = f"{len(out):,} numbers and then {seen.size:,}"
            raise ValueError(f"observe() must always give the same shape, not {sizes}")
        out[:] = seen.ravel()

    def _observed(self, state: AnyState) -> NDArray[np.float64]:
        return checks.numbers_in("what observe() gives", self.rules.observe(state))

    def show(self, state: AnyState) -> str:
        if needs(self.rules, "show", 2):
            return str(self.rules.show(state, 0 if self.is_over(state) else self.player(state)))
        return str(getattr(self.rules, "show", str)(state))

    def view(self, state: AnyState, player: int) -> str:
        if not self.has_hidden_information:
            return self.show(state)
        if takes(self.rules, "show", "player") or needs(self.rules, "show", 2):
            return str(self.rules.show(state, player))
        return str(self.rules.information_state(state, player))

    def is_seen_by(self, state: AnyState, action: AnyAction, player: int) -> bool:
        """It is, if each other action would have told `player` something else.

        Those in resampled states count too: a card that had to be played may still be face down.
        """
        if not self.has_hidden_information or player == self.player(state):
            return True

        def told(state: AnyState, action: AnyAction) -> Hashable:
            following = self.advance(self.copy(state, 1), action, self.new_rng(0))[0]
            return self.information_of(following, player)

        rng, own, others = self.new_rng(0), told(state, action), dict[AnyAction, Hashable]()
        for number in range(_MOST_COMPARED):
            sample = self.rules.resample(self.copy(state, 0), player, rng) if number else state
            for other in self.actions(sample):
                if other != action and other not in others and len(others) < _MOST_COMPARED:
                    others[other] = told(sample, other)
        return own not in others.values()

    def move_name(self, action: AnyAction) -> str:
        return str(getattr(self.rules, "move_name", str)(action))

    def action_named(self, state: AnyState, move: str) -> AnyAction:
        """Spaces never matter; letter case, brackets and quotes only if they tell moves apart."""
        actions = self.actions(state)
        names = list(map(self.move_name, actions))
        for plain in (_without_spaces, _bare):
            found = [
                a for a, name in zip(actions, names, strict=True) if plain(name) == plain(move)
            ]
            if len(found) == 1:
                return found[0]
        if found:
            raise ValueError("several moves have that name")
        raise ValueError(f"the moves here are {_listed(names)}" if names else "the game is over")

    def split_moves(self, text: str) -> list[str]:
        """Semicolons, if there are any, allow spaces and commas within a move."""
        if ";" in text:
            return [move.strip() for move in text.split(";") if move.strip()]
        return re.findall(r"(?:[(\[][^)\]]*[)\]]+|[^\s,])+", text)


def _declared_by(rules: AnyRules) -> str:
    facts = [getattr(rules, name, None) for name in _FACTS]
    return repr((facts, [name for name in _OPTIONAL if hasattr(rules, name)]))


def _without_spaces(name: str) -> str:
    return "".join(name.split())


def _bare(name: str) -> str:
    return re.sub(r"""[\s()\[\]'"]""", "", name).casefold()


def _listed(names: Sequence[str]) -> str:
    return "; ".join(names[:12]) + (f"; and {len(names) - 12:,} more" if names[12:] else "")
