"""What the signatures of a plain game's members say about its kind."""

import contextlib
import functools
import inspect
import random
from collections.abc import Callable, Mapping

import numpy as np

from ..game import AnyRules, AnyState

_PROBING_STEPS = 200


def takes(rules: AnyRules, member: str, parameter: str) -> bool:
    """Whether the game has that member, and the member has a parameter of that name."""
    return parameter in _parameters(rules, member)


def needs(rules: AnyRules, member: str, count: int) -> bool:
    """Whether the game has that member, and the member needs that many arguments."""
    return sum(_parameters(rules, member).values()) == count


def is_simultaneous(rules: AnyRules, may_probe: bool) -> bool:
    """Whether several players are known to move at once.

    A game of single moves may have an optional `player` for its own use. So such a game counts as
    one of single moves until several movers are met, here or at any later step.
    """
    if needs(rules, "actions", 2):
        return True
    if not takes(rules, "actions", "player"):
        return False
    rng, chooser = np.random.default_rng(0), random.Random(0)
    state: AnyState = None
    actions: AnyState = ()
    for _ in range(_PROBING_STEPS if may_probe else 1):
        if len(actions):
            own = rules.copy(state) if hasattr(rules, "copy") else state
            state = rules.step(own, actions[chooser.randrange(len(actions))], rng)[0]
        else:
            state = rules.initial_state(*[rng] * takes(rules, "initial_state", "rng"))
        if has_several_movers(rules, state):
            return True
        actions = rules.actions(state)
    return False


def has_several_movers(rules: AnyRules, state: AnyState) -> bool:
    with contextlib.suppress(Exception):  # a finished game need have no player
        return isinstance(rules.player(state), tuple | list | range)
    return False


def _parameters(rules: AnyRules, member: str) -> Mapping[str, bool]:
    method = getattr(rules, member, None)
    if inspect.ismethod(method):
        return _parameters_of(method.__func__, 1)
    return _parameters_of(method, 0) if inspect.isfunction(method) else {}


@functools.lru_cache(maxsize=256)
def _parameters_of(function: Callable[..., object], bound: int) -> Mapping[str, bool]:
    """For each one, whether it has to be given."""
    return {
        each.name: each.default is each.empty
        for each in list(inspect.signature(function).parameters.values())[bound:]
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
