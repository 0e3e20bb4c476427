"""Planning in environments, and the built-in games as environments."""

import copy
import json
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv
from gymnasium.utils.env_checker import check_env
from support.decision_processes import lake_values

from bandit_core.experiments import make_environment
from games import ConnectFour
from games.adapters.gym_copies import CopiedEnvironment
from games.adapters.gym_table import trusted_table
from games.contents import contents_of, is_immutable
from games.diagram import diagram
from uct import make_agent
from uct.planning import Planner


def episode(env, planner):
    total, is_over = 0, False
    while not is_over:
        _, reward, terminated, truncated, _ = env.step(planner.act())
        total, is_over = total + reward, terminated or truncated
    return total


def test_slippery_frozen_lake_agrees_with_value_iteration():
    env = gymnasium.make("FrozenLake-v1")
    env.reset(seed=0)
    values, planner = lake_values(env, 0.99), Planner(env, "best:sims=15000", seed=0)
    for env.unwrapped.s in (0, 1, 2, 3, 4, 6, 8, 9, 10, 13, 14):
        result, exact = planner.think(), values[env.unwrapped.s]
        assert result.value == pytest.approx(exact.max(), abs=0.05)
        assert exact[result.action] > exact.max() - 0.016


@pytest.mark.parametrize(("name", "least"), [("cliffwalking", -13), ("Taxi", 3)])
def test_the_command_finds_the_short_way(uct, name, least):
    played = json.loads(uct("plan", name, "--seed", 0, "--json").stdout)
    assert played["episodes"][0]["terminated"]
    assert played["mean_return"] >= least


@pytest.mark.parametrize("name", ["CliffWalking-v1", "Taxi"])
@pytest.mark.parametrize("seed", range(3))
def test_a_certain_table_is_solved_and_then_a_simulation_is_one_step(name, seed):
    env = make_environment(name, {})
    start, _ = env.reset(seed=seed)
    table, values = env.unwrapped.P, np.zeros(env.observation_space.n)
    _, following, rewards, ends = np.array([list(row.values()) for row in table.values()]).T[:, 0]
    for _ in range(100):
        values = (rewards + 0.99 * (1 - ends) * values[following.astype(int)]).max(axis=0)
    steps = []
    for simulations in (3000, 4000):
        planner = Planner(env, f"best:sims={simulations}", seed=seed)
        assert planner.think().value == pytest.approx(values[start], abs=1e-6)
        tree = planner.agent.searcher._memory.tree
        steps.append(tree.blocks["pulls"][: tree.used[0]].sum())
    assert steps[1] - steps[0] == 1000


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0])
def test_the_pole_is_held_for_500_steps_or_to_the_end_of_the_track(seed):
    """A random playout lasts about 20 steps, which shows the end of the track too late. So with
    this budget even textbook UCT drifts there in half of its episodes.
    """
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=seed)
    steps = episode(env, Planner(env, "ucb1:sims=40,c=0.3", seed=seed))
    assert steps == 500 or (steps >= 150 and abs(env.unwrapped.state[0]) > 2.3)


class Coin(gymnasium.Env):
    """Calling the coin pays 1, and passing 0.7. It is thrown by one of three random sources."""

    action_space, observation_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(1)

    def __init__(self, source):
        self.source, self.own, self.steps = source, random.Random(1), []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        self.steps.append(action)
        heads = [self.np_random, self.own, np.random][self.source].random() < 0.5
        return 0, 0.7 if action == 2 else float(action == heads), True, False, {}


@pytest.mark.parametrize("source", range(3))
def test_planning_neither_disturbs_nor_foresees(source):
    env = Coin(source)
    env.reset(seed=0)
    before, numpys = copy.deepcopy(env), np.random.get_state()[1].copy()
    result = Planner(env, "best:sims=600", seed=0).think()
    assert (result.action, result.moves[1].mean) == (2, pytest.approx(0.5, abs=0.15))
    assert (env.steps, env.np_random.random()) == ([], before.np_random.random())
    assert env.own.random() == before.own.random()
    assert (np.random.get_state()[1] == numpys).all()


class Walk(gymnasium.Env):
    """It counts its steps in an array."""

    action_space, observation_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(1)

    def __init__(self, **more):
        vars(self).update(more, place=np.zeros(1))

    def step(self, action):
        self.place += 1
        return 0, 1.0, False, False, {}


@pytest.mark.parametrize(
    "part", [-0.5, (1, "a"), ([1],), [1], np.eye(2).T[::-1], np.array(3), np.array([[]], object)]
)
def test_copies_are_equal_to_each_other_and_share_nothing_that_changes(part):
    env, rng = Walk(part=part), np.random.default_rng(0)
    copies = CopiedEnvironment(env, 1)
    first, second = (copies.thaw(copies.start, rng) for _ in range(2))
    assert contents_of(first.part) == contents_of(part)
    assert first.part is not part or is_immutable(part)
    first.step(0)
    assert (env.place, second.place) == (0, 0)
    assert copies.snapshot(first, {}) != copies.snapshot(second, {})
    second.step(1)
    assert copies.snapshot(first, {}) == copies.snapshot(second, {})


def test_two_names_for_an_array_stay_so_in_a_copy():
    env = Walk()
    env.same = env.place
    copies = CopiedEnvironment(env, 1)
    copied = copies.thaw(copies.start, np.random.default_rng(0))
    assert copied.same is copied.place is not env.place


def test_a_wrapper_that_changes_the_rewards_is_planned_through():
    env = gymnasium.wrappers.TransformReward(Coin(0), lambda reward: -reward)
    env.reset(seed=0)
    assert Planner(env, "best:sims=300", seed=0).act() != 2


def test_what_cannot_be_planned_is_refused():
    with pytest.raises(ValueError, match="reset"):
        Planner(gymnasium.make("FrozenLake-v1"))


@pytest.mark.parametrize(
    ("name", "settings"), [("TicTacToe", {}), ("ConnectFour", {"player": 1}), ("Go", {"size": 4})]
)
def test_the_games_are_environments(name, settings):
    env = gymnasium.make(f"games.envs:{name}-v0", **settings)
    check_env(env.unwrapped)
    (_, info), is_over, game = env.reset(seed=0), False, env.unwrapped.game
    env.action_space.seed(0)
    while not is_over:
        assert np.flatnonzero(info["action_mask"]).tolist() == game.actions(env.unwrapped.state)
        board, reward, is_over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        owners, own = diagram(game, env.unwrapped.state).owners, settings.get("player", 0)
        assert {(x, y): side ^ own for side, y, x in np.argwhere(board).tolist()} == owners
    assert reward == 2 * game.outcome(env.unwrapped.state)[settings.get("player", 0)] - 1


def test_an_agent_is_the_opponent():
    opponent = make_agent("ucb1:sims=2000", ConnectFour(), seed=0)
    env = gymnasium.make("games.envs:ConnectFour-v0", opponent=opponent)
    env.reset(seed=0)
    board, *_ = env.step(0)
    assert (board.shape, board[0, 0, 0], board.sum((1, 2)).tolist()) == ((2, 6, 7), 1, [1, 1])
    while not (step := env.step(env.unwrapped.action_masks().argmax()))[2]:
        pass
    assert (step[1], step[4]["illegal"]) == (-1, False)


class Tolled(FrozenLakeEnv):
    """Its `step` takes a toll on square 1, of which its table says nothing."""

    def step(self, action):
        square, reward, *rest = super().step(action)
        return square, reward - 10 * (square == 1), *rest


def test_a_step_that_differs_from_the_table_is_planned_by_the_step():
    env = gymnasium.wrappers.TimeLimit(Tolled(desc=["SFG", "FFF"], is_slippery=False), 30)
    env.reset(seed=0)
    assert episode(env, Planner(env, seed=0)) == 1


class Line(gymnasium.Env):
    """Step left, stay or step right, to the prize at one end of five squares."""

    action_space = gymnasium.spaces.Discrete(3, start=-1)
    observation_space = gymnasium.spaces.Discrete(5)

    def __init__(self, table=None, risk=0):
        self.table, self.risk = table, risk

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s, self.goal = 2, options or 0
        steps = [{a: [(1.0, *self.move(s, a))] for a in (-1, 0, 1)} for s in range(5)]
        self.P = steps if self.table is None else self.table
        return self.s, {}

    def move(self, square, action):
        square = min(max(square + action, 0), 4)
        return square, float(square == self.goal), square == self.goal

    def step(self, action):
        self.s, reward, ends = self.move(self.s, action)
        if self.risk and self.np_random.random() * self.np_random.random() > 1 - self.risk:
            reward -= 1000
        return self.s, reward, ends, False, {}


@pytest.mark.parametrize("table", [None, np.eye(3), np.ones((5, 3, 5)) / 5, 0.5], ids=np.shape)
def test_any_first_action_any_table_and_a_new_table_at_each_reset(table):
    env = Line(table)
    env.reset(seed=0)
    planner = Planner(env, seed=0)
    assert (planner.act(), planner.think().move) == (-1, "-1")
    env.reset(options=4)
    assert planner.act() == 1


def test_a_table_is_trusted_only_if_the_step_bears_it_out():
    for env, is_trusted in [
        (Line(), True),
        (Line(risk=1e-6), False),
        (gymnasium.make("FrozenLake-v1").unwrapped, True),
        (type("Own", (FrozenLakeEnv,), {"step": lambda *a: FrozenLakeEnv.step(*a)})(), True),
        (TaxiEnv(fickle_passenger=True), False),
    ]:
        env.reset(seed=0)
        assert (trusted_table(env, 0.9) is not None) == is_trusted


class Masked(gymnasium.Env):
    """Three picks among four numbers, of which a random one is masked each time."""

    action_space, observation_space = gymnasium.spaces.Discrete(4), gymnasium.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.picks = 0
        return self.deal()

    def deal(self):
        self.hidden = 2 + 2 * self.np_random.random()
        return int(self.hidden), {"action_mask": np.arange(4) != int(self.hidden)}

    def step(self, action):
        assert action != int(self.hidden)
        self.picks += 1
        observation, info = self.deal()
        return observation, action, self.picks == 3, False, info


@pytest.mark.parametrize("is_told", [False, True])
def test_a_masked_action_is_never_stepped(is_told):
    env = Masked()
    masked, info = env.reset(seed=0)
    planner = Planner(env, seed=0)
    for step in range(1, 10):
        action = planner.act(info=info) if is_told else planner.act()
        assert action != masked
        masked, _, is_over, _, info = env.step(action)
        if is_over:
            masked, info = env.reset(seed=step if step > 3 else None)


def test_taxi_keeps_to_its_mask():
    env = TaxiEnv()
    _, info = env.reset(seed=0)
    tried = sorted(int(move.move) for move in Planner(env, "best:sims=50", seed=0).think().moves)
    assert tried == np.flatnonzero(info["action_mask"]).tolist()


@pytest.mark.parametrize("mode", ["human", "rgb_array", "rgb_array_list"])
def test_an_environment_that_has_drawn_itself(mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    with gymnasium.make("CartPole-v1", render_mode=mode) as env:
        env.reset(seed=0)
        env.render()
        assert Planner(env, "ucb1:sims=10", seed=0).act() in (0, 1)
        assert env.unwrapped.screen is not None


def test_a_seed_fixes_the_game_against_an_agent():
    def boards(env, seed):
        env.reset(seed=seed)
        return [env.step(column)[0].tolist() for column in (0, 1, 6)]

    opponent = make_agent("ucb1:sims=20", ConnectFour())
    env = gymnasium.make("games.envs:ConnectFour-v0", opponent=opponent)
    check_env(env.unwrapped)
    assert boards(env, 0) == boards(env, 0) != boards(env, 1)
    again = gymnasium.make(type(env.spec).from_json(env.spec.to_json()))
    assert boards(again, 0) == boards(env, 0)
