"""Play one game between two agents, ours or outside ones, and say how it ended."""

import contextlib
import functools
import threading
from time import perf_counter
from typing import Any, NamedTuple

from bandit_core import RULES
from bandit_core.checks import shown
from games import Game, Go
from games.loading import names_a_file
from games.match import Match, result_of

from ..agents import Agent, make_agent, make_game
from .gtp_engine import Engine, Forfeit, command_line, is_engine
from .record import GameRecord, side_returns
from .settings import MOST_GAMES, Settings

_built_in_game = functools.lru_cache(maxsize=8)(make_game)


class Fixture(NamedTuple):
    number: int
    opening: int
    opening_moves: tuple[str, ...]


class Batch(NamedTuple):
    """All that a worker needs to play some games."""

    settings: Settings
    fixtures: list[Fixture]
    rules: dict[str, Any]  # a user's own rules are not known in another process


def play_batch(batch: Batch) -> list[GameRecord]:
    RULES.update(batch.rules)
    game = _game_of(batch.settings.game)
    return [_Table(game, batch.settings, fixture).play() for fixture in batch.fixtures]


def prepare(game_spec: str, agent_specs: Any) -> None:
    """Check the specs and compile their agents, so that neither happens during a game."""
    game = _game_of(game_spec)
    for spec in agent_specs:
        if not is_engine(spec):
            _agent_of(spec, game, (threading.get_ident(), 0), _known_rules())
        elif isinstance(game, Go):
            command_line(spec)
        else:
            raise ValueError("a gtp: engine can only play Go")


def _game_of(spec: str) -> Game:
    """A user's file may have been edited since the last tournament."""
    return make_game(spec) if names_a_file(spec) else _built_in_game(spec)


def _known_rules() -> Any:
    return tuple(RULES.values())


@functools.lru_cache(maxsize=256)
def _agent_of(spec: str, game: Game, seat: tuple[int, int], rules: Any) -> Agent:
    """Each thread and side has its own agent, and a new one if any of the `rules` is redefined."""
    agent = make_agent(spec, game)
    agent.prepare()
    return agent


class _Table:
    def __init__(self, game: Any, settings: Settings, fixture: Fixture) -> None:
        self.game, self.settings, self.fixture = game, settings, fixture
        self.seats = settings.seats(fixture.number)
        self.sides = settings.sides(fixture.number)
        self.match = Match(game, settings.luck(fixture.number), settings.max_moves)
        self.moves = self.match.moves
        self.seconds = [0.0, 0.0]
        self.mover = 0  # who is to blame for a forfeit
        self.is_playing_on = False

    def play(self) -> GameRecord:
        with contextlib.ExitStack() as stack:
            try:
                result, ending, note, margin = self._play_out(
                    [self._seat(0, stack), self._seat(1, stack)]
                )
            except Forfeit as forfeit:
                result, ending, note, margin = float(self.mover), forfeit.ending, str(forfeit), None
        number, opening, _ = self.fixture
        moves, seconds = " ".join(self.moves), [round(spent, 6) for spent in self.seconds]
        returns = None if self.game.is_duel else self.match.totals
        return GameRecord(
            number, self.seats, opening, moves, result, ending, seconds, note, margin, returns
        )

    def _seat(self, side: int, stack: contextlib.ExitStack) -> Agent | Engine:
        spec = self.settings.agents[self.seats[side]]
        if is_engine(spec):
            engine = Engine(spec, self.game, self.settings.engine_timeout)
            stack.callback(engine.close)
            return engine
        agent = _agent_of(spec, self.game, (threading.get_ident(), side), _known_rules())
        agent.searcher.restart(
            (self.settings.seed * 10**4 * MOST_GAMES + self.fixture.number) * 2 + side
        )
        stack.callback(agent.searcher.release_memory)
        return agent

    def _play_out(self, players: list[Any]) -> tuple[float, str, str, float | None]:
        game, match = self.game, self.match
        for move in self.fixture.opening_moves:
            match.play(move)
        while True:
            while not game.is_over(match.state):
                if match.is_cut_off():
                    return 0.5 if game.is_duel else self._result(), "cut off", "", None
                self.mover = self.sides[game.player(match.state)]
                player, start = players[self.mover], perf_counter()
                action = self._ask(player) if type(player) is Engine else player.choose(match.state)
                self.seconds[self.mover] += perf_counter() - start
                match.advance(action)
            if not isinstance(game, Go):
                return self._result(), "finished", "", None
            if (count := self._count(players)) is not None:
                margin, note = count
                return result_of(margin, 0), "finished", note, margin
            match.state, self.is_playing_on = game.with_turn(match.state, match.state.player), True

    def _result(self) -> float:
        means = side_returns(self.sides, self.match.totals)
        return result_of(*means) if len(means) == 2 else 0.5

    def _ask(self, engine: Engine) -> int:
        move = engine.choose(self.moves, clean_up=self.is_playing_on)
        if move == "resign":
            raise Forfeit("resigned", "")
        try:
            self.game.play(self.match.state, move)
        except ValueError as error:
            raise Forfeit("illegal move", f"{shown(move)}: {error}") from None
        return self.game.parse_move(move)

    def _count(self, players: list[Any]) -> tuple[float, str] | None:
        """Black's margin after two passes and how it was found, or None to play on."""
        if self.is_playing_on:
            return self.game.score(self.match.state), "played on; all stones counted as alive"
        answers = set()
        for self.mover, player in enumerate(players):
            if type(player) is Engine:
                answers.add(player.dead_stones(self.moves))
        if not answers:
            return self.game.score(self.match.state), ""
        dead = answers.pop()
        if answers or dead is None or not dead <= self.game.stones(self.match.state):
            return None
        names = " ".join(map(self.game.move_name, sorted(dead))) or "none"
        return self.game.score_without(self.match.state, dead), f"dead stones: {names}"
