"""When to pass and when to resign. A search alone would play a decided game to its last point."""

from games.go import Go, GoState

from ..result import Result
from .ownership import count, liberties

RESIGN = "resign"
_HOPELESS, _ENOUGH_SIMULATIONS = 0.06, 1000
_AS_GOOD = 0.03  # the win rate that we give up, at most, for a more useful move


def to_search(state: GoState, removes_dead: bool = True) -> GoState:
    """If dead stones will come off, the search must not expect a pass to count them as alive."""
    return state._replace(passes=0) if removes_dead else state


def mannerly_move(
    game: Go, state: GoState, result: Result, removes_dead: bool, may_resign: bool = True
) -> str:
    """The move to make after a search: its own, a more useful one, "pass" or "resign".

    If the game is counted with every stone alive, and not after someone `removes_dead` ones, a pass
    has to win as the board stands.
    """
    found, sign = count(game, state, playouts=200), 1 - 2 * state.player
    lead = sign * (found.margin if removes_dead else game.score(state))
    if found.is_settled and lead > 0:
        return "pass"
    is_sure = result.proven or result.simulations >= _ENOUGH_SIMULATIONS
    is_lost = result.value < _HOPELESS and sign * found.margin < 0
    if may_resign and is_sure and is_lost and not (found.is_settled and state.passes):
        return RESIGN
    if found.is_settled and (removes_dead or sign * found.margin <= min(lead, 0)):
        return "pass"  # there is nothing left to gain
    if result.move == "pass" and lead > 0 and state.passes and not removes_dead:
        return "pass"  # it ends the game, won

    mine, legal = found.territory[state.player], frozenset(game.actions(state)[:-1])
    useful = legal - mine
    if found.is_settled:  # all that is left is to take the dead stones off
        theirs = found.dead & game.actions_at(game.board(state).other)
        useful = legal & liberties(game, state, theirs)
    for move, _, mean in result.moves:
        is_as_good = found.is_settled or (mean or 0) >= result.value - _AS_GOOD
        if game.parse_move(move) in useful and is_as_good:
            return move
    return result.move
