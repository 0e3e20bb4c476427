"""Perfect tic-tac-toe, by plain minimax."""

import functools

from games import TicTacToe

GAME = TicTacToe()


@functools.cache
def value(state):
    """For the player to move."""
    if outcome := GAME.outcome(state):
        return outcome[GAME.player(state)]
    return max(1 - value(GAME.play(state, move)) for move in GAME.moves(state))


def unfinished_positions():
    layer, found = {GAME.position()}, []
    while layer := {state for state in layer if GAME.moves(state)}:
        found += sorted(layer)
        layer = {GAME.play(state, move) for state in layer for move in GAME.moves(state)}
    return found


def is_best(state, move):
    return 1 - value(GAME.play(state, move)) == value(state)
