"""What the enhancements do for a game in plain Python."""

import random
import statistics
from collections.abc import Iterator
from pathlib import Path

import chess
import pyspiel

from uct import Search, make_game
from uct.arena import tournament

from .measure import EXAMPLES, side_by_side
from .openspiel import peer_bot
from .tables import Figure, Row, share

_MATES, _MOST_SIMULATIONS = 10, 100_000


def plain_strength(seed: int, data: Path | None) -> Iterator[Row]:
    if data is None:
        raise FileNotFoundError("--data")
    othello = f"{data.with_name('cases')}/othello_mutable.py:Othello"
    for spec, seconds in (othello, 0.1), ("openspiel:hex", 0.02), ("openspiel:breakthrough", 0.02):
        agents = [f"best:time={seconds}", f"ucb1:time={seconds}"]
        yield _match(f"{Path(spec).name}, 40 games at {seconds} s", spec, agents, 40, seed, None)


def plain_cores(seed: int) -> Iterator[Row]:
    spec = "openspiel:breakthrough:rows=6,columns=6"
    game = make_game(spec)
    one, two = (Search.best(game, seed, threads, reuse=False) for threads in (1, 2))

    def count(search: Search) -> float:
        return search.run(game.position(), seconds=0.5).simulations

    for search in one, two:
        search.prepare()
    ours, alone, _ = side_by_side(lambda: count(two), lambda: count(one))
    work, ratio = f"{spec}, simulations in 0.5 s on two cores and on one", ours / alone
    yield Row(work, Figure(ours), Figure(alone), Figure(ratio, "x", ".1f"))
    agents = ["best:time=0.02,threads=2", "best:time=0.02"]
    yield _match("two cores against one, 100 games at 0.02 s", spec, agents, 100, seed, 1)


def mates(seed: int) -> Iterator[Row]:
    rng, game = random.Random(seed), make_game(f"{EXAMPLES}/chess_game.py:Chess")
    search, ours, theirs = Search.best(game, seed), list[int](), list[int]()
    for board in (_mate_in_two(rng) for _ in range(_MATES)):
        result = search.run(board, _MOST_SIMULATIONS)
        ours.append(result.simulations if result.proven else _MOST_SIMULATIONS)
        state = pyspiel.load_game("chess").new_initial_state(board.fen())
        bot = peer_bot(state, _MOST_SIMULATIONS, seed, solve=True)
        theirs.append(bot.mcts_search(state).explore_count)
    fewer = sum(a <= b for a, b in zip(ours, theirs, strict=True))
    middle, peer = statistics.median(ours), statistics.median(theirs)
    work = f"simulations to prove a mate in two: the median of {_MATES}, no more in {fewer}"
    yield Row(work, Figure(middle), Figure(peer), Figure(peer / middle, "x", ".1f"))


def _match(
    work: str, game: str, agents: list[str], games: int, seed: int, workers: int | None
) -> Row:
    players = tournament(game, agents, games, seed=seed, workers=workers).players
    score = next(player.score or 0 for player in players if player.agent == agents[0])
    return Row(work, share(score))


def _mate_in_two(rng: random.Random) -> chess.Board:
    """Pieces on random squares, until White can mate in two moves but not in one."""
    while True:
        board, pieces = chess.Board(None), "KQRBNPPkrnppp"
        squares = rng.sample(chess.SQUARES, len(pieces))
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, pieces), strict=True)))
        if board.is_valid() and not _can_mate(board, 1) and _can_mate(board, 2):
            return board


def _can_mate(board: chess.Board, moves: int) -> bool:
    for after in _following(board):
        if after.is_checkmate():
            return True
        can_go_on = moves > 1 and not after.is_game_over()
        if can_go_on and all(_can_mate(reply, moves - 1) for reply in _following(after)):
            return True
    return False


def _following(board: chess.Board) -> Iterator[chess.Board]:
    for move in board.legal_moves:
        after = board.copy(stack=False)
        after.push(move)
        yield after
