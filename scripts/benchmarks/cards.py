"""Hidden information: speed and strength against OpenSpiel's C++ `ISMCTSBot`."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence

import pyspiel

from games.adapters.openspiel_library import drawn
from uct import Search, make_game

from .measure import EXAMPLES, cpu_seconds, ratio_row, side_by_side
from .tables import Figure, Headings, Line, Row

Player = Callable[[pyspiel.State], int]
# Each game's simulations a move, its deals, and the peer's best constant in games against itself.
_MATCHES = {"leduc_poker": (1000, 1000, 8.0), "euchre": (200, 200, 2.0)}


def peer_bot(simulations: int, constant: float, seed: int) -> pyspiel.ISMCTSBot:
    """It plays its most visited move, as we do. By default it would draw one, which is weaker."""
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.ISMCTSBot(seed, evaluator, constant, simulations, -1, most_visited)


def hidden_speed(seed: int) -> Iterator[Row]:
    """A simulation from the first decision of a hand."""
    theirs = make_game("openspiel:leduc_poker")
    sizes = {f"{EXAMPLES}/leduc.py:Leduc": (1000, 100_000), "openspiel:leduc_poker": (1000,)}
    for spec, counts in sizes.items():
        game = make_game(spec)
        search, state = Search.best(game, seed), game.dealt_state(game.new_rng(seed))
        search.prepare()
        for count in counts:
            bot = peer_bot(count, _MATCHES["leduc_poker"][2], seed)
            their_state = theirs.dealt_state(theirs.new_rng(seed))
            times = side_by_side(_cost(search.run, state, count), _cost(bot.step, their_state))
            work = f"`{spec.removeprefix(f'{EXAMPLES}/')}`, {count:,} simulations"
            yield ratio_row(work, times.scaled(1 / count), "µs")


def _cost(search: Callable[..., object], *arguments: object) -> Callable[[], float]:
    return lambda: 1e6 * cpu_seconds(lambda: search(*arguments), 0.2)


def hidden_strength(seed: int) -> Iterator[Line]:
    columns = "the peer's constant", "our mean return, with its 95% interval"
    yield Headings(["game", "simulations", "deals", *columns])
    for name, (simulations, deals, constant) in _MATCHES.items():
        ours, bot = _our_player(name, simulations, seed), peer_bot(simulations, constant, seed)
        mean, margin = match(name, ours, bot.step, range(seed * deals, (seed + 1) * deals))
        settings = f"`openspiel:{name}`", f"{simulations:,}", f"{deals:,}", f"{constant:g}"
        yield *settings, Figure(mean, format="+.3f", error=margin)


def _our_player(name: str, simulations: int, seed: int) -> Player:
    search = Search.best(make_game(f"openspiel:{name}"), seed)
    return lambda state: int(search.run(state, simulations).action)


def match(name: str, ours: Player, theirs: Player, deals: Sequence[int]) -> tuple[float, float]:
    """Our mean return and its margin. Each deal is played from the even seats, and from the odd."""
    game, pairs = pyspiel.load_game(name), []
    for deal in deals:
        first = _returns(game, (ours, theirs), deal)[0::2]
        second = _returns(game, (theirs, ours), deal)[1::2]
        pairs.append((statistics.mean(first) + statistics.mean(second)) / 2)
    return statistics.mean(pairs), 1.96 * statistics.stdev(pairs) / len(pairs) ** 0.5


def _returns(game: pyspiel.Game, sides: tuple[Player, Player], deal: int) -> list[float]:
    state, chance = game.new_initial_state(), random.Random(deal)
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(drawn(state.chance_outcomes(), chance.random()))
        elif len(actions := state.legal_actions()) == 1:
            state.apply_action(actions[0])
        else:
            state.apply_action(sides[state.current_player() % 2](state))
    return state.returns()
