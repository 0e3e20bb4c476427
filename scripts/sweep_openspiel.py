"""Try every game of OpenSpiel's, with many settings, and print what is accepted and refused.

python scripts/sweep_openspiel.py [NAME ...]

Run it for each new release of OpenSpiel. It takes a few minutes, and fails if a game that is
accepted crashes or belies what it declares. tests/test_openspiel_hidden.py tests the resampling.
"""

import itertools
import math
import multiprocessing
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import open_spiel.python.games  # noqa: F401 (it registers them)
import pyspiel

from games.adapters.openspiel import OpenSpielGame, load_openspiel
from games.adapters.simultaneous import Turn
from games.for_search import look_ahead
from uct import Search

_NUMBERS = (0, 1, 2, 3, 5, 30)
_MOST_SECONDS = 60
_MOST_GAMES, _SEARCHED_STEPS, _SIMULATIONS = 50, (0, 3, 40), 3
_SECONDS, _PATIENCE = 0.05, 20  # of CPU time to begin games in; and how many times that to end one
#: Settings that are text, or that make sense only together.
_VARIANTS = {
    "backgammon": [
        "scoring_type=enable_gammons",
        "scoring_type=full_scoring,hyper_backgammon=true",
    ],
    "bargaining": ["prob_end=0.2,discount=0.9"],
    "chinese_checkers": ["players=6"],
    "goofspiel": [
        "returns_type=point_difference,players=3,num_cards=4",
        "returns_type=total_points,points_order=descending",
    ],
    "hex": ["string_rep=explicit"],
    "nim": ["pile_sizes=2/9"],
    "oh_hell": ["players=7", "players=6,off_bid_penalty=true,points_per_trick=3"],
    "snake": ["players=4"],
    "universal_poker": [
        *("blind=100/50", "betting=limit", "betting=limit,maxRaises=2/2", "boardCards=2c"),
        *(f"bettingAbstraction={name}" for name in ("fc", "fchpa", "fullgame")),
        "numPlayers=3,blind=100/50/0,stack=500/900/2000",
        "numPlayers=6,blind=50/100/0/0/0/0,stack=900/900/900/900/900/900,numRounds=4,"
        "firstPlayer=3/1/1/1,numBoardCards=0/3/1/1,numHoleCards=2,numRanks=13",
    ],
}


def specs_of(kind: pyspiel.GameType) -> Iterator[str]:
    """The defaults first, and then one setting changed at a time."""
    name, changes = kind.short_name, ["", *_VARIANTS.get(kind.short_name, [])]
    for key, default in kind.parameter_specification.items():
        if isinstance(default, bool):
            changes.append(f"{key}={not default}")
        elif isinstance(default, int):
            changes += [f"{key}={number}" for number in _NUMBERS if number != default]
    for change in changes:
        is_slow = name == "bridge" and "dummy" not in change  # It would solve each deal.
        yield f"openspiel:{name}:{change}" + ",use_double_dummy_result=false" * is_slow


def verdict(spec: str) -> tuple[str, str]:
    """Whether it is accepted, refused, stopped in play with a message, or at fault, and why."""
    try:
        game = load_openspiel(spec)
    except ValueError as error:
        return "refused", str(error)
    try:
        deadline = time.process_time() + _SECONDS
        for seed in range(_MOST_GAMES):
            play(game, seed, deadline + _SECONDS * _PATIENCE)
            if time.process_time() > deadline:
                break
    except ValueError as error:
        return "stopped", str(error)
    except Exception as error:
        return "FAULT", repr(error)[:200]
    return "accepted", ""


def play(game: OpenSpielGame, seed: int, deadline: float) -> None:
    """A random game, in which each state is a copy of the last. The first one is searched too."""
    chooser, rng = random.Random(seed), game.new_rng(seed)
    state, totals, step = game.dealt_state(rng), np.zeros(game.players), 0
    while (actions := game.actions(state)) and time.process_time() < deadline:
        assert step < look_ahead(game), "it goes on beyond its horizon"
        assert max(actions) < (game.users_rules.action_count or math.inf), "an action is too large"
        if not seed and step in _SEARCHED_STEPS:
            result = Search(game, seed=0).run(state, _SIMULATIONS)
            assert game.action_named(state, result.move) == result.action, "a name is ambiguous"
            game.view(state, game.player(state))
            if game.observation_size():
                game.observe(state)
        state, rewards = game.advance(game.copy(state, 1), chooser.choice(actions), rng)
        totals, step = totals + rewards, step + 1
    own = state.state if isinstance(state, Turn) else state
    if not actions:
        assert own.is_terminal(), "it has no moves, and is not over"
        assert np.allclose(totals, own.returns()), "the rewards do not add up to the returns"
        total = getattr(game.users_rules, "constant_sum", totals.sum())
        assert math.isclose(totals.sum(), total, abs_tol=1e-6), "the sum is not constant"
    least, most = getattr(game.users_rules, "return_range", game.return_range)
    assert least <= min(totals) <= max(totals) <= most, "a return is out of its range"
    check_history(own)


def check_history(end: pyspiel.State) -> None:
    """The same moves lead to the same state with no copies made, and each draw is a fair one."""
    state, history = end.get_game().new_initial_state(), iter(end.history())
    for action in history:
        if state.is_simultaneous_node():
            state.apply_actions([action, *itertools.islice(history, state.num_players() - 1)])
            continue
        if state.is_chance_node():
            chances = dict(state.chance_outcomes())
            assert action in chances, "an outcome of chance is not listed"
            assert math.isclose(sum(chances.values()), 1, abs_tol=1e-6), "chances do not sum to 1"
        state.apply_action(action)
    is_same = str(state) == str(end) and np.array_equal(state.returns(), end.returns())
    assert is_same, "a copy is not complete"


def in_own_process(spec: str) -> tuple[str, str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            pool.submit(signal.alarm, _MOST_SECONDS)
            return pool.submit(verdict, spec).result()
        except BrokenProcessPool:
            return "FAULT", "the process crashed or hung"


def main(names: list[str]) -> int:
    for warm in "tic_tac_toe", "kuhn_poker":  # so that each process has the kernels already
        verdict(f"openspiel:{warm}")
    faults = 0
    for kind in pyspiel.registered_games():
        if names and kind.short_name not in names:
            continue
        counts = Counter[str]()
        for spec in specs_of(kind):
            outcome, cause = in_own_process(spec)
            counts[outcome] += 1
            if cause:
                print(f"  {outcome} {spec.rstrip(':')}: {cause}")
            if not counts["accepted"] and outcome == "refused":
                break
        print(kind.short_name, dict(counts), flush=True)
        faults += counts["FAULT"]
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
