"""Breakthrough at three speeds. docs/compiled-games.md explains each.

A pawn moves one square forward, straight or diagonally, and takes only diagonally. Whoever reaches
the far row wins, as does whoever takes the last opposing pawn.
"""

from dataclasses import dataclass

import games
from games import Duel, lowest_bit


class Breakthrough:
    players = 2
    return_range, constant_sum = (0, 1), 1

    def initial_state(self):
        return [[0] * 8, [0] * 8, *([None] * 8 for _ in range(4)), [1] * 8, [1] * 8], 0

    def player(self, state):
        return state[1]

    def actions(self, state):
        board, player = state
        if 1 in board[0] or 0 in board[7]:
            return []
        moves, forward = [], -1 if player else 1
        for row in range(8):
            for column in range(8):
                if board[row][column] == player:
                    for to in range(max(column - 1, 0), min(column + 2, 8)):
                        there = board[row + forward][to]
                        if there is None or (there != player and to != column):
                            moves.append((row, column, row + forward, to))
        return moves

    def step(self, state, action, rng):
        board, player = [row.copy() for row in state[0]], state[1]
        row, column, to_row, to_column = action
        board[row][column], board[to_row][to_column] = None, player
        has_won = to_row in (0, 7) or not any(1 - player in row for row in board)
        return (board, 1 - player), (1 - player, player) if has_won else (0, 0)

    def move_name(self, action):
        row, column, to_row, to_column = action
        return f"{'abcdefgh'[column]}{row + 1}{'abcdefgh'[to_column]}{to_row + 1}"

    def show(self, state):
        marks = {0: "x", 1: "o", None: "."}
        rows = [f"{n} {' '.join(map(marks.get, row))}" for n, row in enumerate(state[0], 1)]
        return "\n".join([*reversed(rows), "  a b c d e f g h"])


@games.compiled
class CompiledBreakthrough(Breakthrough):
    """The line could as well stand on the class above."""


BOARD, FIRST_ROW, LAST_ROW, A_FILE = 2**64 - 1, 0xFF, 0xFF << 56, 0x0101010101010101


@dataclass(frozen=True)
class BitBreakthrough(Duel):
    """A set of squares is the bits of a number, and the action 64 * a + b moves from a to b."""

    max_actions = 48

    def initial_state(self):
        return 0xFFFF, 0xFFFF << 48, 0

    def player(self, state):
        return state[2]

    def is_over(self, state):
        own, other, player = state
        return own == 0 or other & (LAST_ROW if player else FIRST_ROW) != 0

    def list_actions(self, state, out):
        (own, other, player), count = state, 0
        ahead, forward = (own >> 8, -8) if player else (own << 8, 8)
        for side, targets in (
            (-1, (ahead & ~A_FILE) >> 1 & ~own),
            (0, ahead & ~(own | other)),
            (1, ahead << 1 & ~A_FILE & ~own & BOARD),
        ):
            while targets:
                out[count] = 65 * lowest_bit(targets) - 64 * (forward + side)
                targets, count = targets & targets - 1, count + 1
        return count

    def next_state(self, state, action):
        start, end = 1 << action // 64, 1 << action % 64
        return state[1] & ~end, state[0] ^ start ^ end, 1 - state[2]

    def final_rewards(self, state):
        return state[2], 1 - state[2]
