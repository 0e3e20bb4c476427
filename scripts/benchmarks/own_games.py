"""Users' games against OpenSpiel: plain Python against its Python search, compiled against C++."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts

from bandit_core import UCB1
from games import PythonGame
from games.game import AnyRules, AnyState
from uct import Search, make_game

from .measure import EXAMPLES, cpu_seconds, ratio_row, side_by_side
from .openspiel import peer_bot
from .tables import Figure, Row

_PLAIN = [("clobber.py:Clobber", 1000), ("nim.py:Nim", 20_000), ("nim.py:Nim:stones=41", 2000)]
_Call = tuple[Callable[..., object], tuple[object, ...]]


def own_games(seed: int) -> Iterator[Row]:
    for spec, simulations in _PLAIN:
        yield from _plain(spec, simulations, seed)
    for simulations in (1000, 10_000, 100_000):
        yield _compiled(simulations, seed)


def _plain(spec: str, simulations: int, seed: int) -> Iterator[Row]:
    game = cast(PythonGame, make_game(f"{EXAMPLES}/{spec}"))
    start, rng = game.initial_state(), np.random.RandomState(seed)
    # The peer reads only the kind of game from its first argument.
    kind, evaluator = pyspiel.load_game("nim"), mcts.RandomRolloutEvaluator(1, rng)
    bot = mcts.MCTSBot(kind, 2.0, simulations, evaluator, solve=False, random_state=rng)
    Search(game).prepare()

    def ours() -> float:
        seconds = cpu_seconds(lambda: Search(game, UCB1(1), seed).run(start, simulations))
        return seconds * 1e6 / simulations

    def peer() -> float:
        state = _PeerState(game.rules, start)
        return cpu_seconds(lambda: bot.mcts_search(state)) * 1e6 / simulations

    yield ratio_row(f"{spec}, {simulations:,}", side_by_side(ours, peer), "µs")
    calls = _calls_of_a_search(game.rules, simulations, seed)
    whole, theirs, _ = side_by_side(ours, lambda: _seconds_to_repeat(calls) * 1e6 / simulations)
    yield Row("of that, outside the game's own methods", Figure(whole - theirs, "µs"))


def _compiled(simulations: int, seed: int) -> Row:
    game = make_game(f"{EXAMPLES}/clobber.py:CompiledClobber")
    state, start = pyspiel.load_game("clobber").new_initial_state(), game.initial_state()
    Search(game).prepare()
    times = side_by_side(
        lambda: cpu_seconds(lambda: Search(game, UCB1(1), seed).run(start, simulations)),
        lambda: cpu_seconds(lambda: peer_bot(state, simulations, seed).mcts_search(state)),
    )
    work, each = f"clobber.py:CompiledClobber, {simulations:,}", 1e9 / simulations
    return ratio_row(work, times.scaled(each), "ns")


class _PeerState:
    """A plain-Python game of two players, with the methods that OpenSpiel's search calls."""

    def __init__(self, rules: AnyRules, state: AnyState, rewards: Sequence[float] = (0, 0)) -> None:
        self.rules, self.state, self.rewards = rules, state, rewards
        self.actions = rules.actions(state)

    def clone(self) -> "_PeerState":
        twin = object.__new__(_PeerState)
        vars(twin).update(vars(self))
        return twin

    def current_player(self) -> int:
        return self.rules.player(self.state)

    def legal_actions(self, player: int = 0) -> range:
        return range(len(self.actions))

    def apply_action(self, place: int) -> None:
        self.state, self.rewards = self.rules.step(self.state, self.actions[place], None)
        self.actions = self.rules.actions(self.state)

    def is_terminal(self) -> bool:
        return not self.actions

    def is_chance_node(self) -> bool:
        return False

    def returns(self) -> list[float]:
        return [2 * reward - 1 for reward in self.rewards]


def _calls_of_a_search(rules: AnyRules, simulations: int, seed: int) -> list[_Call]:
    calls = []

    class Spy:
        def __getattr__(self, name: str) -> object:
            member = getattr(rules, name)

            def noted(*arguments: object) -> object:
                calls.append((member, arguments))
                return member(*arguments)

            return noted if callable(member) else member

    Search(Spy(), UCB1(1), seed).run(rules.initial_state(), simulations)
    return calls


def _seconds_to_repeat(calls: list[_Call]) -> float:
    start = time.process_time()
    for method, arguments in calls:
        method(*arguments)
    return time.process_time() - start
