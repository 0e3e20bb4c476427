"""A user's network in the search: batches, many roots, Gumbel, noise and the tree."""

import json
import math
import pickle
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from support import tic_tac_toe
from support.decision_processes import Tree
from support.toy_games import Nim

import games
from bandit_core import PUCT, Thompson
from games import ConnectFour, Go, TicTacToe
from games.diagram import diagram
from uct import Search, make_agent, make_game
from uct.evaluators.loading import find_evaluator
from uct.search.gumbel import halving_visits

FOUR = ConnectFour()
EXAMPLES = Path(__file__).parents[1] / "examples"
WEIGHTS = np.random.default_rng(0).normal(0, 0.2, (84, 8))


def blank(batch):
    return np.ones(batch.legal.shape), np.full(len(batch), 0.5)


def linear(batch):
    out = batch.observations.reshape(len(batch), -1).astype(float) @ WEIGHTS
    return np.exp(out[:, :7]), 1 / (1 + np.exp(-out[:, 7]))


def search(evaluator=linear, **settings):
    return Search(FOUR, PUCT(), seed=0, evaluator=evaluator, **settings)


class Position:
    """For a slow, obvious AlphaZero search. An untried move is worth what its position is."""

    def __init__(self, state):
        self.state, self.children, self.visits, self.total = state, {}, 0, 0.0
        if FOUR.is_over(state):
            self.value = FOUR.outcome(state)[FOUR.player(state)]
            return
        out = FOUR.observe(state).ravel().astype(float) @ WEIGHTS
        weights = {action: math.exp(out[action]) for action in FOUR.actions(state)}
        self.priors = {action: w / sum(weights.values()) for action, w in weights.items()}
        self.value = 1 / (1 + math.exp(-out[7]))

    def score(self, action):
        visits, total = (c.visits, c.total) if (c := self.children.get(action)) else (0, 0)
        pulls = sum(child.visits for child in self.children.values())
        mean = (total + 1e-3 * self.value) / (visits + 1e-3)
        return mean + 1.5 * self.priors[action] * math.sqrt(max(pulls, 1)) / (1 + visits)

    def simulate(self):
        """Gives the value for the player to move."""
        value = self.value
        if self.visits and not FOUR.is_over(self.state):
            action = max(self.priors, key=self.score)
            if action not in self.children:
                self.children[action] = Position(FOUR.step(self.state, action)[0])
            value = 1 - self.children[action].simulate()
        self.visits, self.total = self.visits + 1, self.total + 1 - value
        return value


@pytest.mark.parametrize("moves", ["4", "11223", "444444"])
def test_the_same_visits_as_a_slow_obvious_alpha_zero(moves):
    root = Position(state := FOUR.position(moves))
    for _ in range(301):
        root.simulate()
    expected = {str(action + 1): child.visits for action, child in root.children.items()}
    for result in search().run(state, 300), search().run_many([FOUR.position(), state], 300)[1]:
        assert {move: visits for move, visits, _ in result.moves if visits} == expected
        assert result.policy == pytest.approx(
            {m: expected.get(m, 0) / 300 for m in FOUR.moves(state)}
        )
        assert result.priors == pytest.approx({str(a + 1): p for a, p in root.priors.items()})


@pytest.mark.parametrize("size", [1, 16])
def test_batches_show_each_position_once_and_as_it_is(size):
    seen, sizes = [], []

    def spy(batch):
        assert (batch.observations.dtype, batch.legal.dtype) == (np.float32, bool)
        for state, board, legal, actions in zip(
            batch.states, batch.observations, batch.legal, batch.actions, strict=True
        ):
            assert (board == FOUR.observe(state)).all()
            assert np.flatnonzero(legal).tolist() == actions == FOUR.actions(state)
        seen.extend(batch.states)
        sizes.append(len(batch))
        return linear(batch)

    result = search(spy, batch=size).run(FOUR.position("44444"), 500)
    assert len(set(seen)) == len(seen)
    assert 0.75 * size < max(sizes) <= size  # some descents end where the value is known
    assert sum(move.visits for move in result.moves) == result.simulations == 500


@pytest.mark.parametrize(
    ("name", "settings"), [("TicTacToe", {}), ("ConnectFour", {}), ("Go", {"size": 5})]
)
def test_the_built_in_games_observe_as_their_diagrams_show(name, settings):
    game = gymnasium.make(f"games.envs:{name}-v0", **settings).unwrapped.game
    state = game.position()
    for turn in range(5):
        state = game.step(state, game.actions(state)[turn % 3])[0]
        marked = {
            (x, y): side ^ game.player(state) for side, y, x in np.argwhere(game.observe(state))
        }
        assert marked == diagram(game, state).owners


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda p, v: (p[:, :6], v), r"shaped like batch.legal, \(\d+, 7\)"),
        (lambda p, v: (p, np.tile(v, 3)), "one a position"),
        (lambda p, v: (p * np.nan, v), "NaN"),
        (lambda p, v: (p - 2, v), "negative"),
        (lambda p, v: (p, v * np.nan), "NaN"),
        (lambda p, v: (p, v - 1), "units"),
        (lambda p, v: p, r"\(priors, values\)"),
        (lambda p, v: int("theirs"), "theirs"),
    ],
)
def test_a_wrong_answer_is_named_and_the_search_stays_usable(answer, cause):
    calls = []

    def network(batch):
        calls.append(1)
        return answer(*blank(batch)) if len(calls) in (5, 10) else blank(batch)

    agent = search(network, batch=4)
    with pytest.raises(ValueError, match=cause):
        agent.run(FOUR.position(), 100)
    with pytest.raises(ValueError, match=cause):
        agent.run_many([FOUR.position()] * 3, 100)
    for result in (
        agent.run(FOUR.position("112233"), 300),
        agent.run_many([FOUR.position("112233")], 300)[0],
    ):
        assert (result.move, sum(move.visits for move in result.moves)) == ("4", 300)


def test_many_positions_share_batches():
    sizes = []
    states = [FOUR.position(moves) for moves in ("112233", "22334", "1111112", "717171")] * 300
    results = search(lambda b: sizes.append(len(b)) or linear(b)).run_many(states, 150)
    assert [result.move for result in results[:4]] == [
        search().run(s, 150).move for s in states[:4]
    ]
    assert results.actions == [result.action for result in results]
    assert results.policies.shape == (1200, 7)
    assert results.policies[2].tolist() == pytest.approx(
        [results[2].policy.get(m, 0) for m in "1234567"]
    )
    assert max(sizes) == 4
    assert len(search().run_many([], 5)) == 0
    plain = Search(FOUR, seed=0).run_many(states[:1], 500)
    assert (plain[0].move, plain.policies.argmax()) == ("4", 3)


class Heaps:
    """Nim on a list that `step` changes in place."""

    players, action_count = 2, 6

    def initial_state(self):
        return [5, 4, 3, 0]

    def copy(self, state):
        return state.copy()

    def player(self, state):
        return state[3]

    def actions(self, state):
        return [action for action in range(6) if state[action // 2] > action % 2]

    def step(self, state, action, rng):
        state[action // 2] -= 1 + action % 2
        state[3] = 1 - state[3]
        return state, (0, 0) if any(state[:3]) else (state[3], 1 - state[3])

    def observe(self, state):
        return np.array(state)


@games.compiled
class CompiledHeaps(Heaps):
    pass


@pytest.mark.slow
def test_many_positions_of_a_compiled_game_are_searched_as_those_of_the_plain_one():
    def network(batch):
        sizes.append(len(batch))
        return np.ones(batch.legal.shape), batch.observations[:, 0] / 9

    states, found = [[a, b, 2, a % 2] for a in range(1, 6) for b in range(4)], []
    for game in Heaps(), CompiledHeaps():
        sizes = []
        found.append(Search(game, PUCT(), 0, evaluator=network).run_many(states, 40).policies)
        assert max(sizes) == len(states)
    assert found[0] == pytest.approx(found[1])


def test_sequential_halving_follows_the_papers_schedule():
    """Four phases of 200 simulations give 16 actions 3 each, 8 six more, 4 twelve, 2 the rest."""
    counts = Counter(halving_visits(16, 200, done) for done in range(200))
    assert [counts[visits] for visits in (0, 2, 3, 8, 9, 20, 21, 48, 49)] == [
        16,
        16,
        8,
        8,
        4,
        4,
        2,
        2,
        0,
    ]


class Lanes:
    """The first move decides the value for good, so the choices below the root do not matter."""

    players, horizon = 1, 500

    def __init__(self, width):
        self.action_count = width

    def initial_state(self):
        return ()

    def player(self, state):
        return 0

    def actions(self, state):
        return range(self.action_count)

    def step(self, state, action, rng):
        return (*state, action), (0,)


@pytest.mark.slow
@pytest.mark.parametrize(("width", "simulations"), [(3, 2), (7, 32), (20, 100)])
def test_gumbel_agrees_with_mctx(width, simulations, monkeypatch):
    mctx, jax = pytest.importorskip("mctx"), pytest.importorskip("jax")
    rng, trees = np.random.default_rng(0), 20
    logits, values = rng.normal(size=(trees, width)), rng.normal(size=(trees, width + 1))

    def step(_, key, action, first):
        first = jax.numpy.where(first < 0, action, first)
        value, zeros = jax.numpy.asarray(values)[np.arange(trees), first], np.zeros(trees, "f4")
        return mctx.RecurrentFnOutput(
            reward=zeros, discount=zeros + 1, prior_logits=0 * logits, value=value
        ), first

    root = mctx.RootFnOutput(
        prior_logits=jax.numpy.asarray(logits),
        value=jax.numpy.asarray(values[:, -1]),
        embedding=jax.numpy.full(trees, -1),
    )
    theirs = mctx.gumbel_muzero_policy(None, jax.random.PRNGKey(0), root, step, simulations)
    for tree, noise in enumerate(np.asarray(theirs.search_tree.extra_data.root_gumbel)):

        def network(batch, tree=tree):
            return [np.exp(logits[tree])] * len(batch), [
                values[tree, (*s, -1)[0]] for s in batch.states
            ]

        same = SimpleNamespace(gumbel=lambda size, noise=noise: np.resize(noise, size))
        monkeypatch.setattr("uct.search.search.numpy_stream", lambda _, same=same: same)
        ours = Search(Lanes(width), PUCT(), evaluator=network, root="gumbel").run((), simulations)
        visits = [move.visits for move in sorted(ours.moves, key=lambda move: int(move.move))]
        assert visits == theirs.search_tree.summary().visit_counts[tree].tolist()
        assert ours.action == theirs.action[tree]
        assert list(ours.policy.values()) == pytest.approx(
            theirs.action_weights[tree].tolist(), abs=1e-4
        )


def test_gumbel_improves_on_its_prior_with_two_simulations():
    values, prior = (
        np.array([0.9, 0.1, 0.5, 0.3, 0.7, 0.2, 0.6]),
        np.array([1, 6, 3, 4, 1, 3, 2]) / 20,
    )

    def network(batch):
        columns = batch.observations[:, 1, 0].argmax(1)
        return np.tile(prior, (len(batch), 1)), np.where(
            batch.observations.any((1, 2, 3)), 1 - values[columns], prior @ values
        )

    results = search(network, root="gumbel").run_many([FOUR.position()] * 2000, 2)
    # The better of two drawn from the prior without replacement.
    pairs = np.outer(prior / (1 - prior), prior) * (1 - np.eye(7))
    expected = (pairs * np.maximum.outer(values, values)).sum()
    assert values[results.actions].mean() == pytest.approx(expected, abs=0.015)
    assert expected > prior @ values + 0.1
    assert (results.policies @ values > prior @ values).all()
    alone = search(network, root="gumbel").run(FOUR.position(), 64)
    assert sum(alone.policy.values()) == pytest.approx(1)
    assert alone.moves[0].visits == max(move.visits for move in alone.moves)


def test_noise_and_temperature():
    start = FOUR.position()
    priors = np.array(
        [
            [r.priors[m] for m in "1234567"]
            for r in search(blank, noise=0.25).run_many([start] * 1000, 1)
        ]
    )
    assert priors.sum(1) == pytest.approx(1)
    # A Dirichlet whose concentrations add up to 10.
    assert priors.var(0) == pytest.approx(0.25**2 * (1 / 7) * (6 / 7) / 11, rel=0.25)
    for temperature in 0.5, 1:
        agent, state = search(temperature=temperature), FOUR.position("43")
        results = agent.run_many([state] * 1000, 20)
        chances = results.policies[0] ** (1 / temperature)
        for actions in results.actions, [agent.run(state, 20).action for _ in range(1000)]:
            assert np.bincount(actions, minlength=7) / 1000 == pytest.approx(
                chances / chances.sum(), abs=0.05
            )


def test_the_tree_can_be_walked():
    agent = search()
    result = agent.run(FOUR.position("44"), 400)
    node = agent.tree
    assert (node.visits, node.mean) == (400, None)
    assert {m: (c.visits, c.mean) for m, c in node.children.items()} == {
        m: (n, mean) for m, n, mean in result.moves
    }
    assert {m: c.prior for m, c in node.children.items()} == result.priors
    for move in result.line:
        node = node.children[move]
        assert sum(child.visits for child in node.children.values()) in (0, node.visits - 1)
    earlier = agent.tree
    agent.run(FOUR.position(), 1)
    with pytest.raises(ValueError, match="earlier run"):
        _ = earlier.children


def test_a_plain_game_with_no_observations_and_no_action_numbers():
    def exact(batch):
        values = [0.0 if stones % 4 == 0 else 1.0 for stones, _ in batch.states]
        return [[1] * len(actions) for actions in batch.actions], values

    game = make_game(f"{EXAMPLES}/nim.py:Nim:stones=99")
    agent = Search(game, PUCT(), seed=0, evaluator=exact, batch=4)
    assert agent.run((99, 0), 50).action == 3
    assert set(agent.tree.children["3"].children) == {"1", "2", "3"}
    assert agent.run_many([(98, 0), (97, 1), (2, 0)], 50).actions == [2, 1, 2]
    table = {
        "start": (0, {"a": ("on", (0, 0, 0)), "b": ("end", (1, 0, 0))}),
        "on": (1, {"c": ("end", (5, 1, 0))}),
    }
    three = Search(Tree(table, 3), PUCT(), evaluator=lambda b: (b.legal, np.zeros((len(b), 3))))
    assert three.run("start", 50).line == ("a", "c")
    with pytest.raises(ValueError, match=r"\(positions, 3\)"):
        Search(Tree(table, 3), PUCT(), evaluator=blank).run("start", 5)


def blind_to(column):
    return lambda batch: (batch.legal * (np.arange(7) != column), np.full(len(batch), 0.6))


@pytest.mark.parametrize("settings", [{}, {"root": "gumbel"}, {"temperature": 1}])
@pytest.mark.parametrize("simulations", [2, 500])
def test_a_win_at_once_is_played_whatever_its_prior(settings, simulations):
    agent, state = search(blind_to(3), **settings), FOUR.position("112233")
    for result in agent.run(state, simulations), agent.run_many([state] * 2, simulations)[1]:
        assert (result.move, result.value, result.moves[0].mean) == ("4", 1, 1)
        assert max(result.policy, key=result.policy.get) == "4"
        assert sum(result.policy.values()) == pytest.approx(1)


def test_a_prior_of_nothing_does_not_hide_the_only_defence():
    assert search(blind_to(3)).run(FOUR.position("11223"), 20_000).move == "4"


class Partners:
    """Both players get 1 if each of their 12 moves is a 1. Random play all but never finds that."""

    players, steps = 2, 0

    def initial_state(self):
        return ()

    def player(self, state):
        return len(state) % 2

    def actions(self, state):
        return [] if len(state) == 12 else [0, 1, 2 + len(state)]

    def step(self, state, action, rng):
        self.steps += 1
        return (*state, action), [(*state, action) == (1,) * 12] * 2

    def value(self, state):
        return float(set(state) <= {1})

    def network(self, batch):
        return batch.legal, [self.value(state) for state in batch.states]


def test_one_players_value_says_nothing_of_the_others_unless_a_constant_sum_is_declared():
    game = Partners()
    for seed in range(10):
        result = Search(game, PUCT(), seed=seed, evaluator=game.network).run((), 50)
        assert result.action == 1
        assert min(move.mean for move in result.moves) >= 0
    game.constant_sum = 3
    result = Search(game, PUCT(), seed=0, evaluator=game.network).run((), 1)
    assert result.value == 3 - game.value((result.action,))


def test_with_an_evaluator_the_game_is_not_probed():
    game = Partners()
    Search(game, PUCT(), seed=0, evaluator=game.network).run((), 10)
    assert game.steps <= 15


def test_a_value_outside_the_return_range_is_refused():
    game = Partners()
    game.return_range = 0, 1
    for values in [-0.9], [[0, 1.9]]:
        agent = Search(game, PUCT(), evaluator=lambda batch, v=values: (batch.legal, v))
        with pytest.raises(ValueError, match="outside this game's units"):
            agent.run((), 3)


def test_without_an_action_count_the_columns_are_the_numbers_met_so_far():
    def spy(batch):
        for legal, actions in zip(batch.legal, batch.actions, strict=True):
            assert np.flatnonzero(legal).tolist() == actions
        return blank(batch)

    def wide(batch):
        return np.tile(np.arange(20), (len(batch), 1)), np.zeros(len(batch))

    Search(Partners(), PUCT(), evaluator=spy, batch=4).run((), 200)
    results = Search(Partners(), PUCT(), evaluator=wide).run_many([(0,), (0, 0, 0)], 5)
    assert results[1].priors == pytest.approx({"0": 0, "1": 1 / 6, "5": 5 / 6})
    assert results.policies.shape == (2, 20)
    masked = Search(Partners(), PUCT(), evaluator=lambda b: (wide(b)[0] * b.legal, [0] * len(b)))
    with pytest.raises(ValueError, match="broadcast") as error:
        masked.run((), 5)
    assert "action_count" in error.value.__notes__[0]


def test_a_list_of_priors_follows_the_order_of_the_actions():
    def favours_the_first(batch):
        return [[3] + [1] * (len(actions) - 1) for actions in batch.actions], [0] * len(batch)

    ends = {"pass": ("end", [0]), 7: ("end", [0])}
    game = Tree({"start": (0, {1: ("on", [1]), 0: ("end", [0])}), "on": (0, ends)})
    agent = Search(game, PUCT(), evaluator=favours_the_first)
    assert agent.run("start", 20).priors == {"1": 0.75, "0": 0.25}
    assert agent.tree.children["1"].children["pass"].prior == 0.75


@pytest.mark.slow
@pytest.mark.bounds
def test_other_games_and_rules_and_a_full_memory():
    agent = Search.best(TicTacToe(), seed=0, evaluator=blank)
    for state in tic_tac_toe.unfinished_positions()[::50]:
        result = agent.run(state, 10**6)
        assert (result.proven, result.value) == (True, tic_tac_toe.value(state))
    assert Search(Nim(6), Thompson(), 0, evaluator=blank, batch=3).run((6, 0), 3000).action == 1
    go = Search(Go(5), PUCT(), 0, evaluator=blank, batch=8, memory_mb=0.2)
    assert go.run(Go(5).position(), 5000).simulations == 5000
    results = go.run_many([Go(5).position(moves) for moves in ("C3", "C3 B2", "pass")], 100)
    assert [sum(move.visits for move in result.moves) for result in results] == [100] * 3
    assert results.policies[0, 12] == 0


def test_specs_name_a_function_or_an_onnx_file_and_analyze_writes_the_tree(uct, tmp_path):
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
        net (float[1, 84] board) => (float[1, 7] priors, float[1, 1] value) {
            logits = MatMul(board, columns)  priors = Softmax(logits)
            odds = MatMul(board, winning)  value = Sigmoid(odds) }""")
    for name, weights in ("columns", WEIGHTS[:, :7]), ("winning", WEIGHTS[:, 7:]):
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f4"), name))
    onnx.save(model, tmp_path / "net.onnx")
    result = make_agent(f"puct:evaluator={tmp_path}/net.onnx,batch=4,sims=50", FOUR).think(
        FOUR.position("43")
    )
    assert result.priors == pytest.approx(search().run(FOUR.position("43"), 1).priors, rel=1e-4)

    (tmp_path / "net.py").write_text(
        "def f(b):\n return b.legal * [1, 1, 1, 1, 1, 1, 4], [0.5] * len(b)"
    )
    for file in "tree.json", "tree.dot":
        done = uct(
            "analyze", "connect-four", "--agent", "puct:evaluator=net.py:f,sims=300", "--tree", file
        )
        assert done.returncode == 0, done.stderr
    tree = json.loads((tmp_path / "tree.json").read_text())
    assert (tree["visits"], tree["children"]["7"]["prior"]) == (300, pytest.approx(0.4))
    assert (tmp_path / "tree.dot").read_text().count("->") == 59


def save_network(
    path, weights, shape="N, 2, 6, 7", kind="float", outputs="priors value", **options
):
    onnx, rows = pytest.importorskip("onnx"), shape.split(",")[0]
    sizes = {"priors": 7, "value": 1}
    outputs = ", ".join(f"{kind}[{rows}, {sizes[name]}] {name}" for name in outputs.split())
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 17]>
        net ({kind}[{shape}] board) => ({outputs}) {{
            flat = Flatten(board)  logits = MatMul(flat, columns)  priors = Softmax(logits)
            odds = MatMul(flat, winning)  value = Sigmoid(odds) }}""")
    for name, part in ("columns", weights[:, :7]), ("winning", weights[:, 7:]):
        part = part.astype("f4" if kind == "float" else "f8")
        model.graph.initializer.append(onnx.numpy_helper.from_array(part, name))
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, **options)


def priors_by(file):
    return (
        make_agent(f"puct:evaluator={file},batch=4,sims=50", FOUR).think(FOUR.position("43")).priors
    )


def test_an_onnx_file_runs_the_weights_that_are_beside_it(tmp_path, monkeypatch):
    apart = {"save_as_external_data": True, "location": "net.data", "size_threshold": 0}
    save_network(tmp_path / "own" / "net.onnx", WEIGHTS, **apart)
    save_network(tmp_path / "other" / "net.onnx", -WEIGHTS, **apart)
    monkeypatch.chdir(tmp_path / "other")
    expected = search().run(FOUR.position("43"), 1).priors
    assert priors_by("../own/net.onnx") == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("shape", ["N, 2, H, W", "N, 2, 42", "N, 1, 2, 6, 7", "N, 6, 7, 2"])
def test_an_onnx_input_may_join_or_split_axes_but_not_reorder_them(tmp_path, shape):
    save_network(file := tmp_path / "net.onnx", WEIGHTS, shape)
    if shape.endswith("7, 2"):
        with pytest.raises(ValueError, match=r"\(6, 7, 2\), and observe gives \(2, 6, 7\)"):
            priors_by(file)
    else:
        expected = search().run(FOUR.position("43"), 1).priors
        assert priors_by(file) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "export",
    [{"shape": "3, 2, 6, 7"}, {"shape": "8, 84"}, {"kind": "double"}, {"outputs": "value priors"}],
)
def test_an_onnx_file_gives_the_same_search_however_it_was_exported(tmp_path, export, monkeypatch):
    save_network(tmp_path / "net.onnx", WEIGHTS, **export)
    monkeypatch.chdir(tmp_path)
    sent = pickle.dumps(find_evaluator("net.onnx"))
    monkeypatch.chdir(tmp_path.parent)
    states = [FOUR.position(moves) for moves in ("4", "43", "1", "77", "234")]
    found, expected = (search(f).run_many(states, 20) for f in (pickle.loads(sent), linear))
    assert found.values == pytest.approx(expected.values, rel=1e-4)
    assert found[4].priors == pytest.approx(expected[4].priors, rel=1e-4)


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1"])
def test_a_file_that_is_no_network_is_named(tmp_path, content):
    pytest.importorskip("onnxruntime")
    (tmp_path / "net.onnx").write_bytes(content)
    with pytest.raises(ValueError, match=r"net\.onnx is not a network"):
        priors_by(tmp_path / "net.onnx")
