"""A full disk, Ctrl-C and `kill -9` leave the earlier file whole, and no process behind."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.cluster import LocalCluster
from support.programs import is_gone, wait_until, workers_of

from uct.models import GameModel
from uct.training import Checkpoint, Trainer

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

ROOT = Path(__file__).parents[1]
POSITIONS = ROOT / "examples/tic_tac_toe.csv"
TRAIN = "train tic-tac-toe --sims 100 --out kept.npz --minutes"
TOURNAMENT = "tournament connect-four ucb1:sims=100 random --seed 0 --out games.jsonl --games"
WITH_WORKERS = {
    "tournament": f"{TOURNAMENT} 100000000 --png kept.png",
    "tune": "tune connect-four ucb1:sims=1000 --games 10000000",
    "train": f"{TRAIN} 100",
    "regret": "regret bernoulli ucb1 --steps 1000000 --runs 100000 --csv kept.csv --png kept.png",
    "quality": f"quality tic-tac-toe ucb1 --positions {POSITIONS} --time 999 --png kept.png",
}
ALONE = {  # each with what it is sent, and the first sign that it is at work
    "play": ("play connect-four --agent ucb1:time=999 --resume kept.json", b"", b"You play"),
    "plan": ("plan FrozenLake-v1 --episodes 1000000", b"", b"Episode 1"),
    "gtp": ("gtp --agent best:time=999", b"name\ngenmove b\n", b"= uct"),
}
BLOWS = {"ctrl-c": (signal.SIGINT, 130), "kill": (signal.SIGKILL, -signal.SIGKILL)}


@pytest.fixture
def kept(tmp_path):
    """Files from earlier runs, and a function that says whether they are as they were."""
    shutil.copy(ROOT / "tests/stored/model-1.npz", tmp_path / "kept.npz")
    saved = {"format": "game", "version": 1, "game": "connect-four", "human": 1, "moves": "4 4"}
    (tmp_path / "kept.json").write_text(json.dumps(saved | {"seed": 0}) + "\n")
    for name in ("kept.csv", "kept.png"):
        (tmp_path / name).write_text("from an earlier run")
    before = {path: path.read_bytes() for path in tmp_path.glob("kept.*")}

    def are_whole():
        meaning = {".json": json.loads}
        return not list(tmp_path.glob("*.tmp")) and all(
            meaning.get(path.suffix, bytes)(path.read_bytes())
            == meaning.get(path.suffix, bytes)(old)
            for path, old in before.items()
        )

    return are_whole


@pytest.fixture
def start(uct_path, tmp_path):
    started = []

    def start(command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        environment = os.environ | {"PYTHONUNBUFFERED": "" if options else "1"}
        if "preexec_fn" in options:  # with little room, Python would store bytecode cut short
            environment["PYTHONDONTWRITEBYTECODE"] = "1"
        arguments = [uct_path, *command.split()]
        started.append(
            psutil.Popen(arguments, cwd=tmp_path, env=environment, process_group=0, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()


def strike(process, blow):
    """A terminal sends Ctrl-C to all of a command's processes, but `kill` reaches only one."""
    (number, code), family = BLOWS[blow], process.children(recursive=True)
    (os.killpg if blow == "ctrl-c" else os.kill)(process.pid, number)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == code
    wait_until(lambda: all(map(is_gone, family)))


@pytest.mark.parametrize("blow", BLOWS)
@pytest.mark.parametrize("name", WITH_WORKERS)
@pytest.mark.parametrize("delay", [0.1, pytest.param(2.5, marks=pytest.mark.slow)])
def test_a_blow_to_a_command_with_workers(start, kept, tmp_path, name, blow, delay):
    """After the short delay the workers are still starting, and after the long one at work."""
    process = start(f"{WITH_WORKERS[name]} --workers 2")
    wait_until(lambda: len(workers_of(process)) == 2)
    time.sleep(delay)
    strike(process, blow)
    assert kept()
    if name == "train" and blow == "ctrl-c":
        assert Checkpoint.load(tmp_path / "kept.npz.checkpoint").seconds > 0


@pytest.mark.parametrize("blow", BLOWS)
@pytest.mark.parametrize("name", ALONE)
def test_a_blow_to_a_command_on_its_own(start, kept, name, blow):
    command, typed, sign = ALONE[name]
    process = start(command)
    process.stdin.write(typed)
    process.stdin.flush()
    assert process.stdout.readline().startswith(sign)
    time.sleep(0.1)
    strike(process, blow)
    assert kept()


LEAVING_EARLY = """
import itertools, sys
from bandit_core.support.workers import Workers

for count in range(5, 25):
    with Workers(cluster=sys.argv[1]) as workers:
        workers.wait_for_one()
        print(len(list(itertools.islice(workers.run(abs, itertools.count()), count))))
"""


@pytest.mark.slow
def test_a_cluster_is_left_with_results_on_their_way_and_no_traceback(run, tmp_path):
    """As it is at Ctrl-C, or when an SPRT is settled."""
    with LocalCluster(tmp_path) as cluster:
        cluster.add_worker()
        result = run(sys.executable, "-c", LEAVING_EARLY, cluster.address)
    assert list(map(int, result.stdout.split())) == list(range(5, 25))
    assert "Traceback" not in result.stderr, result.stderr


def with_room_for(size):
    """No file can grow past `size`, which fails as a full disk does."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("regret bernoulli ucb1 --steps 100 --runs 1 --csv kept.csv", "kept.csv"),
        (f"report {ROOT}/tests/stored/tournament-1.jsonl --png kept.png", "kept.png"),
        (f"{TRAIN} 0.005 --workers 1", "kept.npz"),
    ],
    ids=["regret", "report", "train"],
)
def test_a_full_disk(start, kept, tmp_path, command, file):
    process = start(command, **with_room_for(100))
    said = process.communicate()[1].decode()
    assert (process.returncode, "Traceback" in said) == (2, False)
    assert said.splitlines()[-1].startswith(f"Error: {file}")
    assert kept()
    GameModel.load(tmp_path / "kept.npz")


def test_a_tournament_goes_on_once_the_disk_has_room(start, uct):
    process = start(f"{TOURNAMENT} 100", **with_room_for(3000))
    said = process.communicate()[1].decode()
    assert (process.returncode, said.splitlines()[-1]) == (2, "Error: games.jsonl: File too large")
    assert 5 < json.loads(uct("report", "games.jsonl", "--json").stdout)["games"] < 100
    assert json.loads(uct(*TOURNAMENT.split(), 100, "--json").stdout)["games"] == 100


def test_a_game_goes_on_when_it_cannot_be_saved(start, kept):
    process = start("play connect-four --agent random --resume kept.json", **with_room_for(10))
    shown, said = process.communicate(b"1\nquit\n")
    assert shown.count(b"Warning: cannot save kept.json") == 1
    assert (process.returncode, len(said.partition(b"The moves were: ")[2].split())) == (2, 5)
    assert kept()


def test_output_to_a_full_disk_is_an_error(start, tmp_path):
    with (tmp_path / "out").open("wb") as out:
        process = start("analyze go --agent random --json", stdout=out, **with_room_for(10))
        assert (process.communicate()[1], process.returncode) == (b"Error: File too large\n", 2)


def test_a_pipe_is_written_to_and_not_replaced(start, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = start("regret bernoulli ucb1 --steps 10 --runs 1 --json --csv pipe")
    assert (tmp_path / "pipe").read_text().startswith("rule,step,")
    assert (process.wait(), (tmp_path / "pipe").is_fifo()) == (0, True)


def test_two_trainers_cannot_share_a_file(tmp_path):
    first, second = (Trainer("tic-tac-toe", 0.005, tmp_path / "a", hidden=32) for _ in range(2))

    def try_the_second(share, state):
        with pytest.raises(ValueError, match="another run is writing"):
            second.run(workers=1)

    assert first.run(workers=1, progress=try_the_second).rounds
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "a.checkpoint"]
