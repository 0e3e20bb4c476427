"""`uct play` on a terminal that sends stray bytes, or goes away."""

import json
import os
import select
import signal
import subprocess
import time

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
keys = pytest.importorskip("support.terminal")


def test_stray_bytes_are_dropped_and_no_key_with_them(uct_path, tmp_path):
    command = [uct_path, "play", "connect-four", "--agent", "random"]
    terminal = keys.Terminal(command, cwd=tmp_path)
    latin_1, old_mouse_report, malformed_key = b"\xe9", b"\x1b[MC\xc4\x85", b"\x1b[4:2u"
    try:
        terminal.wait_for("Your move:")
        for number, stray in (1, latin_1), (3, old_mouse_report):
            terminal.child.send(stray + b"%d" % number)
            terminal.wait_for(rf"(?s) {number}\. {number}\s.*{number + 1}\. \d.*Your move:")
        terminal.child.send(malformed_key)
        time.sleep(0.5)  # a key that is read along with it is dropped too
        terminal.send("^Q")
        assert terminal.finish() == 0
    finally:
        terminal.child.close(force=True)


@pytest.mark.parametrize("is_signalled", [False, True])
@pytest.mark.parametrize("mode", [[], ["--plain"]])
def test_a_lost_terminal_saves_the_game_and_ends_it(uct_path, tmp_path, mode, is_signalled):
    """The terminal goes while the agent thinks. It controls no session, so it sends no signal."""
    (tmp_path / "unfinished-1.json").write_text("an earlier game")
    ours, theirs = os.openpty()
    game = subprocess.Popen(
        [uct_path, "play", "connect-four", "--agent", "ucb1:time=10000", *mode],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=tmp_path,
        start_new_session=True,
        env=os.environ | {"TERM": "xterm-256color", "PYTHONUTF8": "1", "UCT_PLAIN": ""},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    os.close(theirs)
    try:
        wait_for(ours, b"Your move:")
        os.write(ours, b"4\n" if mode else b"4")
        wait_for(ours, b" sim")
        if is_signalled:
            game.send_signal(signal.SIGHUP)
            wait_for(ours, b"--resume unfinished-2.json")
        os.close(ours)
        assert game.wait(timeout=60) == 129
    finally:
        game.kill()
    assert json.loads((tmp_path / "unfinished-2.json").read_text())["moves"] == "4"
    assert (tmp_path / "unfinished-1.json").read_text() == "an earlier game"


def wait_for(terminal, text):
    seen, end = b"", time.monotonic() + 120
    while text not in seen:
        assert time.monotonic() < end and select.select([terminal], [], [], 120)[0], seen[-2000:]
        seen += os.read(terminal, 2**16)
