"""The state behind a GTP connection: the board, its past, the rules, the agent and the clocks."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from time import perf_counter

from bandit_core.support import specs
from games.go import Go, GoState
from games.go.other_rules import force_move, is_legal_somewhere

from ..agents import make_agent
from ..agents.levels import is_held_back
from ..search import Search
from ..search.result import Progress, Result
from .clock import Clock
from .ownership import FULL_PLAYOUTS, count
from .pass_resign import RESIGN, choose_move, cleanup_move, dynamic_komi, to_search
from .played_handicap import played_handicap
from .rule_sets import RuleSet, seki_eye_lead, white_bonus

_COUNTING_SHARE = 0.1  # of a move's time on the clock
_PLAYOUT_SECONDS_PER_POINT = 5e-7
_STEP_SECONDS = 0.005  # of pondering, between looks at the input
_FIRST_STEP_SECONDS = 0.2  # a search may spend a tenth of this on moving to the new root
_LONGEST_PONDER = 60.0  # so that an abandoned game does not keep a core busy


@dataclasses.dataclass
class _Pondering:
    """The opponent's turn, after a move of the engine's."""

    state: GoState
    seconds: float = 0.0  # spent on it so far
    points: int | None = None  # the dynamic komi, which the next search must share to keep the tree


class _InterruptedError(Exception):
    """A command has arrived during an analysis."""


class GtpSession:
    """`removes_dead` says that dead stones come off for the count, and so need no capturing.

    If it `ponders`, the agent keeps its tree from one search to the next.
    """

    def __init__(
        self, spec: str, seed: int | None, removes_dead: bool, ponders: bool = False
    ) -> None:
        self._spec = _keeping_its_tree(spec) if ponders else spec
        self._seed, self._removes_dead, self._ponders = seed, removes_dead, ponders
        self._rules: RuleSet | None = None  # until a server names them, the game's own
        self._pondering: _Pondering | None = None
        self.time_settings: Clock | None = None
        self.use(Go())
        self.clear()

    @property
    def state(self) -> GoState:
        return self.states[-1]

    def use(self, game: Go) -> None:
        """Change the size or the komi. Whatever must be compiled is now, and not on the clock."""
        # By territory the last stone of the game earns nothing, and the search cannot know whose it
        # will be. With this half point, a result that depends on it is a draw to the search.
        searched = Go(game.size, game.komi + 0.5) if self._counts_territory else game
        agent = make_agent(self._spec, searched, self._seed)
        agent.prepare()
        count(game, game.position(), playouts=1)
        self._analyst = agent.searcher
        if is_held_back(agent.searcher):
            self._analyst = Search.best(searched, self._seed)
        self.game, self._agent = game, agent
        self.stop_pondering()

    def use_rules(self, rules: RuleSet) -> None:
        self._rules = rules
        self.use(self.game)

    def clear(self, *states: GoState) -> None:
        self.states = list(states) or [self.game.position()]
        self.reset_clocks()

    def reset_clocks(self) -> None:
        self.clocks = [self.time_settings and dataclasses.replace(self.time_settings) for _ in "bw"]

    def play(self, player: int, move: str) -> None:
        """A controller may follow other rules than ours, and it is the judge of its own game."""
        game, state = self.game, self.game.with_turn(self.state, player)
        action = game.parse_move(move)
        if not is_legal_somewhere(game, state, action):
            raise ValueError(game.why_illegal(state, action))
        after, start = force_move(game, state, action), self.states[0]
        if not (start.compensation or game.stones(start)):
            stones = played_handicap(game, self.state, player, action, state.compensation)
            after = after._replace(compensation=stones)
        self.states.append(after)

    def final_margin(self) -> float:
        """Black's lead under the rules in use, once the dead stones are off."""
        found = count(self.game, self.state)
        eyes = seki_eye_lead(self.game, self.state, found) if self._counts_territory else 0
        return found.margin - self._extra_komi() - eyes

    def generate(
        self, player: int, clean_up: bool = False, progress: Progress | None = None
    ) -> tuple[str, Result]:
        """Choose a move for `player` and play it, unless it is to resign."""
        start, clock, agent = perf_counter(), self.clocks[player], self._agent
        game = Go(self.game.size, self.game.komi + self._extra_komi())
        state = game.with_turn(self.state, player)
        seconds, playouts = agent.seconds, FULL_PLAYOUTS
        if clock:
            points = game.size**2
            allowance = clock.allowance(points - len(game.stones(state)), points)
            playouts = int(_COUNTING_SHARE * allowance / (_PLAYOUT_SECONDS_PER_POINT * points))
            allowance -= min(playouts, FULL_PLAYOUTS) * _PLAYOUT_SECONDS_PER_POINT * points
            is_capped = "time" in specs.split(self._spec)[1]  # by the user, not just by default
            seconds = min(allowance, seconds) if seconds and is_capped else allowance

        def search(root: GoState) -> Result:
            root = self._under_rules(root)
            return agent.searcher.run(root, agent.simulations, seconds, progress=progress)

        removes_dead = self._leaves_dead_stones and not clean_up
        result, move, _ = choose_move(
            game, state, search, removes_dead, not clean_up, playouts, self._pondered_komi(player)
        )
        if clean_up and move == "pass":
            move = cleanup_move(game, state, result, playouts)
        self.stop_pondering()
        if move != RESIGN:
            self.play(player, move)
            if self._ponders and not game.is_over(self.state):
                self._pondering = _Pondering(self.state)
        if clock:
            clock.charge(perf_counter() - start)
        return move, result

    def ponder(self, has_input: Callable[[], bool]) -> None:
        """If the opponent is to answer the engine's move, search until a command arrives."""
        pondering, state = self._pondering, self.state
        if not pondering or pondering.state is not state:
            return
        if pondering.seconds >= _LONGEST_PONDER or has_input():
            return
        if pondering.points is None:
            game = Go(self.game.size, self.game.komi + self._extra_komi())
            pondering.points = dynamic_komi(game, game.with_turn(state, 1 - state.player))
        root = to_search(state, self._leaves_dead_stones, -pondering.points)
        for result in self._steps(self._under_rules(root)):
            pondering.seconds += result.seconds
            if pondering.seconds >= _LONGEST_PONDER or has_input():
                return

    def stop_pondering(self) -> None:
        self._pondering = None

    def analyse(
        self, player: int, progress: Progress, has_input: Callable[[], bool]
    ) -> Result | None:
        """Search until a command arrives. If there is nothing more to learn, give the result."""

        def report(result: Result) -> None:
            progress(result)
            if has_input():
                raise _InterruptedError

        root = self._under_rules(self.game.with_turn(self.state, player))
        with contextlib.suppress(_InterruptedError):
            if not self._ponders:
                return self._analyst.run(root, seconds=1e9, progress=report)
            for result in self._steps(root):
                report(result)
            return result
        return None

    def _steps(self, root: GoState) -> Iterator[Result]:
        """Short searches that grow one tree, until it is proven. One long search would lose its
        tree when interrupted.
        """
        self._analyst.run(root, 1, _FIRST_STEP_SECONDS)
        while True:
            yield (result := self._analyst.run(root, seconds=_STEP_SECONDS))
            if result.proven:
                return

    def _pondered_komi(self, player: int) -> int | None:
        """The dynamic komi of the pondered tree, if the opponent has since made just one move."""
        pondering, before = self._pondering, self.states[-2:][0]
        follows = pondering and pondering.state is before and before.player != player
        return pondering.points if pondering and follows else None

    @property
    def _counts_territory(self) -> bool:
        return self._rules == RuleSet.JAPANESE

    @property
    def _leaves_dead_stones(self) -> bool:
        """By territory, each stone that is played to capture them costs a point."""
        return self._removes_dead or self._counts_territory

    def _extra_komi(self) -> int:
        """What the rules give White beyond the compensation that the state holds."""
        if self._rules is None:
            return 0
        return white_bonus(self._rules, self.game, self.states) - self.state.compensation

    def _under_rules(self, root: GoState) -> GoState:
        """`root` for the search, whose komi is fixed. By territory, Black's extra stone at White's
        turn is left out, because White's next makes up for it.
        """
        extra = self._extra_komi() - self._counts_territory * root.player
        return root._replace(compensation=root.compensation + extra)


def _keeping_its_tree(spec: str) -> str:
    """`spec` with `reuse`, without which pondering would be of no use."""
    searcher, (name, settings) = make_agent(spec, Go()).searcher, specs.split(spec)
    if is_held_back(searcher):
        raise ValueError("--ponder would make this level stronger than its number: leave it out")
    if name == "flat" or not isinstance(searcher, Search) or not settings.get("reuse", True):
        raise ValueError("--ponder needs an agent that grows a tree, and may keep it")
    if "reuse" in settings:
        return spec
    return f"{spec},reuse=true" if settings else f"{spec.rstrip(': ')}:reuse=true"
