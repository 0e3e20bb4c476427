"""Connect Four with text and no bits. A board is seven columns, each a string from the bottom."""

import functools

EMPTY = ("",) * 7


def open_columns(board):
    return [column for column, discs in enumerate(board) if len(discs) < 6]


def after(board, column):
    disc = "XO"[len("".join(board)) % 2]
    return (*board[:column], board[column] + disc, *board[column + 1 :])


def wins(board, column):
    """Whether a disc in `column` makes four in a line."""
    row, board = len(board[column]), after(board, column)
    for across, up in (1, 0), (0, 1), (1, 1), (1, -1):
        cells = [(column + n * across, row + n * up) for n in range(-3, 4)]
        line = [board[c][r] if 0 <= c < 7 and 0 <= r < len(board[c]) else "." for c, r in cells]
        if 4 * board[column][row] in "".join(line):
            return True
    return False


def can_win_at_once(board):
    return any(wins(board, column) for column in open_columns(board))


@functools.cache
def value(board):
    """For the player to move: 1, 0.5 or 0."""
    if can_win_at_once(board):
        return 1
    best = 0 if open_columns(board) else 0.5
    for column in open_columns(board):
        if best < 1:
            best = max(best, 1 - value(after(board, column)))
    return best


def careful_game(rng, length):
    """Random moves, none of which lets the opponent win at once, and the board that they leave."""
    moves, board = "", EMPTY
    while len(moves) < length:
        if safe := [c for c in open_columns(board) if not can_win_at_once(after(board, c))]:
            column = rng.choice(safe)
            moves, board = moves + str(column + 1), after(board, column)
        else:
            moves, board = "", EMPTY
    return moves, board
