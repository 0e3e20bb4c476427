"""Play one game between two agents, ours or outside ones, and say how it ended."""

import contextlib
import threading
from time import perf_counter
from typing import NamedTuple, cast

from bandit_core import RULES, Rule
from bandit_core.support.checks import shown
from bandit_core.support.sources import Digests
from games import Go
from games.match import Match, result_of

from ..agents import Agent
from .event import Lineup, lineups_of, naming
from .gtp_engine import Forfeit, GtpEngine
from .objects import Parcel
from .provenance import check_same, check_unchanged, imported_rules, unchanged
from .record import GameRecord, side_returns
from .settings import MOST_GAMES, Settings

_thread = threading.local()


class ScheduledGame(NamedTuple):
    number: int
    opening: int
    opening_moves: tuple[str, ...]


class GameBatch(NamedTuple):
    """All that a worker needs to play some games."""

    run: str  # names one run of a tournament
    place: int  # which of its events the games belong to
    settings: Settings
    lineup: Parcel[Lineup]
    games: list[ScheduledGame]
    rules: dict[str, type[Rule]]  # a user's own rules are not known in another process
    imported_rules: Digests


def play_batch(batch: GameBatch) -> tuple[int, list[GameRecord]]:
    RULES.update(batch.rules)
    if getattr(_thread, "run", None) != batch.run:  # a game's file or a model's may have changed
        _thread.referees, _thread.run = {}, batch.run
    if batch.place not in _thread.referees:
        check_same(batch.imported_rules, imported_rules(batch.rules))
        _thread.referees[batch.place] = _Referee(batch.settings, batch.lineup.open())
    return batch.place, list(map(_thread.referees[batch.place].play, batch.games))


def prepare(games: object, agents: object) -> tuple[list[Lineup], bool]:
    """Check a tournament's games and agents and compile them, so that no game waits for that.

    It gives each game's lineup, and whether any agent thinks by the clock.
    """
    lineups, is_timed = lineups_of(games, agents), False
    for lineup in lineups:
        with naming(lineup.game_spec, len(lineups) > 1):
            is_timed |= lineup.prepare()
    return lineups, is_timed


class _Referee:
    """Plays one thread's games of an event, with the game and agents of the event's files."""

    def __init__(self, settings: Settings, lineup: Lineup) -> None:
        self.settings, self.lineup, self.game = settings, lineup, lineup.load_game()
        self.agents: dict[tuple[int, int], Agent] = {}

    def play(self, scheduled: ScheduledGame) -> GameRecord:
        number, opening, opening_moves = scheduled
        seats, self.sides = self.settings.seats(number), self.settings.sides(number)
        self.match = Match(
            self.game, self.settings.chance_seed(number), self.settings.max_moves, is_stored=True
        )
        self.seconds, self.is_playing_on = [0.0, 0.0], False
        self.mover = 0  # who loses by a forfeit
        for move in opening_moves:
            self.match.play(move)
        with contextlib.ExitStack() as stack:
            try:
                players = [self._seat(number, side, stack) for side in (0, 1)]
                result, ending, note, margin = self._play_out(players)
            except Forfeit as forfeit:
                result, ending, note, margin = float(self.mover), forfeit.ending, str(forfeit), None
        moves, seconds = " ".join(self.match.moves), [round(spent, 6) for spent in self.seconds]
        returns = None if self.game.is_duel else list(self.match.totals)
        return GameRecord(
            number, seats, opening, moves, result, ending, seconds, note, margin, returns
        )

    def _seat(self, number: int, side: int, stack: contextlib.ExitStack) -> Agent | GtpEngine:
        place = self.settings.seats(number)[side]
        entrant = self.lineup.entrants[place]
        seed = (self.settings.seed * 10**4 * MOST_GAMES + number) * 2 + side
        if entrant.is_engine:
            check_unchanged(entrant.spec, self.lineup.files[entrant.spec])
            engine = GtpEngine(entrant.spec, cast(Go, self.game), self.settings.engine_timeout)
            return stack.enter_context(contextlib.closing(engine))
        if (agent := self.agents.get((place, side))) is None:
            with unchanged(entrant.spec_on_workers, self.lineup.files[entrant.spec_on_workers]):
                agent = entrant.make(self.game, seed)
            agent.prepare()
            if entrant.is_reusable:
                self.agents[place, side] = agent
        agent.restart(seed)
        stack.callback(agent.searcher.release_memory)
        return agent

    def _play_out(self, players: list[Agent | GtpEngine]) -> tuple[float, str, str, float | None]:
        game, match = self.game, self.match
        while True:
            while not game.is_over(match.state):
                if match.is_cut_off():
                    return 0.5 if game.is_duel else self._result(), "cut off", "", None
                self.mover = self.sides[game.player(match.state)]
                player, start = players[self.mover], perf_counter()
                if isinstance(player, GtpEngine):
                    action = self._ask(player)
                else:
                    action = player.choose(match.state)
                self.seconds[self.mover] += perf_counter() - start
                match.advance(action)
            if not isinstance(game, Go):
                return self._result(), "finished", "", None
            if (count := self._count(game, players)) is not None:
                margin, note = count
                return result_of(margin, 0), "finished", note, margin
            match.state, self.is_playing_on = game.with_turn(match.state, match.state.player), True

    def _result(self) -> float:
        means = side_returns(self.sides, self.match.totals)
        return result_of(*means) if len(means) == 2 else 0.5

    def _ask(self, engine: GtpEngine) -> int:
        move = engine.choose(self.match.moves, clean_up=self.is_playing_on)
        if move == "resign":
            raise Forfeit("resigned", "")
        try:
            self.game.play(self.match.state, move)
        except ValueError as error:
            raise Forfeit("illegal move", f"{shown(move)}: {error}") from None
        return self.game.parse_move(move)

    def _count(self, game: Go, players: list[Agent | GtpEngine]) -> tuple[float, str] | None:
        """Black's margin after two passes and how it was found, or None to play on."""
        if self.is_playing_on:
            return game.score(self.match.state), "played on; all stones counted as alive"
        answers = set()
        for self.mover, player in enumerate(players):
            if type(player) is GtpEngine:
                answers.add(player.dead_stones(self.match.moves))
        if not answers:
            return game.score(self.match.state), ""
        dead = answers.pop()
        if answers or dead is None or not dead <= game.stones(self.match.state):
            return None
        names = " ".join(map(game.move_name, sorted(dead))) or "none"
        return game.score_without(self.match.state, dead), f"dead stones: {names}"
