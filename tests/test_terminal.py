"""The line-by-line commands in a real pseudo-terminal of 80x24."""

import os
import re
import signal

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
Terminal = pytest.importorskip("support.terminal").Terminal


@pytest.fixture
def start(uct_path, tmp_path):
    terminals = []

    def start(command, **environment):
        terminals.append(Terminal([uct_path, *command.split()], cwd=tmp_path, **environment))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)
        assert "Traceback" not in terminal.text


def test_a_game_in_colour(start):
    terminal = start("play connect-four --level hard --seed 0 --moves 112233 --plain")
    terminal.wait_for(r"Your move:$")
    assert len({cell.fg for cell in terminal.cells("●")}) == 2
    assert terminal.text.count("(●)") == 1
    terminal.child.sendline("44")
    terminal.wait_for(r"Cannot play '44'.*\nYour move:$")
    terminal.child.sendline("hint")
    terminal.wait_for(r"Hint: play 4.*\nYour move:$")
    terminal.child.sendline("4")
    assert terminal.finish() == 0
    assert "[●][●][●]{●}" in terminal.text
    assert terminal.text.endswith("You win!")


@pytest.mark.slow
def test_the_largest_board_fits_without_colour(start):
    terminal = start(
        "play go:size=13 --first agent --agent best:sims=2000", NO_COLOR="1", UCT_PLAIN="1"
    )
    terminal.wait_for(r"Your move:$")
    rows = re.findall(r"(?m)^ ?\d+ (?: \. ?|\(X\)){13}", terminal.text)
    assert len(rows) == 13
    assert "2,000 simulations" in terminal.text
    assert {(c.fg, c.bg) for c in terminal.cells("X")} == {("default", "default")}
    terminal.child.sendeof()
    assert terminal.finish() == 0


@pytest.mark.parametrize(
    ("command", "last_words"),
    [
        ("play connect-four --first agent --plain", "unfinished"),
        ("analyze connect-four", "Best move"),
    ],
)
def test_thinking_is_live_and_ctrl_c_stops_it(start, command, last_words):
    terminal = start(f"{command} --agent ucb1:time=10000")
    first = terminal.wait_for(r"([\d,]+) simulations")[1]
    terminal.wait_for(rf"(?s)visits.*\d%.*line \d.* (?!{first})[\d,]+ simulations")
    terminal.child.sendintr()
    assert terminal.finish() == 130
    assert last_words in terminal.text


def test_a_first_run_says_that_it_compiles_and_can_be_interrupted(start, tmp_path):
    terminal = start("analyze go", UCT_CACHE_DIR=str(tmp_path))
    terminal.wait_for("Compiling")
    terminal.child.sendintr()
    terminal.finish()
    assert terminal.child.signalstatus == signal.SIGINT


def test_line_by_line_the_board_comes_before_the_compiling_ends(start, tmp_path):
    terminal = start("play go --plain", UCT_CACHE_DIR=str(tmp_path))
    terminal.wait_for(r"Your move:$")
    terminal.child.sendline("e5")
    terminal.wait_for("Compiling")
    terminal.child.sendintr()
    assert terminal.finish() == 130
    assert "--moves E5" in terminal.text.replace("\n", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "environment"),
    [("--json", {}), ("", {"TERM": "dumb"}), ("", {"PYTHONIOENCODING": "ascii"})],
)
def test_where_the_full_screen_would_not_do_it_plays_line_by_line(start, option, environment):
    terminal = start(f"play connect-four --agent random {option}", **environment)
    terminal.wait_for(r"Your move:$")
    terminal.child.sendline("resign")
    assert terminal.finish() == 0
    assert "You resign." in terminal.text
    assert b"\x1b[?1049h" not in terminal.output


@pytest.mark.slow
def test_a_tournament_shows_live_standings(start):
    terminal = start("tournament connect-four ucb1:sims=500 random --games 10000000")
    terminal.wait_for(r"(?s)ucb1:sims=500 +\+\d+.*\d{3} games.*Playing")
    terminal.child.sendintr()
    assert terminal.finish() == 130
