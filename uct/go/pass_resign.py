"""When to pass and when to resign. A search alone would play a decided game to its last point."""

from collections.abc import Callable

import numpy as np

from games.go import Go, GoState

from ..agents.learner import sensible_go_actions
from ..search.result import Result
from .ownership import FULL_PLAYOUTS, LATE, SURE, Count, count, liberties, liberties_after

RESIGN = "resign"
_HOPELESS, _ENOUGH_SIMULATIONS = 0.06, 1000
_AS_GOOD = 0.03  # the win rate that we give up, at most, for a more useful move
_QUICK_PLAYOUTS = 200
_FORGIVEN_SHARE, _POINTS_TO_EARN = 0.85, 2


def choose_move(
    game: Go,
    state: GoState,
    search: Callable[[GoState], Result],
    removes_dead: bool = True,
    may_resign: bool = True,
    playouts: int = FULL_PLAYOUTS,
    points: int | None = None,
) -> tuple[Result, str, int]:
    """One whole turn: the `search`'s result, the move to make, and the dynamic komi it assumed.

    `points` is that komi, if it is already chosen.
    """
    points = dynamic_komi(game, state) if points is None else points
    # A search looks no further than a pass that wins, but dead stones may have to be taken first.
    result = search(to_search(state, removes_dead or game.wins_by_passing(state), points))
    move = move_pass_or_resign(game, state, result, removes_dead, may_resign, points, playouts)
    return result, move, points


def dynamic_komi(game: Go, state: GoState) -> int:
    """The points that the player to move should pretend to have, if behind in a handicap game.

    Where every playout is lost, all moves look alike. With most of the deficit forgiven (dynamic
    komi), the search prefers the moves that catch up, and the pretence shrinks as they do.
    """
    if not state.compensation:
        return 0
    ownership = count(game, state, _QUICK_PLAYOUTS).ownership
    deficit = -_lead(game, state, ownership.sum())
    return max(round(_FORGIVEN_SHARE * deficit) - _POINTS_TO_EARN, 0)


def to_search(state: GoState, removes_dead: bool = True, extra_points: int = 0) -> GoState:
    """The position to give the search, in which the player to move has `extra_points`.

    If dead stones will come off, or the score is a pretence, the search must not expect a pass to
    end the game as it stands.
    """
    compensation = state.compensation + extra_points * (2 * state.player - 1)
    passes = 0 if removes_dead or extra_points else state.passes
    return state._replace(passes=passes, compensation=compensation)


def move_pass_or_resign(
    game: Go,
    state: GoState,
    result: Result,
    removes_dead: bool,
    may_resign: bool = True,
    extra_points: int = 0,
    playouts: int = FULL_PLAYOUTS,
) -> str:
    """The move to make after a search: its own, a more useful one, "pass" or "resign".

    If the game is counted with every stone alive, and not after someone `removes_dead` ones, a pass
    has to win as the board stands. `extra_points` is what `to_search` was given, and `playouts` is
    the most that the count may use.
    """
    needed = FULL_PLAYOUTS if _needs_full_count(game, state, result) else _QUICK_PLAYOUTS
    found = count(game, state, min(needed, max(playouts, _QUICK_PLAYOUTS)))
    sign = 1 - 2 * state.player
    lead = sign * (found.margin if removes_dead else game.score(state))
    beside_dead = liberties(game, state, found.dead & game.stones_of(state, 1 - state.player))
    if found.is_settled and lead > 0:  # it is won, so only a safe move against a dead stone is made
        targets = frozenset() if removes_dead else beside_dead - liberties(game, state, found.seki)
        return _best_among(game, result, targets, result.value - _AS_GOOD) or "pass"
    is_ending = found.is_settled and state.passes
    if may_resign and not is_ending and _is_lost(game, state, result, found, extra_points):
        return RESIGN
    if found.is_settled and (removes_dead or sign * found.margin <= min(lead, 0)):
        return "pass"  # there is nothing left to gain
    if game.wins_by_passing(state) and not removes_dead:
        return "pass"

    legal = frozenset(game.actions(state)[:-1])
    result = _sparing(game, state, result, found)
    if found.is_settled:  # all that is left is to take the dead stones off
        return _best_among(game, result, legal & beside_dead, 0) or result.move
    useful = legal - found.territory[state.player]
    if _has_no_means(result):
        useful &= sensible_go_actions(game, state)
        if _is_late(game, state):  # such a search cannot tell that an invasion will fail
            useful -= found.territory[1 - state.player]
            if not useful and removes_dead:
                return "pass"
    move = _best_among(game, result, useful, result.value - _AS_GOOD) or result.move
    # Once the opponent has passed, a move behind closed borders only drags a won game out.
    is_won_by_passing = removes_dead and state.passes and lead > 0
    return "pass" if is_won_by_passing and game.parse_move(move) in found.enclosed else move


def cleanup_move(game: Go, state: GoState, result: Result, playouts: int = FULL_PLAYOUTS) -> str:
    """A move towards capturing the opponent's dead stones, or "pass" once there are none.

    It is for a dispute about their status, in which a pass concedes that they live.
    """
    found = count(game, state, min(FULL_PLAYOUTS, max(playouts, _QUICK_PLAYOUTS)))
    if not (dead := found.dead & game.stones_of(state, 1 - state.player)):
        return "pass"
    legal = frozenset(game.actions(state)[:-1]) - found.neutral
    targets = legal & liberties(game, state, dead)
    if safe := frozenset(point for point in targets if liberties_after(game, state, point) > 1):
        return _best_among(game, result, safe, 0) or game.move_name(min(safe))
    # What is left is a sacrifice, or a move that must come first, such as a connection.
    least, sensible = result.value - _AS_GOOD, legal & sensible_go_actions(game, state)
    return (
        _best_among(game, result, targets, least)
        or _best_among(game, result, sensible, least)
        or _best_among(game, result, targets, 0)
        or "pass"
    )


def sparing_seki(game: Go, state: GoState, result: Result) -> Result:
    """`result`, unless its move would break a seki: then the best of the moves that do not."""
    if not _needs_full_count(game, state, result):
        return result
    spared = _sparing(game, state, result, count(game, state))
    if spared.move == result.move:
        return result
    dropped = tuple(move for move in result.moves if move not in spared.moves)
    return spared._replace(moves=spared.moves + dropped)


def _sparing(game: Go, state: GoState, result: Result, found: Count) -> Result:
    """Drop the moves that fill a seki. The search's playouts keep none, so it sees no harm."""
    eyes = found.territory[state.player] & liberties(game, state, found.seki)
    harmful = found.neutral | eyes - liberties(game, state, found.dead)
    moves = tuple(move for move in result.moves if game.parse_move(move.move) not in harmful)
    move, _, mean = moves[0]  # a pass is always left
    if move == result.move:
        return result._replace(moves=moves)
    other = result._replace(move=move, action=game.parse_move(move), line=(move,), moves=moves)
    return other._replace(value=mean or 0.0, proven=False)


def _best_among(game: Go, result: Result, points: frozenset[int], least: float) -> str | None:
    """The search's best move on one of `points` that has a win rate of at least `least`."""
    least = 0 if _has_no_means(result) else least
    good = (move for move, _, mean in result.moves if (mean or 0) >= least)
    return next((move for move in good if game.parse_move(move) in points), None)


def _has_no_means(result: Result) -> bool:
    """A weak level gives only its order of preference."""
    return all(move.mean is None for move in result.moves)


def _is_late(game: Go, state: GoState) -> bool:
    return len(game.stones(state)) >= LATE * game.size**2


def _needs_full_count(game: Go, state: GoState, result: Result) -> bool:
    """Whether the game may be about to end, or the search's move might break a seki."""
    return (
        _is_late(game, state)
        or bool(state.passes)
        or result.value < _HOPELESS
        or result.move == "pass"
        or liberties_after(game, state, game.parse_move(result.move)) <= 2
    )


def _is_lost(game: Go, state: GoState, result: Result, found: Count, extra_points: int) -> bool:
    """The search and the count must agree, and the opponent must have had time to go wrong.

    A search that is too small to be sure leaves it to the count, which must then be beyond doubt.
    """
    sign = 1 - 2 * state.player
    moves_made = max(state.turn // 2, len(game.stones_of(state, state.player)))
    is_large = result.simulations >= _ENOUGH_SIMULATIONS and not _has_no_means(result)
    is_sure = result.proven or is_large
    has_hope = not (_has_no_means(result) or extra_points) and result.value >= _HOPELESS
    if has_hope or sign * found.margin >= 0:
        return False
    if is_sure and not state.compensation:
        return found.is_settled or moves_made >= game.size
    # A handicap says that the opponent is the weaker player, so every doubtful point may be ours.
    at_best = np.where(sign * found.ownership < -SURE, -sign, sign).sum()
    is_late = found.is_settled or moves_made >= game.size**2 / 4
    # A weak level lets a close game be counted, unless it has passed and the opponent plays on.
    has_passed = found.is_settled and not game.stone_before_last(state)
    least = 0 if is_sure or has_passed else -game.size
    return is_late and max(_lead(game, state, at_best), sign * found.margin) < least


def _lead(game: Go, state: GoState, black_area_lead: float) -> float:
    """The lead of the player to move, after komi and handicap."""
    return (1 - 2 * state.player) * (float(black_area_lead) - game.komi - state.compensation)
