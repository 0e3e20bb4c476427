"""Features, networks, contextual rules in the tree, PUCT, and training."""

import json
import os
import platform
import random
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.compiler_lock import global_compiler_lock
from support.rules import slow

from bandit_core import PUCT, Bandit, KernelLinRel, LinRel, LinTS, LinUCB, NeuralLinear
from bandit_core.compiled import kernel, kernels
from bandit_core.compiled.library import Library
from bandit_core.contextual.mlp import MLP
from games import ConnectFour, Go, TicTacToe
from games.features import FeatureList
from uct import Search, make_agent
from uct.arena import tournament
from uct.models import GameModel, find_model
from uct.models.model import FORMAT
from uct.training import Checkpoint, Trainer
from uct.training.replay import GROUP, Experience, Replay
from uct.training.source import GameSource

FOUR = ConnectFour()
STORED = Path(__file__).parent / "stored"


def described(game, state):
    features, actions = FeatureList.new(game), game.actions(state)
    features.describe(game, state, np.array(actions, np.uint16))
    return features, actions


def random_moves(game, rng, count):
    state, moves = game.position(), []
    for _ in range(count):
        move = rng.choice(game.moves(state))
        if game.moves(following := game.play(state, move)):
            state, moves = following, [*moves, move]
    return moves


def dense(game, features, count):
    rows = np.zeros((count, game.feature_count()), np.float32)
    for move in range(count):
        rows[move, list(features.after(move))] = 1
    return rows


def mirrored(game, move):
    if game == FOUR:
        return str(8 - int(move))
    if move == "pass":
        return move
    letters = "abc" if game == TicTacToe() else "ABCDEFGHJ"
    return f"{letters[int(move[1:]) - 1]}{letters.index(move[0]) + 1}"


@pytest.mark.parametrize("game", [TicTacToe(), FOUR, Go(7), Go(9)], ids=str)
def test_a_mirrored_position_has_the_features_that_a_symmetry_gives(game):
    rng, symmetries = random.Random(0), game.symmetries()
    assert (np.sort(symmetries) == np.arange(game.feature_count())).all()
    fitting = set(range(len(symmetries)))
    for _ in range(8):
        moves = random_moves(game, rng, rng.randrange(60))
        features, actions = described(game, game.position(moves))
        image, turned = described(game, game.position([mirrored(game, move) for move in moves]))
        for place, action in enumerate(actions):
            other = image.after(
                turned.index(game.parse_move(mirrored(game, game.move_name(action))))
            )
            own = list(features.after(place))
            fitting &= {n for n in fitting if set(symmetries[n, own].tolist()) == other}
    assert len(fitting) == 1


def test_the_features_are_those_of_the_position_however_it_is_reached():
    first, second = (described(FOUR, FOUR.position(moves))[0] for moves in ("334455", "334415"))
    assert first.after(0) != second.after(4)
    first, second = (described(FOUR, FOUR.position(moves))[0] for moves in ("334457", "334417"))
    assert first.after(0) == second.after(4)


def evaluate(evaluator, features, out):
    evaluator.take_position(features)
    for move in range(len(out)):
        evaluator.take_move(features, move)
        out[move, 0], out[move, 1] = evaluator.output(0), evaluator.output(1)


@pytest.mark.bounds
@pytest.mark.parametrize("game", [FOUR, Go()], ids=str)
@pytest.mark.parametrize("kind", ["neural", "linear"])
def test_incremental_inference_and_sparse_training_agree_with_dense_products(game, kind):
    network = getattr(find_model(game, "shipped"), kind)
    features, actions = described(game, game.position(random_moves(game, random.Random(1), 20)))
    rows, out = dense(game, features, len(actions)), np.zeros((len(actions), 2))
    arguments = network.for_search(), features, out
    kernel(evaluate, *arguments)(*arguments)
    mlp = MLP.around(network.layers)
    assert out == pytest.approx(mlp.forward(rows)[-1][:, :2], abs=1e-3)

    replay, groups = Replay(game.symmetries()[:1]), np.zeros(len(actions) + 1, GROUP)
    groups["size"] = np.diff(features.starts[: len(groups) + 1])
    replay.add(
        Experience(features.entries[: groups["size"].sum()], groups, np.array([len(groups)]), 1)
    )
    rng = np.random.default_rng(0)
    gradient = rng.normal(size=(2 * len(actions), 32)).astype(np.float32)
    sparse, plain = (
        mlp.backward(mlp.forward(inputs)[:-1], gradient)
        for inputs in (replay.batch(2, rng), np.tile(rows, (2, 1)))
    )
    assert np.allclose(sparse[0], plain[0], atol=1e-2)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="reads x86 assembly")
def test_the_network_runs_in_vector_instructions(monkeypatch, tmp_path):
    monkeypatch.setenv("UCT_CACHE_DIR", str(tmp_path))  # cached code has no assembly
    examples = GameModel.blank(FOUR).neural.for_search(), FeatureList.new(FOUR), np.zeros((1, 2))
    assemble, listings = Library.assemble, []

    def listing(library, *names):
        code = assemble(library, *names)
        listings.append(library.get_asm_str())
        return code

    monkeypatch.setattr(Library, "assemble", listing)
    with global_compiler_lock:
        kernels._load_or_compile(evaluate, examples)  # `kernel` would remember an earlier test's
    (assembly,) = listings
    assert "maxps" in assembly
    assert "mulps" in assembly or "fmadd231ps" in assembly


@pytest.mark.parametrize(
    "rule",
    [LinUCB(), NeuralLinear(), *slow(LinRel(), LinTS(), KernelLinRel(points=32))],
    ids=lambda rule: rule.name,
)
def test_a_contextual_rule_plays_with_the_shipped_model_and_with_none(rule):
    taught, blank = (Search(FOUR, rule, seed=0, model=model) for model in ("auto", None))
    for search in (taught, blank):
        assert search.run(FOUR.position("11223"), 3000).move == "4"
        assert search.run(FOUR.position("4455"), 20_000).move in "36"
    first_visits = [taught.run(FOUR.position("112233"), 1).move for _ in range(20)]
    assert first_visits.count("4") > 8


def test_the_head_learns_during_a_search_and_forgets_on_restart():
    search = Search(FOUR, LinUCB(), seed=0, model=None)
    first = search.run(FOUR.position("11223"), 20_000)
    search.restart(0)
    assert search.run(FOUR.position("11223"), 20_000).moves == first.moves
    weights = search._roles[0].evaluator.head.model.ridge.weights
    assert weights.any()
    search.restart(0)
    assert not weights.any()


def test_the_shipped_model_beats_plain_uct_at_equal_simulations():
    agents = ["neural-linear:sims=200", "ucb1:c=0.5,sims=200"]
    assert tournament("connect-four", agents, 100, seed=0, workers=1).players[0].score > 0.75
    assert all(
        file.stat().st_size < 2e6 for file in (STORED.parents[1] / "uct/models").glob("*.npz")
    )


def test_puct_follows_its_prior_from_the_first_visit():
    search = Search(FOUR, PUCT(prior=[0.01] * 6 + [0.94]), seed=0, model=None)
    assert {search.run(FOUR.position(), 1).move for _ in range(20)} == {"7"}
    assert search.run(FOUR.position("444444"), 1).move == "7"
    assert search.run(FOUR.position("11223"), 50_000).move == "4"


def test_pucts_formula():
    bandit = Bandit(PUCT(c=2, prior=[3, 1]), arms=2, seed=0)
    for arm, reward in [(0, 1), (0, 0), (0, 0), (0, 0)]:
        bandit.update(arm, reward)
    assert list(bandit.scores().values()) == pytest.approx(
        [0.25 + 2 * 0.75 * 2 / 5, 0.5 + 2 * 0.25 * 2]
    )


def test_a_wrong_model_is_refused(tmp_path):
    file = tmp_path / "model.npz"
    GameModel.blank(TicTacToe()).save(file)
    with pytest.raises(ValueError, match="is for 'tic-tac-toe', not connect-four"):
        make_agent(f"neural-linear:model={file}", FOUR)
    with pytest.raises(ValueError, match="not a saved game model"):
        make_agent(f"puct:model={STORED / 'bandit-1-ucb-tuned.npz'}", FOUR)
    header, arrays = GameModel.blank(FOUR).parts()
    for change in (
        {"neural.1": arrays["neural.1"][:-1]},
        {"linear.0": arrays["linear.0"] * np.nan},
    ):
        FORMAT.write(file, header, arrays | change)
        with pytest.raises(ValueError, match="damaged"):
            GameModel.load(file)


@given(st.data())
def test_a_damaged_model_is_refused_or_is_unharmed(tmp_path_factory, data):
    content, file = (STORED / "model-1.npz").read_bytes(), tmp_path_factory.mktemp("m") / "m.npz"
    place = data.draw(st.integers(0, len(content) - 1))
    rest = data.draw(st.sampled_from([b"", bytes([content[place] ^ 255]) + content[place + 1 :]]))
    file.write_bytes(content[:place] + rest)
    try:
        layers = GameModel.load(file).neural.layers
    except ValueError as error:
        assert str(file) in str(error)
    else:
        assert all(
            map(np.array_equal, layers, GameModel.load(STORED / "model-1.npz").neural.layers)
        )


def test_stored_files_open():
    GameModel.load(STORED / "model-1.npz").check_fits(TicTacToe())
    assert Checkpoint.load(STORED / "model-1.npz.checkpoint").rounds[0].rating is None
    assert Checkpoint.load(STORED / "model-2.npz.checkpoint").rounds[0].rating


def test_training_survives_a_kill_and_learns(uct, uct_path, tmp_path):
    command = shlex.split("train tic-tac-toe --hidden 32 --sims 100 --workers 1 --out a.npz")
    command.append("--minutes")
    with subprocess.Popen([uct_path, *command, "0.1"], cwd=tmp_path) as process:
        while not (tmp_path / "a.npz.checkpoint").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    before = Checkpoint.load(tmp_path / "a.npz.checkpoint")
    after = json.loads(uct(*command, "0.08", "--json").stdout)
    assert after["rounds"][0] == before.rounds[0]._asdict()
    assert (after["positions"] > before.positions, after["minutes"] >= 0.08) == (True, True)
    last = after["rounds"][-1]
    assert last["elo_low"] < last["elo"] < last["elo_high"]
    learnt = GameModel.load(tmp_path / "a.npz")
    game = TicTacToe()
    features, actions = described(game, game.position("a1 b1 a2 b2"))
    values = MLP.around(learnt.neural.layers).forward(dense(game, features, len(actions)))[-1][:, 0]
    assert game.move_name(actions[values.argmax()]) == "a3"
    refused = uct("train", "go", "--minutes", 1, "--out", "a.npz")
    assert (refused.returncode, "is for 'tic-tac-toe'" in refused.stderr) == (2, True)


def test_a_released_run_goes_on_and_its_elo_is_that_of_a_direct_match(tmp_path, caplog):
    for name in ("model-1.npz", "model-1.npz.checkpoint"):
        shutil.copy(STORED / name, tmp_path)
    out, before = tmp_path / "model-1.npz", Checkpoint.load(STORED / "model-1.npz.checkpoint")
    minutes = (before.seconds + 1.5) / 60
    state = Trainer("tic-tac-toe", minutes, out, simulations=4).run(workers=1)
    assert state.rounds[: len(before.rounds)] == before.rounds
    agents = [f"best:model={out},sims=4", "best:model=none,sims=4"]
    direct = tournament("tic-tac-toe", agents, 1000, seed=0, workers=1).lead
    rating = state.rounds[-1].rating
    assert rating.low < direct.high and direct.low < rating.high
    again = Trainer("tic-tac-toe", minutes, out, simulations=100).run(workers=1)
    assert (again.rounds, again.elo_simulations) == (state.rounds, 4)
    assert "Nothing was trained" in caplog.text


@pytest.mark.parametrize("is_released", [False, True])
def test_training_is_not_resumed_after_its_game_was_edited(tmp_path, is_released):
    file, out = tmp_path / "clobber.py", tmp_path / "a.npz"
    shutil.copy(STORED.parents[1] / "examples" / file.name, file)
    source = GameSource.of(f"{file}:CompiledClobber")
    sources = None if is_released else source.record()
    Checkpoint(GameModel.blank(source.load()), sources=sources).save(Checkpoint.beside(out))
    os.utime(Checkpoint.beside(out), (0, 0))
    file.write_text(file.read_text().replace("range(5)", "range(4)"))
    with pytest.raises(ValueError, match=r"clobber\.py changed since the run"):
        Trainer(source.spec, 1, out)


def test_training_is_not_resumed_with_another_komi(tmp_path):
    source, out = GameSource.of("go:size=5"), tmp_path / "a.npz"
    Checkpoint(GameModel.blank(source.load()), sources=source.record()).save(Checkpoint.beside(out))
    with pytest.raises(ValueError, match="the setting komi changed"):
        Trainer("go:size=5,komi=0.5", 1, out)
