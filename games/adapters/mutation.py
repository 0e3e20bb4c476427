"""Find a plain game whose `step` changes the state that it is given, before that does harm."""

import contextlib
import copy
import random
from time import perf_counter

from ..contents import contents_of
from ..game import AnyState, Game

_PROBING_STEPS = 100
_PROBING_SECONDS = 0.25  # for states that are slow to copy


def refuse_mutation(game: Game, root: AnyState, may_probe: bool) -> None:
    """Play at random from copies of `root`, and raise an error if a step changes its state."""
    is_found = False
    # A state may not survive copying. A real fault in the game shows again in the search.
    with contextlib.suppress(Exception):
        is_found = _finds_mutation(game, root, _PROBING_STEPS if may_probe else 1)
    if is_found:
        raise mutation_error(game)


def mutation_error(game: Game) -> ValueError:
    return ValueError(
        f"{game.name}.step changes the state that it is given: give the game a copy(state) that "
        "copies all of it"
    )


def future_of(game: Game, state: AnyState, seed: int, steps: int = _PROBING_STEPS) -> list[object]:
    """What one random line of play from `state` looks like to a search."""
    chooser, future = random.Random(seed), list[object]()
    while len(future) < steps and (actions := game.actions(state)):
        player, rng = game.player(state), game.new_rng(len(future))
        state, rewards = game.advance(game.copy(state, 1), chooser.choice(actions), rng)
        future.append((player, contents_of(actions), tuple(rewards)))
    return future


def _finds_mutation(game: Game, root: AnyState, steps: int) -> bool:
    chooser, rng, state = random.Random(0), game.new_rng(0), copy.deepcopy(root)
    deadline = perf_counter() + _PROBING_SECONDS
    for step in range(steps):
        if perf_counter() > deadline:
            break
        if not game.actions(state):
            state = copy.deepcopy(root)
        action, before = chooser.choice(game.actions(state)), copy.deepcopy(state)
        contents = contents_of(state)
        following = game.advance(game.copy(state, 1), action, rng)[0]
        # A state may fill in a cache of its own, which changes nothing that a search can see.
        if contents_of(state) != contents:
            first, again, now = (
                future_of(game, copy.deepcopy(each), step, steps)
                for each in (before, before, state)
            )
            if not first == again == now:
                return True
        state = following
    return False
