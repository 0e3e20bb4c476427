"""A program that makes an OpenSpiel game and plays it a little, in a process of its own.

OpenSpiel checks few of its settings, and a bad one can end the process or fill its memory. The
program reads `[sys.path, name, parameters]` as JSON. It imports nothing of ours, to start quickly.
"""

import json
import random
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyspiel

MOST_BYTES = 2 * 2**30
_GAMES, _MOST_STEPS = 3, 1200  # of all the games together
_STEPS_A_LOOK = 50


def _play(name: str, parameters: dict[str, object]) -> None:
    import pyspiel

    if name not in pyspiel.registered_names():
        return  # It is written in Python, and was registered by the program that asks.
    game, chooser, steps = pyspiel.load_game(name, parameters), random.Random(0), 0
    for _ in range(_GAMES):
        state, has_moved = game.new_initial_state(), False
        while steps < _MOST_STEPS and not state.is_terminal():
            is_joint = state.is_simultaneous_node()
            movers = range(game.num_players()) if is_joint else [state.current_player()]
            if movers[0] >= game.num_players():
                sys.exit(f"it has no player {movers[0]}")
            if not any(choices := [state.legal_actions(mover) for mover in movers]):
                sys.exit("it reaches a state that has no moves and is not the end")
            if not state.is_chance_node() and (not has_moved or steps % _STEPS_A_LOOK == 0):
                _look_at(state, movers[0])
                has_moved = True
            if is_joint:
                state.apply_actions([chooser.choice(actions or [-1]) for actions in choices])
            else:
                state.apply_action(chooser.choice(choices[0]))
            steps += 1
        if state.is_terminal() and not has_moved:
            sys.exit("it ends before anyone has moved")
        state.returns()


def _look_at(state: "pyspiel.State", player: int) -> None:
    """Ask for all that the adapter asks of a state."""
    str(state)
    for action in state.legal_actions(player):
        state.action_to_string(player, action)
    if state.get_game().get_type().provides_observation_tensor:
        state.observation_tensor(player)


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    sys.path[:], *given = json.load(sys.stdin)
    try:
        _play(*given)
    except MemoryError:
        sys.exit(f"it needs over {MOST_BYTES >> 30} GB of memory")
    except (RuntimeError, ValueError, IndexError) as error:
        sys.exit(" ".join(str(error).split()))
