"""Chess by way of python-chess (`pip install chess`): `uct play examples/chess_game.py:Chess`."""

import chess


class Chess:
    players, return_range, constant_sum = 2, (0, 1), 1

    def initial_state(self):
        return chess.Board()

    def copy(self, board):
        return board.copy(stack=board.halfmove_clock)  # all the moves that a repetition can span

    def player(self, board):
        return 0 if board.turn == chess.WHITE else 1

    def actions(self, board):
        return [] if board.is_game_over() else list(board.legal_moves)

    def step(self, board, move, rng):
        board.push(move)
        return board, {"1-0": (1, 0), "0-1": (0, 1), "1/2-1/2": (0.5, 0.5), "*": (0, 0)}[
            board.result()
        ]
