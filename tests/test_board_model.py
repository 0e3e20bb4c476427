"""The convolutional model of Go: its arithmetic, its files, its search and its training."""

import dataclasses
import json
import platform
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, log_softmax

from bandit_core import NeuralLinear
from bandit_core.compiled import kernel
from bandit_core.compiled.tiles import (
    TILE_ROWS,
    TILE_TERMS,
    add_terms,
    empty_tile,
    packed_bytes,
    store_tile,
    tile_width,
)
from games import ConnectFour, Go
from uct import Search
from uct.arena import tournament
from uct.models import BoardModel, GameModel, board, find_model
from uct.models.model import FORMAT
from uct.training import Checkpoint, Trainer, board_gradients, board_replay
from uct.training.board_play import ILLEGAL, example_type, play_board_games
from uct.training.board_replay import BoardReplay
from uct.training.self_play import SelfPlayTask
from uct.training.source import GameSource

STORED = Path(__file__).parent / "stored"


def shipped():
    return find_model(Go(), "shipped", strongest=True)


def features_of(game, state):
    features = np.full((game.size**2, game.features_a_point), 2**16 - 1, np.uint16)
    game.describe_points(state, features)
    return features


def random_actions(game, rng, count):
    state, actions = game.position(), []
    while len(actions) < count and (stones := game.actions(state)[:-1]):
        actions.append(rng.choice(stones))
        state = game.step(state, actions[-1])[0]
    return actions


def after(game, actions):
    return game.position(map(game.move_name, actions))


def plain_outputs(model, features):
    """The network as a textbook would write it, with no rounding."""
    size = round(len(features) ** 0.5)
    trunk = units = model.embedding.astype(float)[features].sum(1).reshape(size, size, -1)
    for layer, (weights, biases) in enumerate(zip(model.weights, model.biases, strict=True)):
        padded = np.pad(units.clip(0, 127 / board.ONE), [(1, 1), (1, 1), (0, 0)])
        around = [padded[y : y + size, x : x + size] for y, x in np.ndindex(3, 3)]
        units = np.concatenate(around, axis=2) @ weights + biases
        if layer % 2:
            trunk = units = trunk + units
    return units.reshape(size * size, -1)


def product(left, rows, right, out):
    for start in range(0, 32, tile_width(right)):
        tile = empty_tile(right)
        for term in range(0, len(right), TILE_TERMS):
            tile = add_terms(tile, (left, rows, term), (right, 32 * term + start))
        store_tile((out, rows, start), tile)


def check_product_of_bytes():
    rng, out = np.random.default_rng(0), np.zeros((TILE_ROWS, 32), np.float32)
    left, right = rng.integers(0, 128, (TILE_ROWS, 96)), rng.normal(size=(96, 32))
    # The largest sums that there can be: all of one sign, or two large weights side by side.
    left[0], right[:, :4], right[:, 4:12] = 127, (1, -1, 0, 0), abs(right[:, 4:12])
    right[:2, 2], right[:8, 3] = 1, (-1, -1, 1, 1, -1, -1, 1, 1)
    (packed,), (steps,) = packed_bytes(right[None].astype(np.float32))
    whole = packed.view(np.int8).reshape(24, 32, 4).swapaxes(1, 2).reshape(96, 32)
    assert (abs(whole * steps - right) <= 0.501 * steps).all()
    arguments = left.astype(np.uint8).view(np.int32), np.arange(TILE_ROWS), packed, out
    kernel(product, *arguments)(*arguments)
    assert (out == left @ whole).all()


def test_a_product_of_bytes_is_exact():
    check_product_of_bytes()


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 features")
@pytest.mark.parametrize("features", ["+sse2", "+avx2"])
def test_it_is_as_exact_on_older_processors(run, features):
    code = f"import runpy; runpy.run_path({__file__!r})['check_product_of_bytes']()"
    result = run(sys.executable, "-c", code, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=features)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("size", [2, 7, 9, 13])
def test_a_turned_board_has_the_same_features_at_the_turned_points(size):
    game, rng = Go(size), random.Random(size)
    turned = np.rot90(np.arange(size * size).reshape(size, size)).ravel()
    for _ in range(3):
        actions = random_actions(game, rng, rng.randrange(size * size))
        first = features_of(game, after(game, actions))
        second = features_of(game, after(game, turned[actions].tolist()))[turned]
        assert first.max() < game.point_feature_count
        assert (first == second).mean() > 0.99  # a ladder's reading breaks ties by direction


def forward(network, layers, features, view):
    network.forward(layers, features, view)


@pytest.mark.bounds
@pytest.mark.parametrize("size", [2, 9, 13])
def test_the_network_in_bytes_agrees_with_plain_arithmetic(size):
    game, model = Go(size), shipped()
    features = features_of(game, after(game, random_actions(game, random.Random(1), 3 * size)))
    network = board.BoardPass.new(model, size)
    for view in (0, 5):
        arguments = network, model.packed, features, view
        kernel(forward, *arguments)(*arguments)
        order = network.views[view].argsort()
        expected = plain_outputs(model, features[order])[:, :4]
        errors = network.sums[network.views[0], :4] / board.ONE - expected
        assert errors.std() < 0.08 * expected.std()


@pytest.mark.bounds
def test_the_gradient_is_that_of_the_loss():
    game, rng = Go(9), np.random.default_rng(0)
    model = BoardModel.blank(game, 64)
    weights, biases = model.weights[-3:].copy(), model.biases[-3:]
    weights[-1] = rng.normal(0, 0.01, weights[-1].shape)
    model = dataclasses.replace(model, weights=weights, biases=biases)
    examples = np.zeros(1, example_type(game, 9))
    (example,), state = examples, after(game, random_actions(game, random.Random(0), 30))
    legal = game.actions(state)
    example["features"], example["shares"] = features_of(game, state), ILLEGAL
    example["shares"][legal] = rng.dirichlet(np.full(len(legal), 0.2))
    example["owners"], example["value"], example["head_start"] = rng.uniform(-1, 1, 81), 0.9, -7.5

    def loss(model):
        out = plain_outputs(model, example["features"])
        log_odds = np.append(out[:, board.POLICY], out[:, board.PASS].mean())[legal]
        owners = out[:, board.OWNER].clip(-1, 1)
        deviation = np.sqrt(board.LEAST_VARIANCE + (out[:, board.DEVIATION] ** 2).sum())
        assert deviation > board_gradients.FIRM_DEVIATION
        chance = expit((owners.sum() - 7.5) / deviation)
        return (
            -example["shares"][legal] @ log_softmax(log_odds)
            - board_gradients.VALUE_WEIGHT * (0.9 * np.log(chance) + 0.1 * np.log(1 - chance))
            + board_gradients.OWNER_WEIGHT * ((owners - example["owners"]) ** 2).sum() / 2
        )

    found = board_gradients.gradients_of(model, examples, np.zeros(1, np.int64))
    for name, part in [("embedding", ...), ("biases", ...), *(("weights", n) for n in range(3))]:
        start = getattr(model, name).astype(float)
        gradient, change = getattr(found, name).reshape(start.shape), np.zeros_like(start)
        change[part] = 1e-6 * gradient[part]
        gain = loss(dataclasses.replace(model, **{name: start + change})) - loss(model)
        assert gain == pytest.approx((gradient * change).sum(), rel=0.1)


def test_best_takes_the_board_model_and_contextual_rules_do_not():
    assert all(find_model(Go(size), "auto", strongest=True) is shipped() for size in (7, 9, 13))
    assert isinstance(find_model(Go(), "auto"), GameModel)
    with pytest.raises(ValueError, match="a contextual rule needs a model of features"):
        Search(Go(), NeuralLinear(), model=shipped())
    with pytest.raises(ValueError, match="is for 'go', not connect-four"):
        Search.best(ConnectFour(), model=shipped())


def test_best_leaves_the_board_model_out_where_it_does_not_go():
    assert Search.best(Go(), evaluator=lambda batch: None)._options.model is None
    assert isinstance(Search.best(Go(), policy=NeuralLinear())._options.model, GameModel)


def test_the_value_follows_the_komi():
    values = [Search.best(Go(9, komi), 0).run(Go().position(), 200).value for komi in (-23, 7, 37)]
    assert values[0] > 0.8 > values[1] > 0.2 > values[2]


def test_a_pass_that_wins_is_the_only_sensible_action():
    game, out = Go(3, 0.5), np.zeros(10, np.uint16)
    assert out[: game.sensible_actions(game.position("B2 pass"), out)].tolist() == [9]
    assert game.sensible_actions(game.position("pass"), out) == 1  # White has the komi
    assert Go(3, -0.5).sensible_actions(game.position("pass"), out) == 10


@pytest.mark.slow
def test_the_shipped_model_beats_the_model_of_features_in_less_time():
    agents = ["best:sims=100", f"best:sims=400,model={STORED.parents[1]}/uct/models/go-9x9.npz"]
    players = tournament("go", agents, 20, seed=0, workers=1).players
    assert next(each.score for each in players if each.agent == agents[0]) > 0.6


def test_a_damaged_model_is_refused(tmp_path):
    (header, arrays), file = shipped().parts(), tmp_path / "a.npz"
    for name, array in arrays.items():
        for damaged in (array[:-1], array[..., :-1], array[0], array * np.nan):
            FORMAT.write(file, header, arrays | {name: damaged})
            with pytest.raises(ValueError, match=r"damaged|other features"):
                find_model(Go(), file)


def test_the_stored_files_open_and_the_shipped_model_names_its_command():
    GameModel.load(STORED / "model-2-board.npz").check_fits(Go(13))
    state = Checkpoint.load(STORED / "model-2-board.npz.checkpoint")
    replay = BoardReplay(Go(), state.positions)
    replay.load(STORED / "model-2-board.npz.examples")
    assert len(replay) > 0
    header = FORMAT.read(STORED.parents[1] / "uct/models/go.npz")[0]
    manual = (STORED.parents[1] / "docs/training.md").read_text(encoding="utf-8")
    assert header["command"] in manual


def test_the_replay_keeps_recent_examples_on_disk_and_refuses_damaged_ones(tmp_path):
    game, rng = Go(), np.random.default_rng(0)
    replay = BoardReplay(game, 0)
    for age in range(20):
        batch = np.zeros(5, example_type(game, 3 + age % 2))
        batch["head_start"] = 5 * age + np.arange(5)
        replay.add(batch)
        replay.save(tmp_path)
    again = BoardReplay(game, 100)
    again.load(tmp_path)
    for each in (replay, again):
        drawn = [batch["head_start"] for batch in each.sample(2000, rng)]
        assert set(np.concatenate(drawn)) == set(range(60, 100))
    batch["features"][0, 0, 0] = game.point_feature_count
    board_replay.FORMAT.write(tmp_path / "000000000001.npz", {}, {"4": batch})
    with pytest.raises(ValueError, match=r"001\.npz is damaged"):
        BoardReplay(game, 100).load(tmp_path)


@pytest.mark.slow
def test_self_play_gives_targets_from_the_movers_view():
    task = SelfPlayTask(GameSource.of("go:size=7"), shipped(), False, 30, 0.0, 0, model_value=0.8)
    examples = np.concatenate([play_board_games(task._replace(seed=n)).examples for n in range(8)])
    assert examples["shares"].clip(0).sum(1) == pytest.approx(1, abs=0.01)
    leads = examples["owners"].astype(float).sum(1) + examples["head_start"]
    assert np.corrcoef(np.sign(leads), examples["value"])[0, 1] > 0.3
    assert len(set(abs(examples["head_start"]))) > 2


@pytest.mark.slow
def test_a_stored_run_goes_on_with_its_examples(uct, tmp_path):
    for file in STORED.glob("model-2-board.*"):
        (shutil.copytree if file.is_dir() else shutil.copy)(file, tmp_path / file.name)
    before = Checkpoint.load(STORED / "model-2-board.npz.checkpoint")
    options = f"--minutes {before.seconds / 60 + 0.03} --sims 10 --workers 1 --also go:size=6"
    result = uct("train", "go:size=5", *options.split(), "--out", "model-2-board.npz", "--json")
    assert json.loads(result.stdout)["positions"] > before.positions
    latest = Checkpoint.load(tmp_path / "model-2-board.npz.checkpoint").latest
    assert not np.array_equal(latest.weights, before.latest.weights)


@pytest.mark.slow
def test_ctrl_c_in_a_gradient_step_loses_no_examples(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    trainer = Trainer("go:size=5", 0.1, tmp_path / "a.npz", simulations=10)
    monkeypatch.setattr(trainer.learner, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        trainer.run(workers=1)
    replay = BoardReplay(Go(5), Checkpoint.load(trainer.checkpoint).positions)
    replay.load(trainer.examples)
    assert len(replay) == trainer.state.positions > 0


def test_options_that_do_not_suit_the_model_are_refused(tmp_path):
    with pytest.raises(ValueError, match="also needs a board model"):
        Trainer("go", 1, tmp_path / "a.npz", features=True, also=["go:size=7"])
    with pytest.raises(ValueError, match="is for 'go', not connect-four"):
        Trainer("go", 1, tmp_path / "a.npz", also=["connect-four"])
    shutil.copy(STORED / "model-2-board.npz", tmp_path / "b.npz")
    with pytest.raises(ValueError, match="not a model of features"):
        Trainer("go", 1, tmp_path / "b.npz", features=True)
