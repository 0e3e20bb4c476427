"""The adapter of a plain game: it keeps the user's states, and answers the `Bridge`'s calls."""

import functools
import itertools
import math
import operator
import struct
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np

from ..contents import contents_of, is_immutable
from ..game import MOST_ACTIONS, AnyAction, AnyState, Rewards
from .base import Adapter, KeptStep
from .bridge import BY_CHANCE, PASSING, PLACE_SHIFT, PLAYER_SHIFT, Bridge, Calls, KeptDraws
from .contract import (
    SEQUENCES,
    checked_actions,
    checked_player,
    checked_rewards,
    checked_step,
)
from .hidden_chance import Detector, HiddenChance
from .keys import action_key, digest_of, key_of
from .mutation import mutation_error, refuse_mutation
from .parts import Allowance, of_the_game
from .plain import PythonGame

_BYTES_AN_ACTION = 256  # of the memory cap, so that the largest node always fits
_MOST_NAMED_ACTIONS = 2**16
_STATES_RECHECKED, _LEAST_STRIDE = 16, 4
_RETAKES, _RETAKES_BEYOND_BUDGET = 64, 2
_STEPS_TO_LOOK_AHEAD = 4  # the steps of playouts that earn one step of looking for a win
_ROOT_LOOK_AHEAD = 500


class PlainAdapter(Adapter):
    """The states have half of the memory."""

    first_slice = 1
    draws = KeptDraws()

    def __init__(self, game: PythonGame, memory_bytes: int, may_probe: bool) -> None:
        self._game, self._rules, self._memory = game, game.rules, memory_bytes // 2
        self._most_actions = min(MOST_ACTIONS, self._memory // _BYTES_AN_ACTION)
        self._copy: Callable[[AnyState], AnyState] | None = getattr(self._rules, "copy", None)
        paid, self._players = bytearray(8 * game.players), range(game.players)
        self._pay = functools.partial(struct.Struct(f"{game.players}d").pack_into, paid, 0)
        self._numbers, keys = np.empty(self._most_actions), np.empty(self._most_actions, np.uint16)
        self._keys, self._key_of_action = keys.data, _ActionKeys(game.move_name)
        self._discounts, self._is_probed, self._keeps_states = [1.0], False, False
        self._may_be_kept, self._root_contents = False, contents_of(None)
        self._detector, self._may_probe, self._retakes = Detector(game.rules), may_probe, _RETAKES
        self._actions_of = game.lister()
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
        self._keeps_states = is_wanted and self._room.left > self._memory // 2
        if self._keeps_states and self._is_mutable and not self._copy:
            # The caller may have played on in their own state, which ours can share parts of.
            self._keeps_states = contents_of(self._root[0]) == self._root_contents
        return self._keeps_states

    def enter(self, state: AnyState, seed: int) -> int:
        self._detector.start(seed)
        self._rng, self._steps_taken = self._detector.rng, 0
        self._words = itertools.chain.from_iterable(_random_words(self._rng.bit_generator))
        self._is_mutable = not (self._game.has_sound_copy or is_immutable(state))
        self._spare_steps = float(_ROOT_LOOK_AHEAD)
        if self._is_mutable and not self._is_probed:
            refuse_mutation(self._game, state, self._may_probe)
            self._is_probed = True
        if not self._keeps_states:
            self._entries: list[tuple[AnyState, Sequence[AnyAction]]] = [(None, ())]
            self._known: dict[Hashable, int] = {}
            self._following: dict[int, int] = {}  # for a place and an action: the latest outcome
            self._key, seen = self._key_for(state), of_the_game(self._rules) | {id(self)}
            self._room = Allowance(self._memory, seen, self._inspect)
        self._detector.finds_generator(self._room.exempt(state))
        self._handed_out: dict[int, Sequence[AnyAction]] = {}
        state = self._game.copy(state, 0)  # the caller may go on to change their own
        root = self._number_of(state)
        self._root_place = root >> PLACE_SHIFT
        self._root = self._entries[self._root_place]
        if self._may_be_kept and self._is_mutable and not self._copy:
            self._root_contents = contents_of(self._root[0])
        return root

    def enter_many(self, states: Sequence[AnyState], seed: int) -> list[int]:
        self._keeps_states = False
        first = self.enter(states[0], seed)
        return [first, *(self._number_of(self._game.copy(state, 0)) for state in states[1:])]

    def state_with(self, key: int) -> AnyState:
        if key <= 0:
            return None
        state, actions = self._entries[key >> PLACE_SHIFT]
        self._handed_out[id(state)] = actions
        return state

    def actions_in(self, state: AnyState, numbers: list[int]) -> list[AnyAction]:
        """Those that were searched, even if the game would now list others."""
        actions = self._handed_out.get(id(state)) or self._game.actions(state)
        return self._game.with_names(state, [actions[number] for number in numbers])

    def review(self) -> None:
        self._detector.review(is_last=False)

    def retake(self, steps: Iterable[KeptStep], is_proof: bool, simulations: int) -> None:
        """This finds chance that has no generator to watch, such as a clock's or a server's.

        All of a proof is taken again. More steps are paid for by simulations that took none.
        """
        if self._detector.trusts_nothing or self._game.has_sound_copy:
            return
        spare = min(simulations - self._steps_taken, _RETAKES if is_proof else self._retakes)
        self._retakes -= 0 if is_proof else max(spare, 0)
        count = max(spare, _RETAKES_BEYOND_BUDGET)
        chosen = list(steps if is_proof else itertools.islice(steps, count))
        listed = {step.state for step in chosen if is_proof}
        again = itertools.islice(itertools.cycle(chosen), max(count, len(chosen)))
        if not (all(map(self._lists_again, listed)) and all(map(self._gives_again, again))):
            # A kept tree may instead be from before a change in the rules.
            self._detector.trusts_nothing = not self._keeps_states
            raise HiddenChance

    def leave(self) -> None:
        self._room.settle()
        self._detector.review(is_last=True)
        if self._is_mutable:
            self._recheck_states()

    def root_actions(self, actions: list[int]) -> list[AnyAction]:
        return self._actions_at(self._root_place, actions)

    def listed_at_root(self) -> Sequence[AnyAction]:
        return self._game.with_names(self._root[0], list(self._root[1]))

    def own_actions(self, line: Sequence[int]) -> list[AnyAction]:
        """The user's actions for a line from the root, as far as its states have been kept."""
        place, found = self._root_place, self.root_actions([line[0]])
        for action, reply in itertools.pairwise(line):
            if not (place := self._following.get(place << PLACE_SHIFT | action, PASSING)):
                break
            found += self._actions_at(place, [reply])
        return found

    def _actions_at(self, place: int, numbers: list[int]) -> list[AnyAction]:
        state, actions = self._entries[place]
        return self._game.with_names(state, [actions[number] for number in numbers])

    def _inspect(self, parts: list[object]) -> None:
        if self._detector.finds_generator(parts):
            raise HiddenChance

    def _lists_again(self, key: int) -> bool:
        state, actions = self._entries[key >> PLACE_SHIFT]
        return _are_alike(self._describe(state)[0], actions)

    def _gives_again(self, step: KeptStep) -> bool:
        place = step.state >> PLACE_SHIFT
        stepped, is_by_chance = self._stepped(place, step.action)
        state, rewards = checked_step(stepped, self._game.players)
        is_kept = not step.following or self._known.get(self._key_of(state)) == step.following
        if is_by_chance or not all(map(math.isclose, rewards, step.rewards)):
            return False
        if not is_kept:  # it may differ only in what it has cached
            again = self._stepped(place, step.action)[0][0]
            is_kept = contents_of(again) == contents_of(state)
        return is_kept and self._describe(state)[1] == step.following & (1 << PLACE_SHIFT) - 1

    def _recheck_states(self) -> None:
        """Catch a step that changes its state too seldom for `refuse_mutation` to have seen it."""
        stride = max(len(self._entries) // _STATES_RECHECKED, _LEAST_STRIDE)
        for state, actions in self._entries[1::stride]:
            now = list(self._rules.actions(state))
            if not _are_alike(now, actions) and _are_alike(now, self._rules.actions(state)):
                raise mutation_error(self._game)

    def _key_for(self, root: AnyState) -> Callable[[AnyState], Hashable] | None:
        """None if the states are their own keys, which is the quickest."""
        if hasattr(self._rules, "key"):
            return self._game.key
        if key_of(root) is root:
            return None
        return key_of if digest_of(root) else lambda state: object()

    def _key_of(self, state: AnyState) -> Hashable:
        return key_of(state) if self._key is None else self._key(state)

    def _number_of(self, state: AnyState) -> int:
        key = state if self._key is None else self._key(state)
        try:
            known = self._known.get(key)
        except TypeError:  # unlike the root, this state cannot be hashed
            known = self._known.get(key := key_of(state))
        if known:
            return known
        entries, (actions, number) = self._entries, self._describe(state)
        entry = state, self._kept(actions)
        if self._room.left < 0 and entries[1:2]:
            entries[PASSING] = entry
            return number
        number = self._known[key] = len(entries) << PLACE_SHIFT | number
        entries.append(entry)
        self._room.keep(state, key, None if type(actions) is range else entry[1])
        return number

    def _kept(self, actions: Sequence[AnyAction]) -> Sequence[AnyAction]:
        """A copy, since the game may fill the same list again."""
        return actions[:]

    def _describe(self, state: AnyState) -> tuple[Sequence[AnyAction], int]:
        """A state's actions, and its number but for its place."""
        actions = self._actions_of(state)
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

    def _stepped(self, place: int, action: int) -> tuple[AnyState, bool]:
        state, actions = self._entries[place]
        return self._detector.step(self._copy(state) if self._copy else state, actions[action])

    def _step(self, place: int, action: int) -> int:
        state, actions = self._entries[place]
        state = self._copy(state) if self._copy else state
        stepped, is_by_chance = self._detector.step(state, actions[action])
        number = self._number_of(self._paid(stepped))
        if self._room.left > 0:
            self._following[place << PLACE_SHIFT | action] = number >> PLACE_SHIFT
        self._steps_taken += 1
        return number | BY_CHANCE * is_by_chance

    def _for_playout(self, place: int, unused: int) -> int:
        state, actions = self._entries[place]
        self._entries[PASSING] = self._copy(state) if self._copy else state, actions
        return 0

    def _step_in_playout(self, place: int, action: int) -> int:
        state, actions = self._entries[PASSING]
        stepped, is_by_chance = self._detector.step(state, actions[action])
        actions, number = self._describe(state := self._paid(stepped))
        self._entries[PASSING] = state, actions
        self._spare_steps += 1 / _STEPS_TO_LOOK_AHEAD
        return number | BY_CHANCE * is_by_chance

    def _playout(self, place: int, steps: int) -> int:
        if not self._detector.reseeds:
            return self._play_out(place, steps)
        with self._detector.reseeded(self._entries[place][0]):
            return self._play_out(place, steps)

    def _play_out(self, place: int, steps: int) -> int:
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
        step, actions_of, rng, extend = rules.step, self._actions_of, self._rng, paid.extend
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
        if self._detector.trusts_nothing or self._spare_steps < len(actions):
            return 0
        self._spare_steps -= len(actions)
        mover, most, count = self._game.player(state), self._game.return_range[1], 0
        for number in range(len(actions)):
            stepped, is_by_chance = self._stepped(place, number)
            after, rewards = checked_step(stepped, self._game.players)
            if rewards[mover] >= most and not is_by_chance and self._game.is_over(after):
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


def _are_alike(actions: Sequence[AnyAction], others: Sequence[AnyAction]) -> bool:
    """In any order. Objects that are made anew for each list are compared by what they hold."""
    if len(actions) != len(others):
        return False
    is_same = set(actions) == set(others)
    return is_same or set(map(contents_of, actions)) == set(map(contents_of, others))
