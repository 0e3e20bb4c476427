"""Whatever is put in is either used, or refused in printable words.

Moves are in test_games.py, GTP in test_gtp.py, and files cut or scratched beside their formats.
"""

import contextlib
import json
import math
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_core import RULES, Bandit, Decision, LinRel, bandit_file
from bandit_core.experiments import make_problem, read_log
from bandit_core.support import specs
from games import GAMES, ConnectFour, Go, TicTacToe
from uct import make_agent, make_game
from uct.agents import agent_names
from uct.arena import Standings, report
from uct.cli.saved_game import load_game
from uct.cli.standings import as_dict
from uct.go.sgf import read_sgf
from uct.models import GameModel, model
from uct.quality import read_positions
from uct.search.options import Options, Unsuited
from uct.training import Checkpoint, checkpoint

STORED = Path(__file__).parent / "stored"
# This one is slow to read so often, and version 1's file has the same parts.
BANDITS = sorted(set(STORED.glob("bandit-*")) - {STORED / "bandit-2-neural-linear.npz"})
NUMBERS = st.sampled_from([0, -1, 1, 2, 0.5, 1e-300, 2**31, 2**63, 1e308, 10**400, -1e18])
JUNK = st.recursive(
    NUMBERS | st.sampled_from([None, True, "", "x", "\x1b[2J", "go", "1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("c"), inner),
    max_leaves=4,
)
VALUES = (
    NUMBERS.map(str)
    | st.sampled_from(["nan", "-inf", "none", "true", "1/2", "1/", "0/0/0", "\0", "=", "9" * 5000])
    | st.text(max_size=5)
)
many = settings(max_examples=150)


@contextlib.contextmanager
def used_or_refused():
    try:
        yield
    except OSError as error:
        assert error.filename
    except ValueError as error:
        assert type(error) in (ValueError, Unsuited), "a library's own words"
        assert str(error).isprintable()
        assert len(str(error)) < 1000


def altered(data, value):
    """JSON with one part, at any depth, replaced or left out."""
    if not (value and isinstance(value, dict | list)) or data.draw(st.integers(0, 9)) == 9:
        return data.draw(JUNK)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(copy if isinstance(copy, dict) else range(len(copy)))))
    if data.draw(st.integers(0, 4)) == 4:
        del copy[key]
    else:
        copy[key] = altered(data, copy[key])
    return copy


def altered_archive(data, file_format, source, folder):
    """With sound checksums, as an editor of archives would leave it."""
    header, arrays = file_format.read(source)
    name = data.draw(st.sampled_from(["header"] * (len(arrays) // 3) + sorted(arrays)))
    if name == "header":
        header = altered(data, header)
    else:
        array, number = arrays.pop(name), data.draw(NUMBERS | st.just(math.nan))
        changed = array.copy()
        with np.errstate(all="ignore"), contextlib.suppress(OverflowError, ValueError):
            changed.flat[data.draw(st.sampled_from([slice(None), slice(1)]))] = number
        reshaped = array[1:], array.T, array[..., None], np.array(1), array.astype(str), array + 0j
        if (choice := data.draw(st.integers(0, 15))) < 15:
            arrays[name] = reshaped[choice - 9] if choice >= 9 else changed
    np.savez(folder / "altered", header=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)
    return folder / "altered.npz"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("altered")


def any_spec(data, name, keys):
    pairs = data.draw(st.dictionaries(st.sampled_from([*keys, "x"]), VALUES, max_size=2))
    return f"{name}:" + ",".join(f"{key}={value}" for key, value in pairs.items())


@many
@given(st.data())
def test_any_game_spec(data):
    with used_or_refused():
        game = make_game(any_spec(data, data.draw(st.sampled_from([*GAMES])), ["size", "komi"]))
        assert game.moves(game.position())


@many
@given(st.data())
def test_any_rule_spec(data):
    name = data.draw(st.sampled_from(["ucb1", "puct", "gittins", "kernel-linrel", "neural-linear"]))
    with used_or_refused():
        rule = specs.build(any_spec(data, name, specs.keys_of(RULES[name])), "rule", RULES)
        assert type(rule)(**specs.settings_of(rule)) == rule


@many
@given(st.data())
def test_any_search_spec(data):
    keys, game = [*Options._fields, "memory_mb", "sims", "time"], ConnectFour()
    spec = any_spec(data, data.draw(st.sampled_from(["ucb1", "best"])), keys)
    with used_or_refused():
        assert make_agent(spec, game).searcher.game == game


@many
@given(st.data())
def test_any_problem_spec(data):
    name = data.draw(st.sampled_from(["bernoulli", "gaussian", "linear", "non-linear"]))
    with used_or_refused():
        problem = make_problem(any_spec(data, name, ["means", "deviation", "arms", "features"]))
        assert np.isfinite(next(problem.rounds(2, np.random.default_rng(0))).rewards).all()


@pytest.mark.parametrize("source", BANDITS, ids=lambda path: path.stem)
@many
@given(data=st.data())
def test_an_altered_bandit(source, folder, data):
    with used_or_refused():
        bandit = Bandit.load(altered_archive(data, bandit_file.FORMAT, source, folder))
        shape, rng = bandit._runner.shape, np.random.default_rng(0)
        contexts = shape and rng.normal(size=(30, *shape))
        choices = bandit.simulate(rng.random((30, len(bandit.arms))).round(), contexts)
        assert set(choices.tolist()) <= set(range(len(bandit.arms)))


@many
@given(st.data())
def test_an_altered_model(folder, data):
    game = TicTacToe()
    with used_or_refused():
        path = altered_archive(data, model.FORMAT, STORED / "model-1.npz", folder)
        assert make_agent(f"best:model={path}", game).searcher.game == game
        assert all(np.isfinite(each).all() for each in GameModel.load(path).parts()[1].values())


@pytest.mark.parametrize("kind", ["board", "observation"])
@given(data=st.data())
def test_an_altered_model_of_another_kind(kind, folder, data):
    game = Go(5) if kind == "board" else make_game(f"{STORED.parent}/support/doors.py:Doors")
    with used_or_refused():
        path = altered_archive(data, model.FORMAT, STORED / f"model-2-{kind}.npz", folder)
        assert make_agent(f"best:model={path}", game).searcher.game == game
        assert all(np.isfinite(each).all() for each in GameModel.load(path).parts()[1].values())


@pytest.mark.parametrize("name", ["model-1", "model-2-observation"])
@given(data=st.data())
def test_an_altered_checkpoint(name, folder, data):
    source = STORED / f"{name}.npz.checkpoint"
    with used_or_refused():
        assert Checkpoint.load(altered_archive(data, checkpoint.FORMAT, source, folder)).games >= 0


@many
@given(st.data())
def test_an_altered_decision(data):
    line = json.dumps(altered(data, json.loads((STORED / "decision-1.json").read_bytes())))
    with used_or_refused():
        shop = Bandit.load(STORED / "shop-2.npz")
        shop.update(decision := Decision.from_json(line), 1)
        assert 0 < decision.probability <= 1


@pytest.mark.parametrize("source", sorted(STORED.glob("tournament-*")), ids=lambda path: path.stem)
@many
@given(data=st.data())
def test_an_altered_tournament(source, folder, data):
    lines = list(map(json.loads, source.read_text().splitlines()))
    place = data.draw(st.integers(0, 2))
    lines[place] = altered(data, lines[place])
    (folder / "games").write_text("\n".join(map(json.dumps, lines)))
    with used_or_refused():
        standings = report(folder / "games")
        parts = [standings] if isinstance(standings, Standings) else standings.by_game.values()
        shown = json.loads(json.dumps(list(map(as_dict, parts)), allow_nan=False))
        assert sum(part["games"] for part in shown) < len(lines)


@pytest.mark.parametrize("version", [1, 2])
@many
@given(data=st.data())
def test_an_altered_saved_game(version, folder, data):
    saved = altered(data, json.loads((STORED / f"game-{version}.json").read_text()) | {"seed": 1})
    (folder / "game").write_text(json.dumps(saved))
    with used_or_refused():
        history, human = load_game(folder / "game", ConnectFour())
        assert (human in (0, 1), len(history.states)) == (True, len(history.moves) + 1)


def spliced(data, text, pieces):
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.sampled_from([0, 1, 2, 5, len(text)]))
    return text[:start] + data.draw(st.sampled_from(["", *pieces])) + text[end:]


@many
@given(st.data())
def test_an_altered_sgf_file(folder, data):
    text = "(;GM[1]CA[UTF-8]SZ[5]KM[0.5]PB[é]AB[aa:bb]AW[cc]PL[W];W[dd];B[](;W[ee])(;W[tt]))"
    pieces = [*"()[];\\:0z\0", "AE[aa]", "B[aa][bb]", "SZ[]", "AB[zz]", "9" * 5000, "(" * 5000]
    (folder / "game.sgf").write_text(spliced(data, text, pieces), encoding="utf-8")
    with used_or_refused():
        assert isinstance(read_sgf(folder / "game.sgf").game, Go)


@many
@given(st.data())
def test_an_altered_log(folder, data):
    text = "arm,reward,probability,age\na,1,0.5,30\nb,0,0.5,41\n"
    pieces = [*',;"\n\r\0%-', "nan", "1e999", "arm", "x" * 200_000]
    (folder / "log.csv").write_text(spliced(data, text, pieces))
    with used_or_refused():
        log = read_log(folder / "log.csv", context=True)
        assert len(log.arms) == np.isfinite(log.rewards).sum() == len(log.contexts)


@many
@given(st.data())
def test_an_altered_file_of_positions(folder, data):
    texts = (
        "moves,best\n44,3 5\n,4\n",
        "moves,move,value\n" + "".join(map("4,{},0\n".format, "1234567")),
    )
    pieces = [*',;"\n\r\0 8[', "nan", "1e999", "best", "4" * 7, "x" * 200_000]
    (folder / "positions.csv").write_text(spliced(data, data.draw(st.sampled_from(texts)), pieces))
    with used_or_refused():
        for state, label in read_positions(folder / "positions.csv", game := ConnectFour()):
            assert set() < set(label) <= set(game.moves(state))


def test_python_files_as_windows_saves_them(tmp_path):
    text = (STORED.parents[1] / "examples/nim.py").read_text(encoding="utf-8")
    (path := tmp_path / "nim.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert make_game(f"{path}:Nim:stones=7").position() == (7, 0)
    path.write_text(text, encoding="utf-16")
    with pytest.raises(ValueError, match=r"nim\.py is not UTF-8 text"):
        make_game(f"{path}:Nim")


@pytest.mark.parametrize(
    ("attempt", "meant"),
    [
        *((lambda n=n: make_agent(n[:-1] + "q", Go()), n) for n in agent_names() if len(n) > 4),
        (lambda: make_agent("best:thread=2", Go()), "threads"),
        (lambda: make_agent("kernel-linrel:kernel=gausian", Go()), "gaussian"),
        (lambda: make_game("go:komo=7"), "komi"),
        (lambda: make_game(f"{STORED.parents[1]}/examples/nim.py:Nim:stone=3"), "stones"),
        (lambda: make_problem("bernouli"), "bernoulli"),
        (lambda: make_problem("linear:feature=3"), "features"),
        (lambda: Bandit(LinRel(), ["red", "green"]).update("gren", 1), "green"),
    ],
)
def test_a_misspelt_name_suggests_the_right_one(attempt, meant):
    with pytest.raises(ValueError, match=f"did you mean '{meant}'"):
        attempt()


def test_linrels_width_is_right_where_its_product_would_overflow():
    bandit = Bandit(LinRel(c=1, horizon=10**15, normalise=False), 5000)
    width = math.sqrt(math.log(2e15 * 5000 / 0.05))
    assert bandit.scores(np.ones((5000, 1)))[0] == pytest.approx(width)


ABSURD = {
    "analyze go:size=1e9": "size must be",
    "analyze go --agent ucb1:sims=1e15": "sims must be",
    "analyze go --agent best:threads=1e6": "threads must be",
    "analyze go --agent ucb1:memory_mb=1e9": "memory_mb must be",
    "analyze go --agent alpha-beta:depth=1000": "depth must be",
    "analyze connect-four --agent ucb1:memory_mb=400000,time=1": "out of memory",
    "analyze connect-four --agent best:model=bomb.npz": "unpacks to over 256 MB",
    "analyze connect-four --agent best:model=/dev/zero": "not a saved game model",
    "analyze go --sgf /dev/zero": "over 64 MB",
    "analyze go --sgf huge": "over 64 MB",
    "play go --handicap 1000000000": "handicap must be",
    "play connect-four --resume /dev/zero": "over 1 MB",
    "report /dev/zero": "not a tournament's file",
    "evaluate huge ucb1": "over 1,024 MB",
    "tournament go random random --games 100000000000": "games must be",
    "tournament go random random --workers 100000": "workers must be",
    "tournament go random random --max-moves 1000000000": "max_moves must be",
    "tournament go" + " random" * 101: "the number of agents",
    "tune go ucb1 --try " + ",".join(f"{key}=" + "/".join("123456789") for key in "abcdefghij"): (
        "the number of candidates"
    ),
    "regret bernoulli ucb1 --steps 1000000000000": "steps must be",
    "regret bernoulli ucb1 --runs 1000000000": "runs must be",
    "regret linear:arms=1e9 ucb1": "arms times features",
    "regret linear:features=50000 linucb": "would need over 4 GB",
    "regret linear:features=500 neural-linear:buffer=1e7": "would need over 2 GB",
    "train go --minutes 1 --hidden 1048576 --out a.npz": "hidden must be",
    "train go --minutes 1e12 --out a.npz": "minutes must be",
}
UNDER_A_CAP = """
import contextlib, io, json, resource, sys
import uct.cli.train, uct.cli.tune, uct.cli.regret, uct.cli.play
from bandit_core import Bandit, UCB1
from uct.cli.main import main

with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
said = []
for command in json.load(sys.stdin):
    sys.argv, sys.stdout, sys.stderr = ["uct", *command.split()], io.StringIO(), io.StringIO()
    try:
        main()
    except SystemExit as end:
        said.append([end.code, sys.stderr.getvalue().splitlines()[-1:]])
    finally:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
for arms in 10**12, range(10**12):
    with contextlib.suppress(ValueError):
        said.append(Bandit(UCB1(), arms))
print(json.dumps(said))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_absurd_sizes_are_refused_within_a_gigabyte(run, tmp_path):
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 2**32)
    with (
        zipfile.ZipFile(tmp_path / "bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("neural.0.npy", "w") as entry,
    ):
        entry.writelines([bytes(2**20)] * 257)
    result = run(sys.executable, "-c", UNDER_A_CAP, stdin=json.dumps(list(ABSURD)))
    assert result.returncode == 0, result.stderr
    for (command, cause), (code, lines) in zip(
        ABSURD.items(), json.loads(result.stdout), strict=True
    ):
        assert (code, cause in "".join(lines)) == (2, True), (command, lines)
