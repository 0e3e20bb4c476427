import random
import re
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games import Go
from uct.arena import tournament
from uct.arena.gtp_engine import command_line
from uct.go.gtp import GtpServer
from uct.go.session import GtpSession

QUICK = "best:sims=300"


@pytest.fixture(scope="module")
def talk():
    sent = []
    protocol = GtpServer(
        GtpSession(QUICK, 0, removes_dead=False), sent.append, lambda seconds: True
    )

    def talk(script):
        for line in ["boardsize 9", "komi 7.5", "time_settings 0 1 0"]:
            protocol.answer(line)
        sent.clear()
        for line in script.split(";"):
            protocol.answer(line)
        return [reply.strip() for reply in "".join(sent).split("\n\n")[:-1]]

    return talk


def test_replies_never_slip(uct):
    script = (
        "1 showboard\r\n2 list_commands\r\n3 nonsense\r\n\r\n# note\r\n4\tname # me\r\nquit\nname\n"
    )
    replies = uct("gtp", "--agent", QUICK, stdin=script).stdout.split("\n\n")
    assert [reply[:2] for reply in replies] == ["=1", "=2", "?3", "=4", "= ", ""]
    assert replies[2:4] == ["?3 unknown command", "=4 uct"]


@pytest.mark.parametrize(
    ("script", "last"),
    [
        ("play b A1;play B b1;play black C1;genmove b", r"= [A-J]\d"),
        ("play b E5;play w e5", r"\? illegal move"),
        ("play b K1", r"\? illegal move"),
        ("play red E5", r"\? syntax error"),
        ("genmove", r"\? syntax error"),
        ("boardsize 19", r"\? unacceptable size"),
        ("undo", r"\? cannot undo"),
        ("known_command lz-analyze", "= true"),
        ("play b pass;play w pass;play b E5", "="),
        ("fixed_handicap 4", "= C3 G7 C7 G3"),
        ("fixed_handicap 10", r"\? invalid number of stones"),
        ("play b E5;place_free_handicap 2", r"\? board not empty"),
        ("set_free_handicap A1 A1", r"\? bad vertex list"),
        ("set_free_handicap A1 E5;undo", r"\? cannot undo"),
        ("loadsgf nowhere.sgf", r"\? cannot load file"),
        ("reg_genmove b;undo", r"\? cannot undo"),
        ("time_settings 1 0 0;time_left w 0 0;genmove w", r"= [A-J]\d"),
    ],
)
def test_commands_answer_as_the_specification_says(talk, script, last):
    *earlier, reply = talk(script)
    assert all(each.startswith("=") for each in earlier)
    assert re.fullmatch(last, reply)


def test_undo_leaves_no_stale_history(talk):
    ko = "play b A2;play b B1;play w B2;play w C1;play w A1"
    replies = talk(
        f"{ko};play b B1;undo;play w A1;genmove b;genmove w;undo;undo;play b B1;genmove b"
    )
    assert [reply[0] for reply in replies] == list("=====?======?=")


def played(moves):
    return ";".join(f"play {'bw'[n % 2]} {move}" for n, move in enumerate(moves.split()))


def test_a_controller_may_repeat_a_board_but_we_do_not(talk):
    cycle = played("A2 C2 B2 D1 G7 B1 G3 A1 C1")
    *accepted, own = talk(f"{cycle};play w B1;undo;genmove w")
    assert set(accepted) == {"="}
    assert own != "= B1"


def test_a_controller_may_play_suicide_of_several_stones(talk):
    *accepted, board, _, before = talk(f"{played('A1 A2 E5 B2 E6 C1 B1')};showboard;undo;showboard")
    assert (set(accepted), board.count("X"), before.count("X")) == ({"="}, 2, 3)
    assert talk(played("E5 A2 E6 B1 A1"))[-1] == "? illegal move"


def test_a_seki_is_listed_and_left_alone(talk):
    black = "B9 A8 B8 C8 G9 G8 G7 F7 E7 D7 D6 D5 D4 D3 D2 D1"
    white = "D9 F9 D8 E8 F8 A7 B7 C7 C6 C5 C4 C3 C2 C1"
    stones = [f"play {c} {p}" for c, side in (("b", black), ("w", white)) for p in side.split()]
    asked = "final_status_list dead;final_status_list seki;final_score;final_status_list alive"
    dead, seki, score, alive, *moves = talk(";".join([*stones, asked, "genmove w;genmove b"]))[-6:]
    assert (dead, seki, score) == ("=", "= A8 B8 C8 D8 E8 F8 B9 D9 F9", "= B+18.5")
    assert len(alive.split()) == 1 + 21
    assert "= C9" not in moves


def test_a_cleanup_takes_dead_stones_off_even_when_it_leads(talk):
    walls = ";".join(f"play b G{row};play w H{row}" for row in range(1, 10))
    inner = ";".join(f"play b C{row}" for row in range(1, 10))
    eyes = "play w J3;play w J7;play b E3;play b E7"
    reply = talk(f"{walls};{inner};{eyes};play w A1;play w pass;kgs-genmove_cleanup b")[-1]
    assert reply in ("= A2", "= B1")


@pytest.mark.parametrize("komi", [-20.5, 7.5])
def test_a_cleanup_passes_only_when_no_dead_stone_is_left(talk, komi):
    black, white = "D9 D8 D7 D6 D5 E5 E4 E3 E2 E1 C3 H7", "E9 E8 E7 E6 F5 G5 F4 F3 F2 F1 H2 B7"
    stones = [f"play {c} {p}" for c, side in (("b", black), ("w", white)) for p in side.split()]
    turns = ["play w pass;kgs-genmove_cleanup b;final_status_list dead"] * 40
    replies = talk(";".join([f"komi {komi}", *stones, "final_status_list dead", *turns]))[-121:]
    assert "B7" in replies[0]
    dead_at_first_pass = replies[replies.index("= pass") + 1]
    assert set(dead_at_first_pass.split()).isdisjoint(white.split())


@pytest.mark.parametrize("rules", ["chinese", "aga", "new_zealand", "japanese", None])
def test_handicap_stones_count_the_same_when_they_are_played(rules):
    sent = []
    server = GtpServer(GtpSession(QUICK, 0, removes_dead=False), sent.append, lambda seconds: True)
    game = "play w D1;play b C1;play w D2;play b C3;play w D3;play b C5;play w D4;play b pass"
    game += ";play w D5;play b pass;play w pass;final_score"
    scores = []
    for handicap in "set_free_handicap C2 C4", "play b C2;play b C4;play b A1;undo":
        for line in f"boardsize 5;komi 0.5;kgs-rules {rules};{handicap};{game}".split(";"):
            server.answer(line)
        scores.append(sent[-1].strip())
    expected = {"aga": "= B+3.5", "new_zealand": "= B+4.5", "japanese": "= B+4.5"}
    assert scores == [expected.get(rules, "= B+2.5")] * 2


def test_white_gets_a_point_for_each_handicap_stone(talk):
    walls = ";".join(f"play b E{row};play w F{row}" for row in range(1, 10))
    script = f"set_free_handicap C3 C7;komi 0.5;{walls};final_score"
    assert talk(script)[-1] == "= B+6.5"
    assert talk(f"{script};clear_board;{walls};final_score")[-1] == "= B+8.5"


def test_a_loaded_game_is_counted(talk, tmp_path):
    walls = "".join(f";B[d{row}];W[e{row}]" for row in "abcdefg")
    (tmp_path / "a.sgf").write_text(f"(;SZ[7]KM[0.5]{walls};B[bb];W[ad];B[bf];W[fd];B[bd])")
    (tmp_path / "b.sgf").write_text("(;SZ[9];B[ee];W[ee];B[cc])")
    load = f"loadsgf {tmp_path / 'a.sgf'}"
    replies = talk(f"{load};loadsgf {tmp_path / 'b.sgf'};final_score;final_status_list dead")
    assert replies == ["=", "? cannot load file", "= B+6.5", "= A4"]
    assert talk(f"{load} 2;showboard")[1].count("X") == 1


words = st.sampled_from(["b", "W", "e5", "pass", "9", "-1", "1e999", "9" * 30, "dead"]) | st.text(
    max_size=4
)


@given(st.data())
def test_any_line_gets_exactly_one_reply(talk, data):
    commands = [c for c in talk("list_commands")[0][2:].split() if c != "boardsize"]
    line = " ".join([data.draw(st.sampled_from(commands)), *data.draw(st.lists(words, max_size=3))])
    replies = talk(f"time_settings 1 0 0;{line.replace(';', '')};name")
    assert (len(replies), replies[1][0] in "=?", replies[2]) == (3, True, "= uct")


def test_an_analysis_stops_at_the_next_command(uct_path):
    with subprocess.Popen(
        [uct_path, "gtp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as engine:
        engine.stdin.write(b"7 lz-analyze b 10\n")
        assert engine.stdout.readline() == b"=7\n"
        for _ in range(2):
            pattern = rb"info move \w+ visits \d+ winrate \d+ prior \d+ lcb \d+ order 0 pv \w+"
            assert re.match(pattern, engine.stdout.readline())
        assert engine.communicate(b"8 name\n")[0].splitlines()[-3:] == [b"", b"=8 uct", b""]
    assert engine.returncode == 0


def test_openspiels_client_plays_a_game(uct_path):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.bots.gtp import GTPBot

    settings = {"board_size": 7, "komi": 9.5, "max_game_length": 1000}
    game, rng = pyspiel.load_game("go", settings), random.Random(0)
    bot, state = (
        GTPBot(game, [str(uct_path), "gtp", "--agent", QUICK, "--seed", "0"]),
        game.new_initial_state(),
    )
    try:
        bot.gtp_cmd("komi", "9.5")  # the client sends only the size
        while not state.is_terminal():
            # The client's own `step` cannot read Go moves, whose names there include the colour.
            if state.current_player() == 0:
                action = Go(7).parse_move(bot.gtp_cmd("genmove", "b"))
            else:
                action = rng.choice(state.legal_actions())
                bot.gtp_cmd("play", state.action_to_string(action))
            state.apply_action(action)
    finally:
        bot.close()
    assert state.returns()[0] == 1


def test_it_finishes_games_against_gnu_go(uct_path):
    gnu_go = "gtp:gnugo --mode gtp --level 1 --chinese-rules --positional-superko"
    try:
        command_line(gnu_go)
    except ValueError:
        pytest.skip("GNU Go is not installed")
    ours = "gtp:" + shlex.join([str(uct_path), "gtp", "--agent", "best:sims=2000"])
    standings = tournament("go:size=7,komi=9", [ours, gnu_go], 2, seed=0, workers=1)
    assert set(standings.endings) <= {"finished", "resigned"}
