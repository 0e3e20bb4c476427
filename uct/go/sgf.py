"""Games of Go from SGF files: the main line of the first game."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from sgfmill import boards, sgf, sgf_grammar

from bandit_core.checks import shown
from bandit_core.files import read_within
from games.game import numbered
from games.go import Go, GoState

_MOST_MEGABYTES, _MOST_MOVES = 64, 2000
_COLOURS = "bw"


class Turn(NamedTuple):
    state: GoState  # before the move, with its player to move
    move: str


class Kifu(NamedTuple):
    game: Go
    turns: list[Turn]
    final: GoState
    #: What the record does that our rules do not allow; the position is then set up afresh.
    departures: list[str]
    names: tuple[str, str]


def read_sgf(path: str | os.PathLike[str]) -> Kifu:
    content = read_within(path, _MOST_MEGABYTES)
    try:
        return _kifu(_first_game(content))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def write_sgf(
    game: Go, start: GoState, moves: Iterable[tuple[int, str]], **properties: Any
) -> bytes:
    """The stones of `start`, then each player's move. `properties` go in the root node."""
    tree, board = sgf.Sgf_game(game.size), game.board(game.with_turn(start, 0))
    for key, value in ({"KM": game.komi, "RU": "Chinese"} | properties).items():
        tree.get_root().set(key, value)
    if board.own | board.other:
        stones = (
            [divmod(a, game.size) for a in game.actions_at(s)] for s in (board.own, board.other)
        )
        tree.get_root().set_setup_stones(*stones)
        tree.get_root().set("PL", _COLOURS[start.player])
    for player, move in moves:
        point = None if move == "pass" else divmod(game.parse_move(move), game.size)
        tree.extend_main_sequence().set_move(_COLOURS[player], point)
    return tree.serialise()


def _first_game(content: bytes) -> Any:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ValueError(
            "its encoding is UTF-16, which SGF readers do not support: save it as UTF-8"
        )
    coarse = sgf_grammar.parse_sgf_game(content)
    root = coarse.sequence[0]
    if root.get("GM", [b"1"])[0].strip() != b"1":
        raise ValueError("it is not a game of Go")
    width, _, height = root.get("SZ", [b"19"])[0].strip().partition(b":")
    if height and height != width:
        raise ValueError(
            f"the board is not square: {shown((width + b'x' + height).decode('latin-1'))}"
        )
    if not (width.isdigit() and 2 <= int(width) <= 13):
        raise ValueError(
            f"the board is too large or small: {shown(width.decode('latin-1'))}, not 2 to 13"
        )
    root["SZ"] = [width]
    encoding = shown(root.get("CA", [b""])[0].decode("latin-1"))
    return _read(lambda: sgf.Sgf_game.from_coarse_game_tree(coarse), f"unknown encoding {encoding}")


def _kifu(tree: Any) -> Kifu:
    root, departures = tree.get_root(), []
    komi = (
        root.get_raw("KM").decode("latin-1").strip().replace(",", ".")
        if root.has_property("KM")
        else ""
    )
    try:
        game = Go(tree.get_size(), area_komi(float(komi or 0)))
    except (ValueError, OverflowError):
        raise ValueError(f"the komi {shown(komi)} is not a number") from None
    board, state, turns = boards.Board(game.size), game.position(), list[Turn]()
    for node in tree.main_sequence_iter():
        if node.has_setup_stones():
            board.apply_setup(*_read(node.get_setup_stones, "its set-up stones are off the board"))
            state = _state_of(game, board, int(not turns and not node.has_property("AW")))
            if turns:
                departures.append(f"stones are set up after move {len(turns)}")
        if node.has_property("PL"):
            state = game.with_turn(
                state, _COLOURS.index(_read(lambda n=node: n.get("PL"), "PL names no player"))
            )
        number = len(turns) + 1
        colour, point = _read(node.get_move, f"move {number} is off the board")
        if colour is None:
            continue
        if number > _MOST_MOVES:
            raise ValueError(f"it has over {_MOST_MOVES:,} moves")
        action = game.size**2 if point is None else point[0] * game.size + point[1]
        state = game.with_turn(state, _COLOURS.index(colour))
        turns.append(Turn(state, game.move_name(action)))
        with numbered(number, turns[-1].move):
            state = _after(game, state, action, board, departures, number)
    return Kifu(game, turns, state, departures, (_name(root, "PB"), _name(root, "PW")))


def _after(
    game: Go, state: GoState, action: int, board: Any, departures: list[str], number: int
) -> GoState:
    if action in game.stones(state):
        raise ValueError(game.why_illegal(state, action))
    if action < game.size**2:
        board.play(*divmod(action, game.size), _COLOURS[state.player])
    if game.is_legal(state, action):
        return game.step(state, action)[0]
    departures.append(f"move {number}: {game.why_illegal(state, action)}")
    return _state_of(game, board, 1 - state.player)


def _state_of(game: Go, board: Any, player: int) -> GoState:
    stones = board.list_occupied_points()
    black, white = (
        [r * game.size + c for who, (r, c) in stones if who == colour] for colour in _COLOURS
    )
    return game.set_up(black, white, player)


def area_komi(komi: float) -> float:
    """A count by area is whole, so any fraction of a point decides the same games as a half."""
    return komi if komi % 1 == 0 else komi // 1 + 0.5


def _read(read: Any, problem: str) -> Any:
    try:
        return read()
    except ValueError:
        raise ValueError(problem) from None


def _name(root: Any, key: str) -> str:
    if not root.has_property(key):
        return ""
    return sgf_grammar.simpletext_value(root.get_raw(key)).decode(root.get_encoding(), "replace")
