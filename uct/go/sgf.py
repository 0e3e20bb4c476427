"""Games of Go in SGF: reading the main line of a file's first game, and writing a new file."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from sgfmill import boards, sgf_grammar, sgf_properties

from bandit_core.support.checks import shown
from bandit_core.support.files import read_within
from games.game import numbered
from games.go import Go, GoState
from games.go.handicap import handicap_points
from games.go.other_rules import force_move
from games.go.rules import BLACK, WHITE

from .played_handicap import played_handicap
from .sgf_text import Node, SgfText, decode_sgf, new_tree, text_of, value_of

_MOST_MEGABYTES, _MOST_MOVES = 64, 2000
_COLOURS = "BW"
_SET_UP = ("AB", "AW", "AE")
_PLAYERS = {"b": BLACK, "black": BLACK, "1": BLACK, "w": WHITE, "white": WHITE, "2": WHITE}


class Turn(NamedTuple):
    state: GoState  # before the move, with its player to move
    move: str


class SgfRecord(NamedTuple):
    """The main line of a recorded game."""

    game: Go
    turns: list[Turn]
    final: GoState
    #: What the record does that our rules do not allow.
    departures: list[str]
    names: tuple[str, str]
    source: SgfText

    def states(self) -> list[GoState]:
        """The position before each move, and then the final one."""
        return [*(turn.state for turn in self.turns), self.final]


def read_sgf(path: str | os.PathLike[str]) -> SgfRecord:
    """The main line of the file's first game, or a ValueError that names the cause."""
    content = read_within(path, _MOST_MEGABYTES)
    try:
        return _record_in(decode_sgf(content))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def write_sgf(
    game: Go, start: GoState, moves: Iterable[tuple[int, str]], **properties: str
) -> bytes:
    """The stones of `start`, then each player's move. `properties` go in the root node."""
    texts = {"FF": "4", "GM": "1", "CA": "UTF-8", "SZ": str(game.size), "RU": "Chinese"}
    texts["KM"] = f"{game.komi:.1f}".removesuffix(".0")
    if start.compensation:
        texts["HA"] = str(start.compensation)
    root = {key: [value_of(text)] for key, text in (texts | properties).items()}
    for player, colour in enumerate(_COLOURS):
        if stones := game.stones_of(start, player):
            root[f"A{colour}"] = [_point(game, action) for action in sorted(stones)]
            root["PL"] = [_COLOURS[start.player].encode()]
    tree = new_tree([root, *(move_node(game, player, move) for player, move in moves)], [])
    return sgf_grammar.serialise_game_tree(tree)


def move_node(game: Go, player: int, move: str) -> Node:
    """The node in which `player` makes `move`."""
    return {_COLOURS[player]: [_point(game, game.parse_move(move))]}


def mover_in(node: Node) -> int | None:
    """Who moves in a node, if anyone does."""
    return BLACK if "B" in node else WHITE if "W" in node else None


def area_komi(komi: float) -> float:
    """A count by area is whole, so any fraction of a point decides the same games as a half."""
    return komi if komi % 1 == 0 else komi // 1 + 0.5


def _record_in(source: SgfText) -> SgfRecord:
    nodes: list[Node] = list(sgf_grammar.main_sequence_iter(source.first_game()))
    if _first(nodes[:1], "GM") not in ("", "1"):
        raise ValueError("it is not a game of Go")
    if any("" in node for node in nodes):
        raise ValueError("a property's name is in lower case: SGF needs capitals, as in B[ee]")
    game = Go(_size(nodes[0]), _komi(nodes))
    state, turns, departures = _start(game, nodes), list[Turn](), list[str]()
    played = 0
    for node in nodes:
        if any(key in node for key in _SET_UP):
            state = _after_set_up(game, state, node)
            if turns:
                departures.append(f"stones are set up after move {len(turns)}")
        if "PL" in node:
            if (name := text_of(node["PL"][0])).lower() not in _PLAYERS:
                raise ValueError(f"PL names no player: {shown(name)}")
            state = game.with_turn(state, _PLAYERS[name.lower()])
        if (player := mover_in(node)) is None:
            continue
        if (number := len(turns) + 1) > _MOST_MOVES:
            raise ValueError(f"it has over {_MOST_MOVES:,} moves")
        if "B" in node and "W" in node:
            raise ValueError(f"move {number} has both B and W: a semicolon is missing")
        action = _action(game, node, number)
        played = played_handicap(game, state, player, action, played)
        state = game.with_turn(state, player)
        turns.append(Turn(state, game.move_name(action)))
        if not game.is_legal(state, action):
            departures.append(f"move {number}: {game.why_illegal(state, action)}")
        with numbered(number, turns[-1].move):
            state = force_move(game, state, action)
    if points := _compensation(game, nodes, turns, state, played):
        turns = [Turn(before._replace(compensation=points), move) for before, move in turns]
        state = state._replace(compensation=points)
    return SgfRecord(
        game, turns, state, departures, (_first(nodes, "PB"), _first(nodes, "PW")), source
    )


def _first(nodes: list[Node], key: str) -> str:
    """Facts about the game may be in any node of the main line, not only in the root."""
    return next((text_of(node[key][0]) for node in nodes if key in node), "")


def _size(root: Node) -> int:
    width, _, height = map(str.strip, (_first([root], "SZ") or "19").partition(":"))
    if height and height != width:
        raise ValueError(f"the board is not square: {shown(f'{width}x{height}')}")
    if not (re.fullmatch("[0-9]{1,9}", width) and 2 <= int(width) <= 13):
        raise ValueError(f"the board is too large or small: {shown(width)}, not 2 to 13")
    return int(width)


def _komi(nodes: list[Node]) -> float:
    text = _first(nodes, "KM")
    if not re.fullmatch(r"([-+]?([0-9]{1,15}[.,]?[0-9]*|[.,][0-9]+))?", text):
        raise ValueError(f"the komi {shown(text)} is not a number")
    komi = float(text.replace(",", ".") or 0)
    is_from_fox = any(b"foxwq" in name.lower() for name in nodes[0].get("AP", ()))
    if is_from_fox and komi % 25 == 0:  # it writes hundredths, unless an editor has mended them
        komi /= 100
    is_in_stones = komi % 0.5 == 0.25  # a Chinese count gives half of the difference in points
    return area_komi(2 * komi if is_in_stones else komi)


def _declared_handicap(game: Go, nodes: list[Node]) -> int | None:
    text = _first(nodes, "HA")
    if text and not (re.fullmatch("[0-9]{1,9}", text) and int(text) < game.size**2):
        raise ValueError(f"the handicap {shown(text)} is not a number of stones for this board")
    return int(text) if text else None


def _start(game: Go, nodes: list[Node]) -> GoState:
    """White starts a game whose handicap is declared, unless Black is to play its stones.

    If the record neither sets them up nor plays them, they go on the usual points.
    """
    stones = _declared_handicap(game, nodes) or 0
    opening = next((node for node in nodes if node.keys() & {"AB", "AW", "B", "W"}), {})
    if stones >= 2 and "AB" in opening:
        return game.with_turn(game.position(), WHITE)
    if stones < 2 or opening.keys() & {"AW", "B"}:
        return game.position()
    try:
        return game.set_up(handicap_points(game, stones), (), WHITE)
    except ValueError as error:
        raise ValueError(f"HA[{stones}] comes with no stones (AB), and {error}") from None


def _compensation(
    game: Go, nodes: list[Node], turns: list[Turn], final: GoState, played: int
) -> int:
    """White's points for the handicap: one a stone, unless the record's rules count by area and
    say otherwise. `played` is the handicap that the moves show.
    """
    start = next((state for state, move in turns if state.player and move != "pass"), final)
    black, white = (len(game.stones_of(start, player)) for player in (BLACK, WHITE))
    stones = _declared_handicap(game, nodes)
    if stones is None:  # then Black's set-up stones alone, with White to move, are one too
        first = turns[0].state if turns else final
        stones = len(game.stones(first)) if first.player == WHITE and not white else played
    stones, rules = min(stones, black), _first(nodes, "RU").lower()
    if stones < 2 or re.match("nz|new.?zealand|tromp", rules):
        return 0
    return stones - bool(re.match("aga|bga|french", rules))


def _after_set_up(game: Go, state: GoState, node: Node) -> GoState:
    """Setting up stones is no move, so the turn stays as it is."""
    board, context = boards.Board(game.size), sgf_properties.Presenter(game.size, "UTF-8")
    black, white = ([divmod(a, game.size) for a in game.stones_of(state, p)] for p in (0, 1))
    board.apply_setup(black, white, ())
    try:
        changes = [context.interpret(key, node[key]) if key in node else () for key in _SET_UP]
    except ValueError:
        raise ValueError("its set-up stones are off the board") from None
    board.apply_setup(*changes)
    stones = board.list_occupied_points()
    blacks, whites = ([r * game.size + c for who, (r, c) in stones if who == s] for s in "bw")
    return game.set_up(blacks, whites, state.player)


def _action(game: Go, node: Node, number: int) -> int:
    value = (node.get("B") or node["W"])[0].strip()
    try:
        point = sgf_properties.interpret_go_point(value, game.size)
    except ValueError:
        raise ValueError(f"move {number} is off the board") from None
    return game.size**2 if point is None else point[0] * game.size + point[1]


def _point(game: Go, action: int) -> bytes:
    point = None if action == game.size**2 else divmod(action, game.size)
    return sgf_properties.serialise_go_point(point, game.size)
