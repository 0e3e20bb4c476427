"""A game as a dialogue of lines: for pipes, for `--json` and for screen readers."""

import contextlib
import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from rich.console import Console
from rich.text import Text

from games import Go

from ..search.result import Result
from .background import COMPILER, Worker
from .board import draw_board, has_diagram, player_label
from .hangup import raising_hang_ups
from .play_session import Choice, LateAgent, PlaySession, Refusal
from .player_input import PlayerInput
from .terminal import COMPILING, compiling
from .text import printable
from .thinking import beside_board, live_thinking

_PATIENCE_SECONDS = 0.1


class LineMode:
    def __init__(self, console: Console, session: PlaySession) -> None:
        self.console, self.session, self.game = console, session, session.game
        self._worker = Worker()  # so that Ctrl-C is heard at once, and loses no move
        self._prepared: Future[object] | None = None
        self._check_terminal: Callable[[], None] = lambda: None
        self._commands: dict[str, Callable[[], None]] = {
            "hint": self._hint,
            "undo": lambda: self._show_after(session.undo()),
            "redo": lambda: self._show_after(session.redo()),
            "save": self._save_as,
            "resign": session.resign,
            **dict.fromkeys(("quit", "exit", "q"), self._quit),
            **dict.fromkeys(("help", "?"), self._help),
        }
        self._input = PlayerInput(console, session.history, self._commands)

    def prepare(self) -> None:
        """A person gets the board while the agent compiles. A pipe waits."""
        if not sys.stdin.isatty():
            with compiling():
                self.session.prepare()
            return
        self._prepared = self._in_background(self.session.prepare)
        with contextlib.suppress(TimeoutError):  # this is long enough to refuse a bad spec
            self._prepared.result(_PATIENCE_SECONDS)

    def play_game(self) -> None:
        """Play to the end, unless the person leaves (EOFError) or the terminal does (HangUp)."""
        with raising_hang_ups() as self._check_terminal:
            self._play_turns()

    def _play_turns(self) -> None:
        session = self.session
        if session.human < self.game.players:  # else there is only the agent, to be watched
            self.console.print(f"You play {player_label(self.console, self.game, session.human)}.")
            self._help()
        if session.is_over or session.is_humans_turn:
            self._show()
        if session.is_over:
            self._save()
        while not session.is_over:
            if session.is_humans_turn:
                self._human_turn()
            else:
                self._agent_turn()
            self._save()
        self.console.print(session.ending(), style="bold")

    def _human_turn(self) -> None:
        entry = self._input.ask("Your move: ")
        try:
            if command := self._commands.get(self.session.command_in(entry)):
                command()
                return
            self.session.play(entry)
        except Refusal as refusal:
            is_move = self.session.command_in(entry) not in self._commands
            self.console.print(f"{refusal}{' Try again.' * is_move}", style="red")
            return
        if self.session.is_over or self.session.is_humans_turn:
            self._show()

    def _agent_turn(self) -> None:
        session = self.session
        self._save()  # before the wait, in which the terminal may be closed
        session.accept(self._choose(session.opponent, session.shows_thinking))
        if session.resigner is None:
            self._show(session.now.choice and session.now.choice.result)
            self.console.print(session.last_move_text())

    def _choose(self, agent: LateAgent, is_shown: bool) -> Choice:
        self._wait_for_compiler()
        if not is_shown:
            return self.session.choose(agent, self.session.now, lambda _: self._check_terminal())
        with live_thinking(self.console, self.game, self._board()) as show:

            def report(result: Result) -> None:
                self._check_terminal()
                show(result)

            return self.session.choose(agent, self.session.now, report)

    def _in_background(self, work: Callable[[], object]) -> Future[object]:
        return self._worker.submit(lambda job: work()).future

    def _wait_for_compiler(self) -> None:
        if prepared := self._prepared:
            while not (prepared.done() or COMPILER.seconds()):
                wait([prepared], _PATIENCE_SECONDS)
            if not prepared.done():
                print(COMPILING, file=sys.stderr)
            prepared.result()

    def _board(self) -> Text:
        session, now = self.session, self.session.now
        if not has_diagram(self.game):
            return Text(now.text)
        dead = now.counted.dead if now.counted else ()
        return draw_board(self.console, self.game, now.state, session.history.previous, dead)

    def _show(self, result: Result | None = None) -> None:
        session = self.session
        if session.needs_count:
            self._wait_for_compiler()
            session.count(session.now)
        self.console.print()
        self.console.print(beside_board(self.console, self.game, self._board(), result))
        if totals := session.rewards(session.length).values():
            label = "Rewards" if len(totals) == self.game.players else "Your rewards"
            self.console.print(f"{label} so far: " + ", ".join(f"{total:g}" for total in totals))

    def _show_after(self, message: str) -> None:
        self._show()
        self.console.print(message)

    def _hint(self) -> None:
        self._wait_for_compiler()
        # Not before the game, which most people play without a hint.
        self._prepared = self._in_background(self.session.adviser.ready)
        choice = self._choose(self.session.adviser, is_shown=True)
        self._show(choice.result)
        self.console.print(choice.as_hint())

    def _save(self) -> None:
        if warning := self.session.save():
            self.console.print(warning, style="red")

    def _save_as(self) -> None:
        if self.session.file and not self.session.failure_to_save:
            self.console.print(f"The game is kept in {printable(str(self.session.file.path))}.")
        elif name := self._input.ask_line("Save as: "):
            self.console.print(self.session.save_as(Path(name)))

    def _quit(self) -> None:
        raise EOFError

    def _help(self) -> None:
        is_ours = has_diagram(self.game)
        moves = self.game.moves(self.game.position()) if is_ours else self.session.now.legal_moves
        example = f" such as {printable(moves[(len(moves) - 1) // 2])}" if moves else ""
        self.console.print(f"Type a move{example}, or hint, undo, redo, save, resign or quit.")
        if isinstance(self.game, Go):
            self.console.print("Type pass when you are done. Two passes end the game.")
