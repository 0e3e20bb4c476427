"""Handicap stones that arrive as ordinary moves, as some servers and records give them."""

from games.go import Go, GoState
from games.go.rules import BLACK


def played_handicap(game: Go, before: GoState, player: int, action: int, stones: int) -> int:
    """The handicap after `player` makes a move, if it was `stones` in the state `before`.

    It is the stones that Black opens with in a row. Any other move out of turn shows that a
    position is being set up, which has none. After a pass, either side may resume the game.
    """
    if player == before.player or before.passes:
        return stones
    is_opening = before.turn == len(game.stones_of(before, BLACK)) == len(game.stones(before))
    return before.turn + 1 if is_opening and player == BLACK and action != game.size**2 else 0
