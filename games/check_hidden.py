"""The part of `check` for hidden information: do a game's members leak it, or disagree?"""

import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from bandit_core.support.checks import shown

from .adapters.hidden_chance import has_own_chance
from .adapters.plain import PythonGame
from .contents import contents_of
from .game import AnyState

_MOST_STATES, _MOST_PAIRS = 100_000, 20
_LINES, _SAMPLES, _LINE_STEPS = 2, 100, 20  # from each state of a pair, and for each line
_DEVIATIONS = 5.5  # which sound games pass in all but one check of a thousand, at the most
NO_GENERATOR = "and not by a generator: draw from rng, and keep all else in the state"
_ENOUGH_TRIALS = 100  # to say that resample changes nothing


class Broken(Exception):
    """Its arguments are a fault's kind and detail."""


class HiddenChecker:
    def __init__(self, game: PythonGame, chooser: random.Random) -> None:
        self._game, self._random = game, chooser
        self._first_seen: dict[Hashable, AnyState] = {}
        self._compared: set[Hashable] = set()
        self._trials = self._changes = 0

    def check_start(self, state: AnyState, seed: int) -> None:
        """`state` is the start that was dealt with `seed`."""
        self._check_repeats(
            "initial_state", state, lambda: self._game.dealt_state(self._game.new_rng(seed))
        )

    def _check_repeats(self, member: str, state: AnyState, again: Callable[[], AnyState]) -> None:
        is_same = contents_of(again()) == contents_of(state)
        if not (is_same or has_own_chance(self._game.rules, state, again)):
            raise Broken("hidden randomness", f"{member} went two ways, {NO_GENERATOR}")

    def check(self, state: AnyState) -> None:
        """Check an unfinished state, as each player knows it."""
        game, mover = self._game, self._game.player(state)
        for player in range(game.players):
            before, seed = contents_of(state), self._random.getrandbits(32)
            known, sample = game.information_of(state, player), self._resample(state, player, seed)
            if contents_of(state) != before:
                raise Broken("mutated state", "resample or information_state changed the state")
            if known != game.information_of(state, player):
                raise Broken("unequal keys", "information_state must give what compares by value")
            if (found := game.information_of(sample, player)) != known:
                raise Broken(
                    "wrong resample",
                    f"player {player} knows {shown(known)}, but {shown(found)} after resample: "
                    "one of the two members has more than the player knows, or less",
                )
            self._check_repeats("resample", sample, partial(self._resample, state, player, seed))
            self._trials += 1
            self._changes += contents_of(sample) != before
            self._check_members(state, sample, player, player == mover)
        self._compare_with_earlier(state, mover)

    def never_resamples(self) -> str:
        """After all games: the fault, if nothing has ever been hidden."""
        is_idle = self._trials >= _ENOUGH_TRIALS and not self._changes
        is_own = hasattr(self._game.users_rules, "resample")
        return "resample never changes a state, so a search sees all of it" * (is_idle and is_own)

    def _resample(self, state: AnyState, player: int, seed: int) -> AnyState:
        game = self._game
        return game.rules.resample(game.copy(state, 0), player, game.new_rng(seed))

    def _check_members(self, state: AnyState, sample: AnyState, player: int, moves: bool) -> None:
        game = self._game

        def given(state: AnyState) -> Iterator[tuple[str, object]]:
            yield "show", game.view(state, player)
            if moves:
                yield "actions", set(actions := game.actions(state))
                yield "player", game.player(state)
                if game.has_action_weights:
                    yield "priors", dict(zip(actions, game.weights_of(state, actions), strict=True))
                if hasattr(game.rules, "observe"):
                    yield "observe", game.observe(state).tolist()

        for (member, own), (_, other) in zip(given(state), given(sample), strict=True):
            if own != other:
                raise Broken(
                    "leak",
                    f"{member} gives {shown(own)} and {shown(other)} in two states that player "
                    f"{player} cannot tell apart",
                )

    def _compare_with_earlier(self, state: AnyState, player: int) -> None:
        """Of two states that a player cannot tell apart, `resample` must favour neither."""
        key = player, self._game.information_of(state, player)
        if key not in self._first_seen and len(self._first_seen) < _MOST_STATES:
            self._first_seen[key] = self._game.copy(state, 0)
        earlier = self._first_seen.get(key, state)
        is_wanted = key not in self._compared and len(self._compared) < _MOST_PAIRS
        if not is_wanted or contents_of(earlier) == contents_of(state):
            return
        self._compared.add(key)
        first, second = (Counter(self._events(each, player)) for each in (earlier, state))
        for event in first | second:
            share = (first[event] + second[event]) / (2 * _SAMPLES)
            deviation = math.sqrt(2 * _SAMPLES * share * (1 - share))
            if abs(first[event] - second[event]) > _DEVIATIONS * deviation:
                raise Broken(
                    "leak",
                    f"player {player} cannot tell {shown(earlier)} from {shown(state)}, but their "
                    "resamples play differently: resample keeps what information_state leaves out",
                )

    def _events(self, state: AnyState, player: int) -> Iterator[Hashable]:
        """What happens at each step of a few lines of play, from many resamples of `state`.

        The states themselves are not compared, as they may keep what no longer matters.
        """
        game = self._game
        for line in [*range(_LINES)] * _SAMPLES:
            sample = self._resample(state, player, self._random.getrandbits(32))
            chooser, rng = random.Random(line), game.new_rng(self._random.getrandbits(32))
            for step in range(_LINE_STEPS):
                if not (actions := game.actions(sample)):
                    break
                mover = game.player(sample)
                yield "knows", line, step, mover, game.information_of(sample, mover)
                sample, rewards = game.advance(game.copy(sample, 1), chooser.choice(actions), rng)
                yield "gets", line, step, rewards
