"""Go with dictionaries and flood fills. A board maps (row, column) to 0 (Black) or 1 (White)."""

import itertools

from .reference_uct import pick


class SlowGo:
    def __init__(self, size):
        self.points = list(itertools.product(range(size), repeat=2))
        self.size, self.player, self.boards = size, 0, [{}]

    @property
    def board(self):
        return self.boards[-1]

    def near(self, point, steps=((0, 1), (1, 0), (0, -1), (-1, 0))):
        around = [(point[0] + down, point[1] + across) for down, across in steps]
        return [(r, c) for r, c in around if 0 <= r < self.size and 0 <= c < self.size]

    def region(self, board, start):
        """The points joined to `start` that hold what it holds, and what borders on them."""
        inside, border, todo = {start}, set(), [start]
        while todo:
            for point in self.near(todo.pop()):
                if board.get(point) != board.get(start):
                    border.add(board.get(point))
                elif point not in inside:
                    inside.add(point)
                    todo.append(point)
        return inside, border

    def after(self, point):
        """The board after a stone on `point`; None if that is occupied or suicide."""
        if point in self.board:
            return None
        board = self.board | {point: self.player}
        for neighbour in self.near(point):
            if board.get(neighbour) == 1 - self.player:
                chain, border = self.region(board, neighbour)
                if None not in border:
                    board = {p: colour for p, colour in board.items() if p not in chain}
        return board if None in self.region(board, point)[1] else None

    def legal(self, forbidden):
        return [p for p in self.points if (b := self.after(p)) is not None and b not in forbidden]

    def actions(self):
        return [self.points.index(point) for point in self.legal(self.boards)] + [self.size**2]

    def play(self, action):
        self.boards.append(
            self.board if action == self.size**2 else self.after(self.points[action])
        )
        self.player = 1 - self.player

    def is_own_eye(self, point):
        corners = self.near(point, ((1, 1), (1, -1), (-1, 1), (-1, -1)))
        opposing = sum(self.board.get(corner) == 1 - self.player for corner in corners)
        enclosed = all(self.board.get(p) == self.player for p in self.near(point))
        return enclosed and opposing < (2 if len(corners) == 4 else 1)

    def black_lead(self):
        lead = 0
        for point in self.points:
            owners = (
                {self.board[point]} if point in self.board else self.region(self.board, point)[1]
            )
            lead += (owners == {0}) - (owners == {1})
        return lead

    def play_out(self, passes, rng):
        for _ in range(3 * self.size**2):
            moves = [p for p in self.legal(self.boards[-2:-1]) if not self.is_own_eye(p)]
            self.play(self.points.index(pick(moves, rng.word())) if moves else self.size**2)
            passes = 0 if moves else passes + 1
            if passes == 2:
                break
        return self.black_lead()
