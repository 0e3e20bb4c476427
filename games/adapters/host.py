"""The adapter of a plain game: it keeps the user's states, and answers the `Bridge`'s calls."""

import functools
import itertools
import operator
import struct
import sys
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from ..contents import contents_of, is_immutable
from ..game import MOST_ACTIONS, AnyAction, AnyState, Rewards
from .base import Adapter
from .bridge import BY_CHANCE, PASSING, PLACE_SHIFT, PLAYER_SHIFT, Bridge, Calls, KeptDraws
from .contract import (
    SEQUENCES,
    checked_actions,
    checked_player,
    checked_rewards,
    checked_step,
)
from .hidden_chance import HiddenChance, Watch, WatchedGenerator, may_draw_unseen
from .keys import action_key, digest_of, key_of
from .mutation import mutation_error, refuse_mutation
from .plain import PythonGame

BYTES_AN_ENTRY, WEIGHED_ONE_IN = 200, 16
_BYTES_AN_ACTION = 256  # of the memory cap, so that the largest node always fits
_MOST_NAMED_ACTIONS = 2**16
_STATES_RECHECKED = 16
_STEPS_TO_LOOK_AHEAD = 4  # the steps of playouts that earn one step of looking for a win
_ROOT_LOOK_AHEAD = 500


class PlainAdapter(Adapter):
    """The states have half of the memory."""

    first_slice = 1
    draws = KeptDraws()

    def __init__(self, game: PythonGame, memory_bytes: int) -> None:
        self._game, self._rules, self._memory = game, game.rules, memory_bytes // 2
        self._most_actions = min(MOST_ACTIONS, self._memory // _BYTES_AN_ACTION)
        self._copy: Callable[[AnyState], AnyState] | None = getattr(self._rules, "copy", None)
        paid, self._players = bytearray(8 * game.players), range(game.players)
        self._pay = functools.partial(struct.Struct(f"{game.players}d").pack_into, paid, 0)
        self._numbers, keys = np.empty(self._most_actions), np.empty(self._most_actions, np.uint16)
        self._keys, self._key_of_action = keys.data, _ActionKeys(game.move_name)
        self._discounts, self._is_probed, self._keeps_states = [1.0], False, False
        self._may_be_kept, self._root_contents = False, contents_of(None)
        self._hides_chance = may_draw_unseen(game.rules.__class__)
        self._observation = np.empty(game.observation_size(), np.float32)
        # Kept, so that their addresses hold.
        self._calls = [getattr(self, f"_{name}") for name in Calls._fields]
        bridge = Bridge(
            players=game.players,
            discount=game.discount,
            max_actions=self._most_actions,
            calls=Calls._make(map(id, self._calls)),
            paid=np.frombuffer(paid),
            numbers=self._numbers,
            keys=keys,
            observation=self._observation,
            was_by_chance=np.zeros(1, np.int64),
            facts=game,
        )
        super().__init__(bridge, self._memory)

    def keep_states(self, is_wanted: bool) -> bool:
        self._may_be_kept = True
        self._keeps_states = is_wanted and self._room > self._memory // 2
        if self._keeps_states and self._is_mutable and not self._copy:
            # The caller may have played on in their own state, which ours can share parts of.
            self._keeps_states = contents_of(self._root[0]) == self._root_contents
        return self._keeps_states

    def enter(self, state: AnyState, seed: int) -> int:
        bits = np.random.PCG64(seed)
        self._words = itertools.chain.from_iterable(_random_words(bits))
        self._rng, self._watched_rng = np.random.Generator(bits), WatchedGenerator(bits)
        self._watched_rng.uses = self._has_drawn = [False]
        self._is_mutable = not (self._game.has_sound_copy or is_immutable(state))
        self._spare_steps = float(_ROOT_LOOK_AHEAD)
        if self._is_mutable and not self._is_probed:
            refuse_mutation(self._game, state)
            self._is_probed = True
        self._watch = None if self._hides_chance else Watch(self._rules, state)
        if not self._keeps_states:
            self._entries: list[tuple[AnyState, Sequence[AnyAction]]] = [(None, ())]
            self._known: dict[Hashable, int] = {}
            self._room, self._key = self._memory, self._key_for(state)
        state = self._game.copy(state, 0)  # the caller may go on to change their own
        root = self._number_of(state)
        self._root = self._entries[root >> PLACE_SHIFT]
        if self._may_be_kept and self._is_mutable and not self._copy:
            self._root_contents = contents_of(self._root[0])
        return root

    def enter_many(self, states: Sequence[AnyState], seed: int) -> list[int]:
        self._keeps_states = False
        first = self.enter(states[0], seed)
        return [first, *(self._number_of(self._game.copy(state, 0)) for state in states[1:])]

    def state_with(self, key: int) -> AnyState:
        return self._entries[key >> PLACE_SHIFT][0] if key > 0 else None

    def actions_in(self, state: AnyState, numbers: list[int]) -> list[AnyAction]:
        actions = self._game.actions(state)
        return [actions[number] for number in numbers]

    def leave(self) -> None:
        if self._is_mutable:
            self._recheck_states()
        if self._watch and self._watch.has_changed():
            self._hides_chance = True
            raise HiddenChance

    def root_actions(self, actions: list[int]) -> list[AnyAction]:
        return [self._root[1][place] for place in actions]

    def own_actions(self, line: Sequence[int]) -> list[AnyAction]:
        """The user's actions for a line from the root, as far as another throw of the dice goes."""
        (state, actions), found = self._root, list[AnyAction]()
        state = self._game.copy(state, 0) if line[1:] else state
        rng = np.random.default_rng(0) if line[1:] else None
        for number, place in enumerate(line):
            if number:
                state = self._rules.step(state, found[-1], rng)[0]
                actions = self._rules.actions(state)
            if place >= len(actions):
                break
            found.append(actions[place])
        return found

    def _recheck_states(self) -> None:
        """Catch a step that changes its state too seldom for `refuse_mutation` to have seen it."""
        for state, actions in self._entries[1 :: len(self._entries) // _STATES_RECHECKED + 1]:
            now = self._rules.actions(state)
            if len(now) != len(actions) or set(now) != set(actions):
                raise mutation_error(self._game)

    def _key_for(self, root: AnyState) -> Callable[[AnyState], Hashable] | None:
        """None if the states are their own keys, which is the quickest."""
        if hasattr(self._rules, "key"):
            return self._game.key
        if key_of(root) is root:
            return None
        return key_of if digest_of(root) else lambda state: object()

    def _number_of(self, state: AnyState) -> int:
        key = state if self._key is None else self._key(state)
        try:
            known = self._known.get(key)
        except TypeError:  # unlike the root, this state cannot be hashed
            known = self._known.get(key := key_of(state))
        if known:
            return known
        entries, (actions, number) = self._entries, self._describe(state)
        if self._room < 0:
            entries[PASSING] = state, self._kept(actions)
            return number
        if len(entries) % WEIGHED_ONE_IN == 1:
            # A library's state may hide its size, of which its key gives some idea.
            size = max(size_of(state), 0 if key is state else 4 * size_of(key))
            self._room -= WEIGHED_ONE_IN * (BYTES_AN_ENTRY + size + size_of(actions))
        number = self._known[key] = len(entries) << PLACE_SHIFT | number
        entries.append((state, self._kept(actions)))
        return number

    def _kept(self, actions: Sequence[AnyAction]) -> Sequence[AnyAction]:
        """A copy, since the game may fill the same list again."""
        return actions[:]

    def _describe(self, state: AnyState) -> tuple[Sequence[AnyAction], int]:
        """A state's actions, and its number but for its place."""
        actions = self._rules.actions(state)
        if type(actions) not in SEQUENCES or len(actions) > self._most_actions:
            actions = list(checked_actions(actions))
            if len(actions) > self._most_actions:
                raise ValueError(f"memory_mb is too little for a state of {len(actions):,} actions")
        if not actions:
            return actions, 0
        player = self._rules.player(state)
        if type(player) is not int or player not in self._players:
            player = checked_player(player, len(self._players))
        return actions, player << PLAYER_SHIFT | len(actions)

    def _paid(self, stepped: AnyState) -> AnyState:
        """Hand over a step's rewards, and give its state."""
        try:
            state, rewards = stepped
            self._pay(*rewards)
        except (TypeError, ValueError, struct.error):
            checked_step(stepped, self._game.players)
            raise
        return state

    # The calls.

    def _step(self, place: int, action: int) -> int:
        state, actions = self._entries[place]
        self._has_drawn[0] = self._hides_chance
        state = self._copy(state) if self._copy else state
        state = self._paid(self._rules.step(state, actions[action], self._watched_rng))
        return self._number_of(state) | BY_CHANCE * self._has_drawn[0]

    def _for_playout(self, place: int, unused: int) -> int:
        state, actions = self._entries[place]
        self._entries[PASSING] = self._copy(state) if self._copy else state, actions
        return 0

    def _step_in_playout(self, place: int, action: int) -> int:
        state, actions = self._entries[PASSING]
        state = self._paid(self._rules.step(state, actions[action], self._rng))
        actions, number = self._describe(state)
        self._entries[PASSING] = state, actions
        self._spare_steps += 1 / _STEPS_TO_LOOK_AHEAD
        return number

    def _playout(self, place: int, steps: int) -> int:
        (state, actions), rules = self._entries[place], self._rules
        if self._game.has_own_playout and hasattr(rules, "evaluate"):
            self._pay(*checked_rewards(rules.evaluate(state), self._game.players, "evaluate()"))
            return 0
        state = self._copy(state) if self._copy else state
        if self._game.has_own_playout:
            returns = rules.playout(state, self._rng, steps)
            self._pay(*checked_rewards(returns, self._game.players, "playout()"))
            return 0
        paid, players = self._random_rewards(state, actions, steps), self._game.players
        self._spare_steps += len(paid) / (players * _STEPS_TO_LOOK_AHEAD)
        total = sum if self._game.discount == 1 else self._discounted
        self._pay(*[total(paid[player::players]) for player in self._players])
        return 0

    def _random_rewards(
        self, state: AnyState, actions: Sequence[AnyAction], steps: int
    ) -> list[float]:
        """Each player's reward at each step of random play."""
        paid, players, rules = list[float](), self._game.players, self._rules
        step, actions_of, rng, extend = rules.step, rules.actions, self._rng, paid.extend
        count, expected = len(actions), 0
        for expected, word in zip(range(players, players * steps + 1, players), self._words):  # noqa: B007, B905
            stepped = step(state, actions[word % count], rng)
            try:
                state, rewards = stepped
                extend(rewards)
            except (TypeError, ValueError):
                checked_step(stepped, players)
            actions = actions_of(state)
            count = len(actions)
            if not count:
                break
        if len(paid) != expected:
            raise ValueError(f"a step must give one finite reward for each player ({players})")
        return paid

    def _discounted(self, rewards: list[float]) -> float:
        while len(self._discounts) < len(rewards):
            self._discounts.append(self._discounts[-1] * self._game.discount)
        return sum(map(operator.mul, rewards, self._discounts))

    def _winning_actions(self, place: int, unused: int) -> int:
        """Write to `keys` those that surely end the game with the most that the mover can get, and
        count them. Each is kept, since they may pay the other players differently.

        Looking costs a step for each action, so it is done only while that is a small share.
        """
        state, actions = self._entries[place]
        if self._hides_chance or self._spare_steps < len(actions):
            return 0
        self._spare_steps -= len(actions)
        mover, most, count = self._game.player(state), self._game.return_range[1], 0
        for number, action in enumerate(actions):
            self._has_drawn[0] = False
            after, rewards = self._game.advance(
                self._game.copy(state, 1), action, self._watched_rng
            )
            if rewards[mover] >= most and not self._has_drawn[0] and self._game.is_over(after):
                self._keys[count], count = number, count + 1
        return count

    def _action_keys(self, place: int, count: int) -> int:
        actions, keys, key_of_action = self._entries[place][1], self._keys, self._key_of_action
        for number in range(count):
            keys[number] = key_of_action[actions[keys[number]]]
        return 0

    def _action_weights(self, place: int, unused: int) -> int:
        state, actions = self._entries[place]
        self._numbers[: len(actions)] = self._game.weights_of(state, actions)
        return 0

    def _observe(self, place: int, unused: int) -> int:
        self._game.write_observation(self._entries[place][0], self._observation)
        return 0

    def _outcome_count(self, place: int, action: int) -> int:
        state, actions = self._entries[place]
        self._outcomes: list[tuple[float, AnyState, Rewards]]
        self._outcomes = self._game.outcomes_of(state, actions[action])
        return len(self._outcomes)

    def _listed_outcome(self, place: int, number: int) -> int:
        self._numbers[0], state, rewards = self._outcomes[number]
        self._pay(*rewards)
        return self._number_of(state)


class _ActionKeys(dict[AnyAction, int]):
    """A 16-bit number for each action, which is the same in any state and any process."""

    def __init__(self, name_of: Callable[[AnyAction], str]) -> None:
        self._name_of = name_of

    def __missing__(self, action: AnyAction) -> int:
        if len(self) > _MOST_NAMED_ACTIONS:
            self.clear()
        if (key := action_key(action)) is None:
            key = zlib.crc32(self._name_of(action).encode(errors="replace")) & 0xFFFF
        return self.setdefault(action, key)


def _random_words(bits: np.random.BitGenerator) -> Iterator[list[int]]:
    """Numbers of 30 bits, which Python divides fastest. They are cheaper in bulk."""
    while True:
        yield (bits.random_raw(1024) >> 34).tolist()


def size_of(value: object, depth: int = 3) -> int:
    """About the bytes that a state keeps alive, judged by the first and the last of its parts."""
    if type(value) is int or not depth:
        return 0
    if hasattr(value, "__dict__"):
        return sys.getsizeof(value) + sum(size_of(part, depth - 1) for part in vars(value).values())
    parts = value if isinstance(value, tuple | list) else ()
    inside = size_of(parts[0], depth - 1) + size_of(parts[-1], depth - 1) if parts else 0
    return sys.getsizeof(value) + inside * len(parts) // 2
