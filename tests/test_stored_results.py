"""A stored result names what it measured, opening it runs no code, and no output destroys input."""

import errno
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import portalocker
import pytest
from support.cluster import LocalCluster

from bandit_core import RULES, UCB1
from bandit_core.support import files
from bandit_core.support.sources import files_of
from games import TicTacToe
from uct.arena import game_to_replay, provenance, read_game, report, tournament, tune
from uct.arena.objects import Contents
from uct.cli.terminal import check_writable
from uct.models import GameModel

STORED = Path(__file__).parent / "stored"
RANDOM = ["random", "random"]
NIM = Path(__file__).parents[1] / "examples" / "nim.py"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(NIM, "nim.py")
    return tmp_path


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_spec_depends_on_its_modules_and_data_but_not_on_libraries_or_logs(folder):
    game = """
import os, numpy, games, helper
from pack.deep import thing
from spaces import bare
BOARD = open("board.txt").read()
def later():
    import lazy
    open("trace.txt", "a").write("x")
if __name__ == "__main__":
    import script
"""
    used = ["helper.py", "pack/__init__.py", "pack/near.py", "spaces/bare.py", "lazy.py"]
    used = dict.fromkeys([*used, "board.txt"], "") | {"pack/deep.py": "from . import near"}
    used |= {"game.py": game}
    unused = dict.fromkeys(["trace.txt", "script.py", "pack/other.py"], "")
    write({f"my games/{name}": text for name, text in (used | unused).items()})
    assert set(files_of("my games/game.py:G:size=3")) == {f"my games/{name}" for name in used}


@pytest.mark.parametrize("location", ["net.onnx.data", "é" * 100, None])
def test_a_network_depends_on_its_files_of_weights(folder, location):
    """With no location, each tensor gets a file of its own."""
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
        net (float[2] x) => (float[2] y) { s = Add(x, first)  y = Add(s, second) }""")
    for name in "first", "second":
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, "f4"), name))
    write({"own/other.data": "", "own/agent.py": "NET = 'net.onnx'", "empty.onnx": ""})
    apart = {"location": location, "all_tensors_to_one_file": bool(location), "size_threshold": 0}
    onnx.save(model, "own/net.onnx", save_as_external_data=True, **apart)
    weights = {f"own/{name}" for name in ([location] if location else ["first", "second"])}
    assert set(files_of("puct:evaluator=own/net.onnx,sims=9")) == {"own/net.onnx", *weights}
    assert set(files_of("own/agent.py:f")) == {"own/agent.py", "own/net.onnx", *weights}
    assert set(files_of("puct:evaluator=empty.onnx")) == {"empty.onnx"}

    objects = [Contents({"evaluator": kind("own/net.onnx")}) for kind in (str, Path)]
    before = {each.digest for each in objects}
    Path(min(weights)).write_bytes(bytes(16))
    assert before.isdisjoint(each.digest for each in objects)


@pytest.mark.parametrize(
    "spec",
    [
        "nim.py:Nim",
        " ./sub/../nim.py : Nim:stones=3",
        "~/nim.py:Rule:c=1,sims=5",
        "best:sims=5, Model = nim.py",
        "puct:evaluator=nim.py:network,sims=5",
        "gtp:python 'nim.py' --level 1",
        "gtp:engine --weights=nim.py",
        "importer.py:Game",
    ],
)
@pytest.mark.parametrize("output", ["nim.py", "sub/../nim.py", "soft", "hard", "linked/nim.py"])
def test_no_output_may_be_a_file_that_a_spec_needs(folder, monkeypatch, spec, output):
    monkeypatch.setenv("HOME", str(folder))
    write({"importer.py": "import nim", "sub/other.png": ""})
    Path("soft").symlink_to("nim.py")
    Path("hard").hardlink_to("nim.py")
    Path("linked").symlink_to(".")
    with pytest.raises(ValueError, match=r"would overwrite .*nim\.py"):
        check_writable(None, Path(output), specs=[None, "random", spec])
    check_writable(Path("sub/other.png"), specs=[spec])


def test_an_output_may_be_called_like_a_word_of_a_spec(folder):
    write(dict.fromkeys(["go", "random", "100", "gtp"], ""))
    specs = ["go", "random", "ucb1:sims=100", "gtp:gnugo --mode gtp"]
    check_writable(*map(Path, ["go", "random", "100", "gtp"]), specs=specs)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def as_released(name):
    """Make a tournament's file what the first release would have written."""
    header, *games = Path(name).read_text().splitlines(keepends=True)
    fields = {key: value for key, value in json.loads(header).items() if key != "sources"}
    Path(name).write_text("".join([json.dumps(fields | {"version": 1}), "\n", *games]))


@pytest.mark.parametrize("name", ["nim.py", "nim_helper.py", "sizes.json"])
def test_a_tournament_is_not_resumed_after_its_game_was_edited(folder, name):
    write({"nim_helper.py": "SIZES = open('sizes.json').read()", "sizes.json": "[1]"})
    write({"nim.py": f"{NIM.read_text()}\nimport nim_helper"})
    tournament("nim.py:Nim", RANDOM, 4, out="t")
    before, original = Path("t").read_bytes(), Path(name).read_bytes()
    Path(name).write_bytes(original + b"\n")
    for games in (4, 8):
        with pytest.raises(ValueError, match=f"^{name} changed since the games in t"):
            tournament("nim.py:Nim", RANDOM, games, out="t")
    assert (Path("t").read_bytes(), report("t").games) == (before, 4)
    Path(name).write_bytes(original.replace(b"\n", b"\r\n"))
    assert tournament("nim.py:Nim", RANDOM, 8, out="t").games == 8


def test_a_model_that_changes_between_two_tournaments_in_one_process(folder):
    def play(out):
        agents = ["best:model=m.npz,sims=2", "random"]
        tournament("tic-tac-toe", agents, 40, seed=0, out=out, workers=1)
        return [read_game(out, number)[1].moves for number in range(1, 41)]

    GameModel.blank(TicTacToe()).save("m.npz")
    blank = play("blank")
    shutil.copy(STORED / "model-1.npz", "m.npz")
    with pytest.raises(ValueError, match=r"^m\.npz changed"):
        play("blank")
    assert play("trained") != blank
    GameModel.blank(TicTacToe()).save("m.npz")
    assert play("blank") == play("again") == blank


def test_a_file_that_changes_during_a_run_is_not_mixed_in(folder):
    def replace(*_):
        shutil.copy(STORED / "model-1.npz", "m.npz")

    GameModel.blank(TicTacToe()).save("m.npz")
    with pytest.raises(ValueError, match=r"m\.npz changed during the run"):
        tournament("tic-tac-toe", [*RANDOM, "best:model=m.npz,sims=2"], 2, progress=replace)
    GameModel.blank(TicTacToe()).save("m.npz")
    with pytest.raises(ValueError, match=r"m\.npz changed during the run"):
        spec, values = "best:model=m.npz,sims=2", {"c": [1]}
        tune("tic-tac-toe", spec, 2, values=values, workers=1, progress=replace)


@pytest.mark.parametrize(
    ("file", "named"),
    [("uct/search.py", "the toolkit's code"), ("uct/models/go-9x9.npz", "a shipped model")],
)
def test_a_tournament_is_not_resumed_by_another_toolkit(folder, monkeypatch, file, named):
    tournament("tic-tac-toe", RANDOM, 2, out="t")
    monkeypatch.setitem(provenance.package_digests("uct"), file, "another")
    with pytest.raises(ValueError, match=f"^{named} changed"):
        tournament("tic-tac-toe", RANDOM, 4, out="t")


def test_a_rule_that_is_defined_again_is_another_source(monkeypatch):
    def sources(bonus):
        @dataclass(frozen=True)
        class Own(UCB1):
            name = "own"

            def score(self, arms, pulls, rng):
                return arms.mean + bonus

        try:
            return provenance.sources_of({}, ["Own:sims=5"])
        finally:
            del RULES["own"]

    assert sources(1) == sources(1) != sources(2)


def test_an_engines_files_are_sources_but_its_log_is_not(folder):
    write(dict.fromkeys(["net.gz", "a.cfg", "run.txt", "gtp.log"], ""))
    spec = f"gtp:{sys.executable} -model net.gz --config=a.cfg --logfile run.txt gtp.log"
    names = set(provenance.sources_of(provenance.files_by_spec([spec]), [spec]))
    assert {"net.gz", "a.cfg", f"the program {Path(sys.executable).name}"} <= names
    assert not names & {"run.txt", "gtp.log"}


def test_a_file_without_games_takes_the_mended_game(folder):
    tournament("nim.py:Nim", RANDOM, 2, out="t")
    write({"t": Path("t").read_text().splitlines()[0]})
    edit("nim.py", "15", "16")
    assert tournament("nim.py:Nim", RANDOM, 2, out="t").games == 2
    assert tournament("nim.py:Nim", RANDOM, 4, out="t").games == 4


def test_a_run_that_plays_nothing_says_so(folder, caplog):
    tournament("tic-tac-toe", RANDOM, 3, out="t")
    assert not caplog.text
    assert tournament("tic-tac-toe", RANDOM, 3, out="t").games == 3
    assert "No game was played" in caplog.text


def test_a_released_file_resumes_and_records_its_sources_from_then_on(folder, caplog):
    tournament("nim.py:Nim", RANDOM, 2, out="t")
    as_released("t")
    released = Path("t").read_bytes()
    tournament("nim.py:Nim", RANDOM, 2, out="t")
    assert Path("t").read_bytes() == released
    assert tournament("nim.py:Nim", RANDOM, 4, out="t").games == report("t").games == 4
    assert (Path("t").read_bytes().startswith(released), "earlier release" in caplog.text) == (1, 1)
    edit("nim.py", "15", "16")
    with pytest.raises(ValueError, match=r"nim\.py changed since"):
        tournament("nim.py:Nim", RANDOM, 6, out="t")
    Path("t").write_bytes(released)
    os.utime("t", (0, 0))
    with pytest.raises(ValueError, match=r"nim\.py changed after the last game"):
        tournament("nim.py:Nim", RANDOM, 6, out="t")


def test_format_2_opens():
    standings = report(STORED / "tournament-2.jsonl")
    assert (standings.games, "examples/nim.py" in standings.settings.sources) == (4, True)


def test_a_received_file_runs_no_code(folder, uct):
    tournament("nim.py:Nim:stones=9", RANDOM, 2, out="t")
    write({"notes.py": "open('ran', 'w')"})
    header, *games = Path("t").read_text().splitlines()
    agents = ["notes.py:Rule:sims=1", f"gtp:{sys.executable} notes.py"]
    fields = json.loads(header) | {"game": "notes.py:G:stones=9", "agents": agents}
    write({"t": "\n".join([json.dumps(fields), *games])})
    refused = uct("report", "t", "--game", 1)
    assert (refused.returncode, refused.stdout, "--rules" in refused.stderr) == (2, "", True)
    assert uct("report", "t").returncode == 0
    assert " for " in uct("report", "t", "--game", 1, "--rules", "nim.py:Nim").stdout
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("stored", "rules", "cause"),
    [
        ("notes.py:G", None, "--rules"),
        ("openspiel:hex", None, "--rules"),
        ("notes:Game-v0", None, "--rules"),
        ("go:size=notes.py:G", None, "size must be"),
        ("nim.py:Nim:stones=notes.py", "nim.py:Nim", "add that to --rules"),
        ("nim.py:Nim:stones=9", "nim.py:Nim:stones=15", "stones=9, not 15"),
        ("nim.py:Nim:stones=9", "tic-tac-toe", "other rules: move 1"),
    ],
)
def test_only_the_caller_names_the_rules_of_a_replay(folder, stored, rules, cause):
    tournament("nim.py:Nim:stones=9", RANDOM, 2, out="t")
    edit("t", '"nim.py:Nim:stones=9"', json.dumps(stored))
    with pytest.raises(ValueError, match=cause):
        game_to_replay(*read_game("t", 1), rules)


def test_a_replay_by_edited_rules_must_still_fit(folder, caplog):
    tournament("nim.py:Nim", RANDOM, 2, out="t")
    shutil.copy("nim.py", "moved.py")
    game_to_replay(*read_game("t", 1), "moved.py:Nim")
    assert not caplog.text
    write({"nim.py": f"{NIM.read_text()}# A comment."})
    game_to_replay(*read_game("t", 1), "nim.py:Nim")
    assert "nim.py has changed" in caplog.text
    edit("nim.py", "15", "16")
    with pytest.raises(ValueError, match=r"nim\.py has changed.*would not be over"):
        game_to_replay(*read_game("t", 1), "nim.py:Nim")


def test_the_command_keeps_a_games_source_from_its_plot(folder, uct):
    refused = uct("tournament", "nim.py:Nim", *RANDOM, "--png", "nim.py")
    assert (refused.returncode, "would overwrite nim.py" in refused.stderr) == (2, True)
    assert Path("nim.py").read_text() == NIM.read_text()


def test_a_folder_without_locks_can_be_used(folder, monkeypatch, caplog):
    def refuse(*_):
        raise portalocker.LockException(OSError(errno.ENOLCK, "No locks available"))

    monkeypatch.setattr(portalocker, "lock", refuse)
    assert tournament("tic-tac-toe", RANDOM, 2, out="t").games == 2
    assert "cannot be locked" in caplog.text


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_kill_leaves_no_draft(tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (path := tmp_path / "kept").write_text("old")
    path.chmod(0o640)
    if not (child := os.fork()):
        with files.replacing(path):
            os._exit(0)
    os.waitpid(child, 0)
    assert path.read_text() == "old"
    assert len(os.listdir(tmp_path)) == (1 if hasattr(os, "O_TMPFILE") else 2)  # noqa: PTH208
    with files.replacing(path, "w") as file:
        file.write("new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "new")
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scheme", "cause"), [("tls", "needs TLS settings"), ("zzz", "unknown address scheme")]
)
def test_a_cluster_that_cannot_be_reached_gets_one_message(uct, scheme, cause):
    pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"{scheme}://127.0.0.1:{server.getsockname()[1]}"
        refused = uct("tournament", "tic-tac-toe", *RANDOM, "--cluster", address)
    assert (refused.returncode, refused.stderr.count("\n"), cause in refused.stderr) == (2, 1, True)


@pytest.mark.slow
def test_an_empty_cluster_is_waited_for_and_a_different_worker_refused(folder, uct_path):
    for package in provenance.PACKAGES:
        shutil.copytree(NIM.parents[1] / package, f"edited/{package}")
    write({"edited/games/duel.py": Path("edited/games/duel.py").read_text() + "\n"})
    write({"elsewhere/nim.py": NIM.read_text().replace("15", "16")})
    path = os.pathsep.join([str(folder / "edited"), os.environ.get("PYTHONPATH", "")])
    workers = {
        "differs in games/duel.py": {"env": os.environ | {"PYTHONPATH": path}},
        "nim.py changed during the run, or is missing or different on": {"cwd": "elsewhere"},
    }
    for cause, options in workers.items():
        with LocalCluster(folder) as cluster:
            command = [uct_path, "tournament", "nim.py:Nim", *RANDOM, "--cluster", cluster.address]
            run = cluster.start(command, stderr=subprocess.PIPE, text=True)
            assert "Waiting for a worker" in run.stderr.readline()
            cluster.add_worker(**options)
            said = run.communicate(timeout=120)[1]
            assert (run.returncode, said.count("\n"), cause in said) == (2, 1, True), said


@pytest.mark.slow
def test_a_rule_from_a_module_must_be_the_same_in_workers_and_later_runs(folder, run):
    rule = """
from dataclasses import dataclass
from bandit_core import UCB1
@dataclass(frozen=True)
class Own(UCB1):
    name = "own"
    def score(self, arms, pulls, rng):
        return arms.mean + 1.0
"""
    script = """
import pathlib, sys, own
from uct.arena import tournament
if sys.argv[2:]:
    file = pathlib.Path("own.py")
    file.write_text(file.read_text().replace("1.0", "2.25"))
tournament("tic-tac-toe", ["own:time=0.001", "random"], int(sys.argv[1]), out="t", workers=2)
"""
    write({"own.py": rule, "script.py": script})
    assert [run(sys.executable, "script.py", games).stderr for games in (2, 4)] == ["", ""]
    assert "the rule own changed during" in run(sys.executable, "script.py", 6, "edit").stderr
    assert "the rule own changed since" in run(sys.executable, "script.py", 6).stderr
    assert report("t").games == 4
