"""`uct` in a real pseudo-terminal of 80x24, read through a terminal emulator."""

import os
import re
import signal

import pyte
import pytest

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


class Terminal:
    def __init__(self, program, arguments, environment):
        inherited = {k: v for k, v in os.environ.items() if "COLOR" not in k}
        environment = inherited | {"TERM": "xterm-256color", "PYTHONUTF8": "1"} | environment
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(str(program), arguments, env=environment, dimensions=(24, 80))

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, pattern):
        while not (match := re.search(pattern, self.text)):
            self.stream.feed(self.child.read_nonblocking(4096, timeout=120))
        return match

    def finish(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.stream.feed(self.child.before)
        self.child.close()
        assert "Traceback" not in self.text
        assert not self.screen.cursor.hidden
        return self.child.exitstatus

    def cells(self, glyph):
        return [c for row in self.screen.buffer.values() for c in row.values() if c.data == glyph]


@pytest.fixture
def start(uct_path):
    terminals = []

    def start(command, **environment):
        terminals.append(Terminal(uct_path, command.split(), environment))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)


def test_a_game_in_colour(start):
    terminal = start("play connect-four --level hard --seed 0 --moves 112233")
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
    terminal = start("play go:size=13 --first agent --agent best:sims=2000", NO_COLOR="1")
    terminal.wait_for(r"Your move:$")
    rows = re.findall(r"(?m)^ ?\d+ (?: \. ?|\(X\)){13}", terminal.text)
    assert len(rows) == 13
    assert "2,000 simulations" in terminal.text
    assert {(c.fg, c.bg) for c in terminal.cells("X")} == {("default", "default")}
    terminal.child.sendeof()
    assert terminal.finish() == 0


@pytest.mark.parametrize(
    ("command", "last_words"),
    [("play connect-four --first agent", "unfinished"), ("analyze connect-four", "Best move")],
)
def test_thinking_is_live_and_ctrl_c_stops_it(start, command, last_words):
    terminal = start(f"{command} --agent ucb1:time=10000")
    first = terminal.wait_for(r"([\d,]+) simulations")[1]
    terminal.wait_for(rf"(?s)visits.*\d%.*line \d.* (?!{first})[\d,]+ simulations")
    terminal.child.sendintr()
    assert terminal.finish() == 130
    assert last_words in terminal.text


def test_a_first_run_says_that_it_compiles_and_can_be_interrupted(start, tmp_path):
    terminal = start("play go", UCT_CACHE_DIR=str(tmp_path))
    terminal.wait_for("Compiling")
    terminal.child.sendintr()
    terminal.finish()
    assert terminal.child.signalstatus == signal.SIGINT


@pytest.mark.slow
def test_a_tournament_shows_live_standings(start):
    terminal = start("tournament connect-four ucb1:sims=500 random --games 10000000")
    terminal.wait_for(r"(?s)ucb1:sims=500 +\+\d+.*\d{3} games.*Playing")
    terminal.child.sendintr()
    assert terminal.finish() == 130
