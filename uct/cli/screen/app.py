"""The application: it holds the terminal, and goes between the menu and the games."""

import asyncio
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator

from textual.app import App
from textual.driver import Driver

from ..hangup import HUNG_UP, on_hang_up
from ..play_session import PlaySession
from ..play_setup import Setup, open_session
from . import palette
from .frame import Frame
from .game_screen import GameScreen
from .menu import Menu

# Compiling, or a game in plain Python, gives Python's lock back only when asked. Each key needs the
# lock dozens of times, and by default each request waits 5 ms.
_SWITCH_SECONDS = 0.0005


class PlayApp(App[int], inherit_bindings=False):
    """After `play`, `games` has each game that was started, with the options that started it."""

    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    CSS = f"""
    Screen {{ background: {palette.PAPER}; color: {palette.INK}; overflow: hidden; }}
    Horizontal, #board, #side, #choices {{ height: 1fr; }}
    #board {{ width: 1fr; }}
    #side {{ width: 30%; min-width: 30; max-width: 56; padding: 0 1; }}
    #choices {{ width: 30%; min-width: 32; padding: 0 0 0 1; }}
    #message {{ height: auto; max-height: 4; padding: 0 1; }}
    #prompt {{ height: 1; padding: 0 1; }}
    #keys {{ height: auto; padding: 0 1; background: {palette.BAR}; }}
    .narrow #side {{ display: none; }}
    """
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (72, "wide")]  # noqa: RUF012 (as Textual declares it)

    def __init__(self, setup: Setup) -> None:
        # With the terminal's own colours, Textual obeys NO_COLOR by using none, and not greys.
        super().__init__(ansi_color=True)
        self._setup = setup
        self.games: list[tuple[Setup, PlaySession]] = []
        self.error: Exception | None = None
        if setup.game_spec:  # now, so that bad input is refused before the screen is taken
            self.games.append((setup, open_session(setup)))

    def play(self) -> int:
        """Run until the person leaves, and give the exit code or raise what went wrong."""
        with _sharing_the_interpreter():
            code = self.run()
        if self.error:
            raise self.error
        return self.return_code or code or 0

    def get_driver_class(self) -> type[Driver]:
        if os.name != "posix":
            return super().get_driver_class()
        from .driver import TerminalDriver  # here, since it needs termios

        return TerminalDriver

    def on_mount(self) -> None:
        loop = asyncio.get_running_loop()
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda n, frame: loop.call_soon_threadsafe(self.exit, 128 + n))
        on_hang_up(lambda: loop.is_closed() or loop.call_soon_threadsafe(self.exit, HUNG_UP))
        self.push_screen(GameScreen(self.games[0][1]) if self.games else Menu(self._setup, False))

    def on_frame_leaving(self, message: Frame.Leaving) -> None:
        self.error = self.error or message.error
        self.exit(message.exit_code)

    def on_game_screen_new_game(self) -> None:
        if isinstance(self.screen, GameScreen):
            setup, session = self.games[-1]
            # The same seed would deal the same cards again.
            seed = None if setup.seed is None else setup.seed + 1
            self.push_screen(Menu(setup._replace(human=session.human, save=None, seed=seed), True))

    def on_menu_chosen(self, message: Menu.Chosen) -> None:
        if not isinstance(menu := self.screen, Menu):
            return
        if not message.setup:
            self.pop_screen()
            return
        with menu.acting():
            session = open_session(message.setup)
            screen = GameScreen(session)
            if self.games:
                self.pop_screen()
            self.games.append((message.setup, session))
            self.switch_screen(screen)


@contextlib.contextmanager
def _sharing_the_interpreter() -> Iterator[None]:
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # a collection stops every thread, and need not look through the modules
    try:
        # What a user's game prints would spoil the screen, and Textual stops catching it too soon.
        with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):  # noqa: PTH123
            yield
    finally:
        sys.setswitchinterval(interval)
        for number, handler in handlers.items():
            signal.signal(number, handler)
