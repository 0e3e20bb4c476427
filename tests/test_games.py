import functools
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games import ConnectFour, Go, TicTacToe
from games.diagram import diagram

GAMES = [TicTacToe(), ConnectFour(), Go(5)]


@pytest.mark.parametrize(
    ("game", "peer_name"), [(TicTacToe(), "tic_tac_toe"), (ConnectFour(), "connect_four")]
)
def test_random_games_agree_with_openspiel(game, peer_name):
    peer_game = pytest.importorskip("pyspiel").load_game(peer_name)
    rng = random.Random(0)
    for _ in range(3000):
        state, peer = game.position(), peer_game.new_initial_state()
        while not peer.is_terminal():
            assert game.actions(state) == peer.legal_actions()
            assert (game.player(state), game.outcome(state)) == (peer.current_player(), None)
            action = rng.choice(peer.legal_actions())
            state, rewards = game.step(state, action)
            peer.apply_action(action)
        assert game.moves(state) == []
        assert game.outcome(state) == rewards == tuple((r + 1) / 2 for r in peer.returns())


def test_tic_tac_toe_has_its_known_size():
    game = TicTacToe()

    @functools.cache
    def games_from(state):
        return sum(games_from(game.play(state, move)) for move in game.moves(state)) or 1

    assert games_from(game.position()) == 255_168
    assert games_from.cache_info().currsize == 5_478


@pytest.mark.parametrize(
    ("game", "moves", "outcome"),
    [
        (ConnectFour(), "211131416572345677654327654322345677654321", (0, 1)),
        (TicTacToe(), "a1 b1 c1 a2 b2 c2 b3 a3 c3", (1, 0)),
    ],
)
def test_the_move_that_fills_the_board_can_win(game, moves, outcome):
    assert game.outcome(game.position(moves)) == outcome


@pytest.mark.parametrize(
    ("game", "moves", "message"),
    [
        (ConnectFour(), "4444444", r"move 7 \('4'\): column 4 is full"),
        (ConnectFour(), "12121213", r"move 8 \('3'\): the game is over"),
        (ConnectFour(), "448", r"move 3 \('8'\): a move is a column from 1 to 7"),
        (ConnectFour(), "4 -1", r"move 2 \('-'\)"),
        (TicTacToe(), "b2 B2", r"move 2 \('B2'\): b2 is occupied"),
        (TicTacToe(), "d1", r"move 1 .* a1 to c3"),
        (Go(), "e5 e5", r"move 2 \('e5'\): E5 is occupied"),
        (Go(), "I5", "no column I"),
        (Go(5), "A6", "A1 to E5"),
        (Go(), "A2 E5 B1 A1", "move 4 .* suicide"),
        (Go(), "pass pass e5", "move 3 .* the game is over"),
        (Go(), 5, "must be text"),
    ],
)
def test_an_illegal_move_is_named_with_its_number(game, moves, message):
    with pytest.raises(ValueError, match=message):
        game.position(moves)


@pytest.mark.parametrize(
    ("game", "clean", "variants"),
    [
        (ConnectFour(), "4453", ["4 4 5 3", "4,4, 5,3,", " 44\r\n53\n", [4, 4, "5", "3"]]),
        (TicTacToe(), "a1 b2", ["A1,B2", "\ta1 ;b2\r\n\r\n", ["a1", " B2"]]),
        (Go(), "E5 pass J9", ["e5, PASS,j9", "E5\nPass\nJ9\n"]),
    ],
)
def test_moves_as_people_type_them(game, clean, variants):
    assert {game.position(moves) for moves in variants} == {game.position(clean)}


@given(st.sampled_from(GAMES), st.text(max_size=12))
def test_any_text_is_a_position_or_a_printable_error(game, text):
    try:
        game.check_state(game.position(text))
    except ValueError as error:
        assert str(error).startswith("move ")
        assert str(error).isprintable()


@given(st.sampled_from(GAMES), st.randoms(use_true_random=False))
def test_playing_never_changes_a_state(game, rng):
    state = game.position()
    while moves := game.moves(state):
        before = pickle.dumps(state)
        following = game.play(state, rng.choice(moves))
        assert pickle.dumps(state) == before
        assert following != state
        state = following
    assert sum(game.outcome(state)) == 1


@pytest.mark.parametrize(
    ("game", "state"),
    [
        (TicTacToe(), ConnectFour().position("7")),
        (ConnectFour(), TicTacToe().position("b2")),
        (ConnectFour(), "4453"),
        (Go(9), Go(7).position()),
        (Go(9), None),
    ],
)
def test_another_games_state_is_refused(game, state):
    with pytest.raises(ValueError, match="not a position of"):
        game.moves(state)


def test_the_diagram_shows_stones_and_the_winning_line():
    picture = diagram(ConnectFour(), ConnectFour().position("12234334744"))
    assert picture.winning_line == {(0, 0), (1, 1), (2, 2), (3, 3)}
    assert diagram(Go(), Go().position("C1 A9")).owners == {(2, 0): 0, (0, 8): 1}
