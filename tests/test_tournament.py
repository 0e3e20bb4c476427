import json
import math
import shlex
import signal
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf
from support.cluster import LocalCluster
from support.programs import is_gone, wait_until, workers_of
from support.rules import slow

from bandit_core import RULES, UCB1
from games import ConnectFour, Go
from uct.arena import SPRT, read_game, report, tournament, tune
from uct.arena.gtp_engine import command_line
from uct.arena.journal import Journal
from uct.arena.record import positions

AGENTS = ["ucb1:sims=200", "flat:sims=100", "random"]
SLOWER = ("connect-four", "ucb1:sims=8000", "ucb1:c=1,sims=8000", "--games", "240", "--seed", "5")


def results(standings):
    return (
        standings.games,
        [player._replace(seconds_a_game=0) for player in standings.players],
        standings.llr,
    )


def games_in(path):
    lines = [json.loads(line) for line in path.read_text().splitlines()[1:]]
    return sorted((game["number"], game["moves"], game["result"]) for game in lines)


def marked_processes(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())]


def fake_engine(*arguments):
    script = Path(__file__).parent / "support" / "fake_engine.py"
    return "gtp:" + shlex.join([sys.executable, str(script), *arguments])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    path = tmp_path_factory.mktemp("finished") / "games.jsonl"
    return path, tournament("connect-four", AGENTS, 20, seed=0, out=path, workers=1)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "games.jsonl"
    tournament(SLOWER[0], SLOWER[1:3], 240, seed=5, out=path, workers=1)
    return games_in(path)


def test_each_opening_is_new_and_is_played_from_both_sides(tmp_path):
    path, game = tmp_path / "games.jsonl", ConnectFour()
    tournament(game.name, ["alpha-beta:depth=2", "alpha-beta:depth=3"], 400, seed=0, out=path)
    with Journal(path) as journal:
        records = sorted(record for _, record in journal.records())
    starts = [(game.position(record.moves.split()[:4]), *record.players) for record in records]
    assert len(set(starts)) == 400
    assert [(s, b, a) for s, a, b in starts[::2]] == starts[1::2]
    assert all(game.outcome(game.position(r.moves))[0] == r.result for r in records)


def test_round_robin_gauntlet_and_odd_numbers(finished):
    assert [sum(player[1:4]) for player in finished[1].players] == [40, 40, 40]
    gauntlet = tournament("tic-tac-toe", AGENTS, 3, gauntlet=True)
    assert [sum(player[1:4]) for player in gauntlet.players] == [6, 3, 3]


def test_results_do_not_depend_on_the_workers(monkeypatch):
    @dataclass(frozen=True)
    class Timid(UCB1):  # known only to this process
        name = "timid"

    monkeypatch.setattr("bandit_core.support.workers._START_UP_SECONDS", 0)
    arguments = "connect-four", ["timid:sims=300", "random"], 5000
    alone, shared = (tournament(*arguments, seed=1, sprt=SPRT(), workers=n) for n in (1, 3))
    del RULES["timid"]
    assert results(alone) == results(shared)
    assert (alone.verdict, alone.games < 500) == ("accepted", True)


@given(st.floats(0, 1))
def test_a_file_cut_anywhere_resumes_to_the_same_end(finished, share):
    whole, standings = finished
    path = whole.with_name("cut.jsonl")
    path.write_bytes(whole.read_bytes()[: int(share**3 * whole.stat().st_size)])
    assert results(tournament("connect-four", AGENTS, 20, seed=0, out=path, workers=1)) == results(
        standings
    )
    assert games_in(path) == games_in(whole)
    content = path.read_bytes()
    assert results(tournament("connect-four", AGENTS, 20, out=path)) == results(report(path))
    assert path.read_bytes() == content


def test_more_games_extend_a_file(finished, tmp_path):
    tournament("connect-four", AGENTS, 7, seed=0, out=tmp_path / "a")
    assert results(tournament("connect-four", AGENTS, 20, out=tmp_path / "a")) == results(
        finished[1]
    )


@pytest.mark.parametrize(
    ("change", "edit", "message"),
    [
        ({"seed": 1}, None, "with seed 0"),
        ({"agents": AGENTS[::-1]}, None, "with agents"),
        ({"game": "tic-tac-toe"}, None, "with game"),
        ({"games": 10}, None, "more than 10 games"),
        ({}, lambda text: "my notes", "not a tournament's file"),
        ({}, lambda text: text.replace('"version": 2', '"version": 3'), "upgrade"),
        ({}, lambda text: text.replace('"number": 3,', '"number" 3,'), "damaged in line 4"),
        ({}, lambda text: text.replace('"finished"', '"done"'), "unknown ending 'done'"),
        ({}, lambda text: text.replace('"result": 1.0', '"result": 7'), "not a game of this"),
    ],
)
def test_another_file_is_refused_and_left_alone(finished, tmp_path, change, edit, message):
    path, text = tmp_path / "games.jsonl", (edit or str)(finished[0].read_text())
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        tournament(**{"game": "connect-four", "agents": AGENTS, "games": 20, "out": path} | change)
    assert path.read_text() == text


def test_a_file_in_use_is_refused(finished):
    with Journal(finished[0], writable=True), pytest.raises(ValueError, match="another tournament"):
        tournament("connect-four", AGENTS, 20, out=finished[0])


def test_a_file_from_an_editor_or_from_format_1_still_opens(finished, tmp_path):
    (tmp_path / "a").write_bytes(
        b"\xef\xbb\xbf" + finished[0].read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    assert results(report(tmp_path / "a")) == results(finished[1])
    stored = report(Path(__file__).parent / "stored" / "tournament-1.jsonl")
    assert [player[:4] for player in stored.players] == [("flat", 4, 0, 0), ("random", 0, 0, 4)]


@pytest.mark.parametrize("blow", ["kill", *slow("ctrl-c", "worker")])
def test_nothing_is_lost_to_a_blow(uct, uct_path, tmp_path, unbroken, blow):
    path = tmp_path / "games.jsonl"
    arguments = "tournament", *SLOWER, "--workers", "2", "--out", str(path), "--json"
    with psutil.Popen(
        [uct_path, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        wait_until(lambda: len(workers_of(run)) == 2)
        size = path.stat().st_size
        wait_until(lambda: path.stat().st_size > size)
        family = run.children(recursive=True)
        assert [
            c for p in [run, *family] for c in p.net_connections() if c.status == "LISTEN"
        ] == []
        victim = workers_of(run)[0] if blow == "worker" else run
        victim.send_signal(signal.SIGINT if blow == "ctrl-c" else signal.SIGKILL)
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == {"ctrl-c": 130, "kill": -9, "worker": 0}[blow]
    wait_until(lambda: all(map(is_gone, family)))
    assert json.loads(uct(*arguments).stdout)["games"] == 240
    assert games_in(path) == unbroken


@pytest.mark.slow
def test_a_real_cluster_with_a_worker_killed(uct, uct_path, tmp_path, unbroken):
    path = tmp_path / "games.jsonl"
    with LocalCluster(tmp_path) as cluster:
        first, _ = cluster.add_worker(), cluster.add_worker()
        command = [uct_path, "tournament", *SLOWER, "--cluster", cluster.address, "--out", path]
        run = cluster.start(command)
        wait_until(lambda: path.exists() and path.read_text().count("\n") > 20)
        first.kill()
        assert run.wait(120) == 0
        assert games_in(path) == unbroken
        train = shlex.split("train tic-tac-toe --minutes 0.05 --hidden 32 --out a.npz --json")
        assert json.loads(uct(*train, "--cluster", cluster.address).stdout)["positions"] > 0
        regret = shlex.split("regret bernoulli ucb1 --steps 500 --runs 4 --seed 0 --json")
        there, here = (
            json.loads(uct(*regret, *more).stdout) for more in (["--cluster", cluster.address], [])
        )
        assert there["rules"][0]["regret"] == here["rules"][0]["regret"]


def test_a_game_that_has_changed_is_read_again(tmp_path):
    source = (Path(__file__).parents[1] / "examples" / "nim.py").read_text()
    for stones in (1, 2):
        (tmp_path / "nim.py").write_text(source.replace("15", str(stones)).replace(", 3)", ", 1)"))
        out, game = tmp_path / f"{stones}.jsonl", f"{tmp_path / 'nim.py'}:Nim"
        tournament(game, ["random"] * 2, 2, out=out, opening_moves=0)
        assert read_game(out, 1)[1].moves.split() == ["1"] * stones


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b"\n\n"])
def test_other_line_ends_lose_no_game(tmp_path, line_end):
    stored, path = Path(__file__).parent / "stored" / "tournament-1.jsonl", tmp_path / "games"
    path.write_bytes(content := stored.read_bytes().replace(b"\n", line_end))
    assert tournament("connect-four", ["flat", "random"], 6, out=path).games == 6
    assert path.read_bytes().startswith(content.rstrip())
    assert report(path).games == 6


def test_a_spoilt_last_line_is_not_taken_for_a_torn_one(tmp_path):
    stored, path = Path(__file__).parent / "stored" / "tournament-1.jsonl", tmp_path / "games"
    path.write_bytes(stored.read_bytes().rstrip()[:-1] + b",}\n")
    with pytest.raises(ValueError, match="damaged in line 5"):
        report(path)


def test_a_long_game_is_cut_off_and_marked():
    standings = tournament("go:size=5", ["random", "random"], 4, seed=0, max_moves=6)
    assert (standings.endings, standings.players[0].draws) == ({"cut off": 4}, 4)


@pytest.mark.parametrize(
    ("behaviour", "ending"),
    [("crash", "crash"), ("hang", "timeout"), ("illegal", "illegal move"), ("resign", "resigned")],
)
def test_an_engine_at_fault_loses_and_leaves_no_process(tmp_path, behaviour, ending):
    mark, path = uuid.uuid4().hex, tmp_path / "games.jsonl"
    agents = [fake_engine(behaviour, mark), "random"]
    standings = tournament("go:size=5", agents, 2, seed=0, out=path, engine_timeout=2)
    assert (standings.endings, standings.players[0].losses) == ({ending: 2}, 2)
    assert read_game(path, 1)[1].note.isprintable()
    wait_until(lambda: not marked_processes(mark))


def test_a_hung_engine_does_not_outlive_a_killed_tournament(uct_path):
    mark = uuid.uuid4().hex
    command = [uct_path, "tournament", "go", fake_engine("hang", mark), "random", "--workers", "1"]
    with subprocess.Popen(command) as run:
        wait_until(lambda: len(marked_processes(mark)) == 2)
        run.kill()
    wait_until(lambda: not marked_processes(mark))


@pytest.mark.parametrize(
    ("second_says", "note", "margin"),
    [("same", "dead stones: {}", 24.5), ("none", "played on", -0.5), ("mute", "played on", -0.5)],
)
def test_dead_stones_count_only_if_the_engines_agree(tmp_path, second_says, note, margin):
    options = {"game": "go:size=5,komi=0.5", "games": 1, "seed": 0, "opening_moves": 2}
    tournament(agents=["random"] * 2, out=tmp_path / "peek", **options)
    white = read_game(tmp_path / "peek", 1)[1].moves.split()[1]
    second = fake_engine(second_says, *[white.lower()] * (second_says == "same"))
    tournament(agents=[fake_engine("pass", white), second], out=tmp_path / "a", **options)
    record = read_game(tmp_path / "a", 1)[1]
    assert (record.note.startswith(note.format(white)), record.margin) == (True, margin)
    assert len(list(positions(Go(5), record))) == (4 if second_says == "same" else 6)


def test_gnu_go_plays_and_its_games_export(uct, tmp_path):
    spec = "gtp:gnugo --mode gtp --level 1 --chinese-rules --positional-superko --never-resign"
    try:
        command_line(spec)
    except ValueError:
        pytest.skip("GNU Go is not installed")
    result = uct(
        "tournament", "go:size=7", spec, "ucb1:sims=20", "--games", 2, "--out", "a", "--json"
    )
    assert json.loads(result.stdout)["endings"] == {"finished": 2}
    assert uct("report", "a", "--game", 2, "--sgf", "2.sgf").returncode == 0
    record, tree = (
        read_game(tmp_path / "a", 2)[1],
        sgf.Sgf_game.from_bytes((tmp_path / "2.sgf").read_bytes()),
    )
    assert (tree.get_player_name("w"), tree.get_root().get("RE")) == (spec, f"W+{-record.margin:g}")
    assert len(tree.get_main_sequence()) == len(record.moves.split()) + 1


def test_tuning_finds_the_better_setting_for_any_number_of_workers():
    options = {"values": {"c": [0, 0.7, 50]}, "against": "flat:sims=200", "seed": 0}
    alone, shared = (
        tune("connect-four", "ucb1:sims=1000", 1500, workers=n, **options) for n in (1, 2)
    )
    assert alone.candidates == shared.candidates
    assert (
        alone.best == max(alone.candidates, key=lambda c: c.games).agent == "ucb1:c=0.7,sims=1000"
    )
    assert sum(candidate.games for candidate in alone.candidates) == 1500
    assert alone.confirmation.players[0].elo_low > 0


def test_tuning_shows_the_whole_lead(uct):
    command = shlex.split("tune connect-four ucb1:sims=50 --against random --games 60 --seed 0")
    fresh = json.loads(uct(*command, "--confirm", 400, "--json").stdout)["confirmation"]
    score = fresh["players"][0]["score"]
    assert fresh["lead"]["elo"] == pytest.approx(400 * math.log10(score / (1 - score)))
    shown = uct(*command, "--confirm", 400).stdout
    assert f"{fresh['lead']['elo']:+.0f} Elo" in shown and "Best: ucb1:c=" in shown


@pytest.mark.slow
def test_the_commands(uct, tmp_path):
    agents = ["ucb1:sims=10", "ucb1:sims=1000", "random"]
    played = uct("tournament", "connect-four", *agents, "--out", "a", "--seed", 0, "--json")
    summary = json.loads(played.stdout)
    assert (summary["games"], [p["agent"] for p in summary["players"]]) == (300, agents)
    assert 0 < summary["players"][1]["elo_low"] < summary["players"][1]["elo_high"]
    assert json.loads(uct("report", "a", "--json").stdout)["pairings"] == summary["pairings"]
    shown = uct("report", "a", "--png", "a.png").stdout
    assert all(words in shown for words in ("Elo against budget", "% against", "Logistic Elo"))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "1 for Red (X): ucb1:sims=1000" in uct("report", "a", "--game", 5).stdout
    assert "overwrite" in uct("report", "a", "--png", "a").stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tournament go random", "number of agents"),
        ("tournament go random flat random --sprt", "two agents"),
        ("tournament go random random --sprt-bounds elo0=5,elo1=0", "below elo1"),
        ("tournament go random gtp:no-such-program --out a", "no program 'no-such-program'"),
        ("tournament connect-four random gtp:gnugo", "only play Go"),
        ("tournament tic-tac-toe random random --opening-moves 9 --out a", "shorter opening"),
        ("tournament go random random --workers 0 --out a", "workers must be"),
        ("tune go random", "no setting to tune"),
        ("report nowhere", "No such file"),
    ],
)
def test_bad_commands_leave_nothing_behind(uct, tmp_path, command, cause):
    result = uct(*command.split())
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_games_from_the_empty_board_count_when_they_differ():
    standings = tournament("connect-four", AGENTS[:2], 400, seed=0, opening_moves=0)
    assert standings.players[0].elo_high - standings.players[0].elo_low < 60
