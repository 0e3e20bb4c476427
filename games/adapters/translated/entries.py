"""What the search asks of a compiled plain game. These functions are translated with the game.

Each takes the game, an `rng`, the address of a `Position`, one more number, and the address of an
array. It leaves its answers in that array and in the workspace's words.
"""

import math

import numpy as np

from bandit_core.compiled.translation.arrays import array_at, elements
from bandit_core.compiled.translation.library.sequences import indexable
from bandit_core.compiled.translation.memory import END, FIRST_FREE, TOP
from bandit_core.compiled.translation.program import instance_at, set_word, word
from bandit_core.compiled.translation.registry import macro
from bandit_core.compiled.translation.structure import cloned, digest, moved
from bandit_core.compiled.translation.translator import Translator
from bandit_core.compiled.translation.values import Value

from ...game import AnyAction, AnyRandom, AnyRules, AnyState
from ..keys import action_key

# The position that was reached, and any other answer.
POSITION, COUNT, PLAYER, ANSWER = range(FIRST_FREE, FIRST_FREE + 4)
# The most actions; the last `Seen`; and the top of memory above the roots.
MOST_ACTIONS, SEEN, FLOOR = range(FIRST_FREE + 4, FIRST_FREE + 7)
# Where a playout's memory starts, the top at which its garbage is freed, and the last outcomes.
PLAYOUT, LIMIT, OUTCOMES = range(FIRST_FREE + 7, FIRST_FREE + 10)
# The calls in a simulation's log, the words that marks take up, and a random word.
LOGGED, MARKED_WORDS, WORD = range(FIRST_FREE + 10, FIRST_FREE + 13)
# The bits of a rank that hold an action's place, and those that hold its digest.
_PLACES, _DIGESTS, _BUCKETS, _BUCKET_SHIFT = 2**16 - 1, 2**62 - 2**16, 32, 57
GARBAGE_BYTES = 2**17  # so that a playout stays in the processor's cache


class Original:
    """A state from the interpreter."""

    def __init__(self, state: AnyState) -> None:
        self.state = state


class Position:
    # A root has the address of the `Original` of which it is a copy, and may keep its `_order`.
    original = 0
    places: list[int] | int = 0

    def __init__(self, state: AnyState, actions: list[AnyAction]) -> None:
        self.state, self.actions = state, actions


class Seen:
    """What Python is to decode. It has only the attributes that have been asked for."""

    position: Position
    action: AnyAction
    key: AnyState
    known: AnyState


class _Outcomes:
    def __init__(self, listed: list[AnyState]) -> None:
        self.listed = listed


def _actions(rules: AnyRules, state: AnyState) -> AnyState:
    """A game that samples its actions has none here, until `sample` gives it one."""
    listed = rules.actions(state) if hasattr(rules, "actions") else []
    return listed if isinstance(listed, range) else indexable(listed)


def _position(rules: AnyRules, state: AnyState) -> Position:
    return Position(state, _actions(rules, state))


def _count(rules: AnyRules, state: AnyState, actions: AnyState) -> int:
    if hasattr(rules, "actions"):
        return len(actions)
    return 0 if rules.is_over(state) else 1


@macro
def _iterates_over_sets(t: Translator) -> Value:
    return t.constant(t.types.has_sets)


def _is_ordered(rules: AnyRules) -> bool:
    """Whether edges follow the digests of their actions, and not the game's own list.

    The order of a set depends on its history, so equal states may list their actions differently.
    That does not matter in a playout, or with hidden information, where an edge names its action.
    """
    if not _iterates_over_sets() or hasattr(rules, "information_state"):
        return False
    return word(LIMIT) == word(END)


def _ranks(position: Position) -> list[int]:
    """For each action its digest, with its place in the lowest bits."""
    return [digest(0, each) & _DIGESTS | place for place, each in enumerate(position.actions)]


def _order(rules: AnyRules, position: Position) -> list[int]:
    """For each edge, its place in the game's list."""
    if _is_ordered(rules):
        return [rank & _PLACES for rank in sorted(_ranks(position))]
    return list(range(len(position.actions)))


def _place(rules: AnyRules, position: Position, edge: int) -> int:
    """The same for one edge. Digests spread evenly, so only those of one bucket need sorting."""
    if not _is_ordered(rules):
        return edge
    if isinstance(places := position.places, list):
        return places[edge]
    ranks, sizes, bucket = _ranks(position), [0] * _BUCKETS, 0
    for rank in ranks:
        sizes[rank >> _BUCKET_SHIFT] += 1
    while edge >= sizes[bucket]:
        edge, bucket = edge - sizes[bucket], bucket + 1
    return sorted([rank for rank in ranks if rank >> _BUCKET_SHIFT == bucket])[edge] & _PLACES


def _report(rules: AnyRules, position: Position) -> None:
    if (count := _count(rules, position.state, position.actions)) > word(MOST_ACTIONS):
        raise ValueError("a state has over 65,535 actions, or more than memory_mb has room for")
    player = rules.player(position.state) if count else 0
    if not 0 <= player < rules.players:
        raise ValueError("player() must be from 0 to players - 1: try uct check")
    set_word(POSITION, position)
    set_word(COUNT, count)
    set_word(PLAYER, player)


def _pay(rules: AnyRules, rewards: AnyState, address: int, weight: float) -> None:
    if len(rewards) != rules.players:
        raise ValueError("there must be one reward for each player: try uct check")
    paid = array_at(address, len(rewards), np.float64)
    for player, reward in enumerate(rewards):
        if not abs(float(reward)) < math.inf:
            raise ValueError("a reward must be finite: try uct check")
        paid[player] += weight * float(reward)


def _own(rules: AnyRules, state: AnyState) -> AnyState:
    return rules.copy(state) if hasattr(rules, "copy") else state


def _after(
    rules: AnyRules, rng: AnyRandom, state: AnyState, action: AnyAction, paid: int, weight: float
) -> tuple[AnyState, AnyState]:
    """The next state and its actions. A playout needs no `Position` to hold them."""
    state, rewards = rules.step(state, action, rng)
    _pay(rules, rewards, paid, weight)
    reached = state, _actions(rules, state)
    return _without_garbage(reached) if word(TOP) > word(LIMIT) else reached


def _without_garbage(reached: AnyState) -> AnyState:
    """Copy it above all else, and then down to where the playout began.

    Whoever calls this must hold nothing else that has been allocated since then.
    """
    for _ in range(2):
        top = word(TOP)
        reached = moved(reached)
        size = word(TOP) - top
        if size > top - word(PLAYOUT):
            break
        set_word(TOP, word(PLAYOUT))
    set_word(LIMIT, word(TOP) + GARBAGE_BYTES + 2 * size)
    return reached


def start(rules: AnyRules, rng: AnyRandom, root: int, original: int, array: int) -> None:
    """A new copy of an `Original`, or of the one from which a `root` was made."""
    address = instance_at(Position, root).original if root else original
    state = instance_at(Original, address).state
    # Even where `step` makes a new state, `actions` may try a move and take it back.
    position = _position(rules, rules.copy(state) if hasattr(rules, "copy") else cloned(state))
    position.original = address
    if _is_ordered(rules) and not root:
        position.places = _order(rules, position)
    _report(rules, position)


def step(rules: AnyRules, rng: AnyRandom, at: int, edge: int, paid: int) -> None:
    position = instance_at(Position, at)
    action = position.actions[_place(rules, position, edge)]
    _report(rules, Position(*_after(rules, rng, position.state, action, paid, 1.0)))


def playout(rules: AnyRules, rng: AnyRandom, at: int, steps: int, returns: int) -> None:
    position, weight = instance_at(Position, at), 1.0
    if hasattr(rules, "evaluate"):
        _pay(rules, rules.evaluate(position.state), returns, weight)
    elif hasattr(rules, "playout"):
        _pay(rules, rules.playout(position.state, rng, steps), returns, weight)
    else:
        state, actions = position.state, position.actions
        for _ in range(steps):
            if not (count := _count(rules, state, actions)):
                break
            if not hasattr(rules, "actions"):
                actions = [rules.sample_action(state, rng)]
            action = actions[int(rng.random() * count)]
            state, actions = _after(rules, rng, state, action, returns, weight)
            weight *= rules.discount if hasattr(rules, "discount") else 1.0


def key(rules: AnyRules, rng: AnyRandom, at: int, number: int, array: int) -> None:
    """An edge stands for an action, so states that share a node need the same action at each."""
    if not hasattr(rules, "information_state"):
        position = instance_at(Position, at)
        own = rules.key(position.state) if hasattr(rules, "key") else position.state
        found = digest(0, own)
        if _iterates_over_sets():
            mixed = 0
            for action in position.actions:
                mixed ^= digest(0, action)
            set_word(ANSWER, digest(found, (mixed, len(position.actions))))
        else:
            set_word(ANSWER, digest(found, position.actions))
        if hasattr(rules, "key"):
            seen = Seen()
            seen.key = own
            set_word(SEEN, seen)


def action_keys(rules: AnyRules, rng: AnyRandom, at: int, count: int, keys: int) -> None:
    """Replace each edge in the array by its action's key."""
    position, found = instance_at(Position, at), array_at(keys, count, np.uint16)
    if _is_ordered(rules):
        places = _order(rules, position)
        for place in range(count):
            found[place] = places[found[place]]
    for place in range(count):
        own = action_key(action := position.actions[found[place]])
        found[place] = digest(0, action) & 0xFFFF if own is None else own


def priors(rules: AnyRules, rng: AnyRandom, at: int, count: int, weights: int) -> None:
    if hasattr(rules, "priors"):
        position, found = instance_at(Position, at), array_at(weights, count, np.float64)
        given = rules.priors(position.state, list(position.actions))
        if len(given) != count or not all(0 <= weight < math.inf for weight in given):
            raise ValueError("priors() must give a weight of 0 or more for each action")
        for edge, place in enumerate(_order(rules, position)):
            found[edge] = given[place]


def outcomes(rules: AnyRules, rng: AnyRandom, at: int, edge: int, array: int) -> None:
    if hasattr(rules, "outcomes"):
        position = instance_at(Position, at)
        action = position.actions[_place(rules, position, edge)]
        given = list(rules.outcomes(_own(rules, position.state), action))
        if given and (abs(sum(o[0] for o in given) - 1) > 1e-6 or any(o[0] < 0 for o in given)):
            raise ValueError("the probabilities of outcomes() must add up to 1")
        listed = [outcome for outcome in given if outcome[0]]
        set_word(OUTCOMES, _Outcomes(listed))
        set_word(ANSWER, len(listed))


def outcome(rules: AnyRules, rng: AnyRandom, at: int, place: int, paid: int) -> None:
    """Its probability follows the rewards."""
    if hasattr(rules, "outcomes"):
        probability, state, rewards = instance_at(_Outcomes, word(OUTCOMES)).listed[place]
        _pay(rules, rewards, paid, 1.0)
        array_at(paid, int(rules.players) + 1, np.float64)[-1] = probability
        _report(rules, _position(rules, state))


def observe(rules: AnyRules, rng: AnyRandom, at: int, size: int, out: int) -> None:
    if hasattr(rules, "observe"):
        seen = np.asarray(rules.observe(instance_at(Position, at).state))
        if seen.size != size:
            raise ValueError("observe() must always give the same shape")
        found, place = array_at(out, size, np.float32), 0
        for number in elements(seen):
            found[place], place = number, place + 1


def resample(rules: AnyRules, rng: AnyRandom, at: int, player: int, array: int) -> None:
    if hasattr(rules, "resample"):
        state = rules.resample(instance_at(Position, at).state, player, rng)
        _report(rules, _position(rules, state))


def information(rules: AnyRules, rng: AnyRandom, at: int, player: int, ids: int) -> None:
    if hasattr(rules, "information_state"):
        position = instance_at(Position, at)
        found = array_at(ids, len(position.actions), np.int64)
        for place, action in enumerate(position.actions):
            found[place] = digest(0, action)
        seen = Seen()
        seen.known = rules.information_state(position.state, player)
        set_word(SEEN, seen)
        set_word(ANSWER, digest(0, seen.known))


def sample(rules: AnyRules, rng: AnyRandom, at: int, number: int, array: int) -> None:
    """The same position, with one action that has just been drawn."""
    if not hasattr(rules, "actions"):
        state = instance_at(Position, at).state
        _report(rules, Position(state, [rules.sample_action(state, rng)]))


def look(rules: AnyRules, rng: AnyRandom, at: int, edge: int, array: int) -> None:
    seen, place = Seen(), 0
    seen.position = position = instance_at(Position, at)
    if edge < len(position.actions):
        seen.action = position.actions[place := _place(rules, position, edge)]
    set_word(SEEN, seen)
    set_word(ANSWER, place)


def order(rules: AnyRules, rng: AnyRandom, at: int, count: int, places: int) -> None:
    if _iterates_over_sets():
        found = array_at(places, count, np.int64)
        for edge, place in enumerate(_order(rules, instance_at(Position, at))):
            found[edge] = place


ENTRIES = (
    *(start, step, playout, key, action_keys, priors, outcomes, outcome, observe),
    *(resample, information, sample, look, order),
)
START, STEP, PLAY_OUT, KEY, ACTION_KEYS, PRIORS, LIST_OUTCOMES, OUTCOME, OBSERVE = range(9)
RESAMPLE, INFORMATION, SAMPLE, LOOK, ORDER = range(OBSERVE + 1, len(ENTRIES))
#: Those that reach a position.
REACHING = START, STEP, OUTCOME, RESAMPLE, SAMPLE
#: In a log, it stands for the start of a playout.
FREE_GARBAGE = len(ENTRIES)
