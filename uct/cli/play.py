"""`uct play`: a person against an agent."""

import shlex
from enum import StrEnum
from typing import Annotated

import typer
from rich.console import Console

from bandit_core.checks import shown
from games import Go

from ..agents import Agent, make_agent, make_game
from ..result import Result
from .board import draw_board, player_label
from .history import History
from .options import AGENT_HELP, INTERRUPTED, AsJson, GameSpec, Seed
from .player_input import PlayerInput
from .terminal import compiling, new_console, print_json
from .thinking import beside_board, live_thinking, verdict


class Side(StrEnum):
    HUMAN = "human"
    AGENT = "agent"


class Level(StrEnum):
    BEGINNER = "beginner"
    EASY = "easy"
    MEDIUM = "medium"
    HARD = "hard"
    EXPERT = "expert"


LEVEL_AGENTS = {
    Level.BEGINNER: "ucb1:sims=15",
    Level.EASY: "ucb1:sims=150",
    Level.MEDIUM: "ucb1:c=1,sims=2000",
    Level.HARD: "best:sims=30000",
    Level.EXPERT: "best",
}
_HINT_AGENT = "best:time=0.5"
_HELP = "Type a move such as {}, or hint, undo, resign or quit."


def play(
    game_spec: GameSpec,
    level: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="Expert, unless you choose.")
    ] = None,
    agent_spec: Annotated[
        str | None, typer.Option("--agent", metavar="SPEC", help=AGENT_HELP)
    ] = None,
    first: Annotated[
        Side, typer.Option(case_sensitive=False, help="Who has the side that starts.")
    ] = Side.HUMAN,
    moves: Annotated[str, typer.Option(help="Go on from these moves.")] = "",
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Play against the search. Moves can also be piped in.

    Example: uct play connect-four --level easy --first agent
    """
    if level and agent_spec is not None:
        raise ValueError("give --level or --agent, not both")
    if agent_spec is None:
        agent_spec = LEVEL_AGENTS[level or Level.EXPERT]
    game = make_game(game_spec)
    history = History(game, moves)
    with compiling():
        opponent, adviser = make_agent(agent_spec, game, seed), make_agent(_HINT_AGENT, game, seed)
        opponent.prepare()
        adviser.prepare()

    console = new_console(stderr=as_json)
    table = _Table(console, history, opponent, adviser, human=int(first is Side.AGENT))
    exit_code = 0
    try:
        table.play_game()
    except (EOFError, KeyboardInterrupt) as reason:
        exit_code = INTERRUPTED if isinstance(reason, KeyboardInterrupt) else 0
        command = ["uct", "play", game_spec, "--agent", agent_spec, "--first", first]
        resume = shlex.join([*command, "--moves", " ".join(history.moves)])
        console.print(f"\nThe game is unfinished. To go on:\n{resume}", soft_wrap=True)
    if as_json:
        print_json({"moves": history.moves, "human": table.human, "outcome": table.outcome})
    raise typer.Exit(exit_code)


class _Table:
    """One game in progress, and the dialogue around it."""

    def __init__(
        self, console: Console, history: History, opponent: Agent, adviser: Agent, human: int
    ) -> None:
        self.console, self.history, self.game = console, history, history.game
        self.opponent, self.adviser, self.human = opponent, adviser, human
        self.has_resigned = False
        self.commands = {
            "hint": self._hint,
            "undo": self._undo,
            "resign": self._resign,
            "quit": self._quit,
            "exit": self._quit,
            "q": self._quit,
            "help": self._help,
            "?": self._help,
        }
        self.input = PlayerInput(console, self.game, self.commands)

    @property
    def outcome(self) -> tuple[float, ...] | None:
        if self.has_resigned:
            return float(self.human), float(1 - self.human)
        return self.game.outcome(self.history.state)

    def play_game(self) -> None:
        self.console.print(f"You play {player_label(self.console, self.game, self.human)}.")
        self._help()
        if self.outcome or self._is_humans_turn():
            self._show()
        while not (outcome := self.outcome):
            if self._is_humans_turn():
                self._human_turn()
            else:
                self._agent_turn()
        self.console.print(self._ending(outcome[self.human]), style="bold")

    def _is_humans_turn(self) -> bool:
        return self.game.player(self.history.state) == self.human

    def _human_turn(self) -> None:
        entry = self.input.ask("Your move: ")
        if command := self.commands.get(entry.lower()):
            command()
            return
        try:
            self.history.play(entry)
        except ValueError as error:
            self.console.print(f"Cannot play {shown(entry)}: {error}. Try again.", style="red")
            return
        if self.outcome:
            self._show()

    def _agent_turn(self) -> None:
        result = self._think(self.opponent)
        self.history.play(result.move)
        self._show(result)
        self.console.print(f"The agent plays {result.move} ({verdict(result)}).")

    def _think(self, agent: Agent) -> Result:
        board = draw_board(self.console, self.game, self.history.state, self.history.previous)
        with live_thinking(self.console, board) as show:
            return agent.think(self.history.state, show)

    def _show(self, result: Result | None = None) -> None:
        board = draw_board(self.console, self.game, self.history.state, self.history.previous)
        self.console.print()
        self.console.print(beside_board(self.console, board, result))

    def _hint(self) -> None:
        result = self._think(self.adviser)
        self._show(result)
        self.console.print(f"Hint: play {result.move} ({verdict(result)}).")

    def _undo(self) -> None:
        if self.history.take_back(self.human):
            self._show()
            self.console.print("Took back your last move.")
        else:
            self.console.print("There is no move of yours to undo.", style="red")

    def _resign(self) -> None:
        self.has_resigned = True

    def _quit(self) -> None:
        raise EOFError

    def _help(self) -> None:
        moves = self.game.moves(self.game.position())
        self.console.print(_HELP.format(moves[(len(moves) - 1) // 2]))
        if isinstance(self.game, Go):
            self.console.print("Two passes end the game. Capture dead stones first: they count.")

    def _ending(self, humans_result: float) -> str:
        if self.has_resigned:
            return "You resign. The agent wins."
        ending = {1.0: "You win!", 0.0: "The agent wins."}.get(humans_result, "It is a draw.")
        if isinstance(self.game, Go) and (score := self.game.score(self.history.state)):
            return f"{ending} {'B' if score > 0 else 'W'}+{abs(score):g} by area."
        return ending
