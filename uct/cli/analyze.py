"""`uct analyze`: the agent's view of one position."""

from typing import Annotated, Any

import typer

from ..agents import make_agent, make_game
from ..result import Result
from .board import draw_board, player_label
from .history import History
from .options import AGENT_HELP, INTERRUPTED, AsJson, GameSpec, Seed
from .terminal import compiling, new_console, print_json
from .thinking import beside_board, live_thinking, verdict


def analyze(
    game_spec: GameSpec,
    moves: Annotated[list[str] | None, typer.Argument(help="The moves so far.")] = None,
    agent_spec: Annotated[str, typer.Option("--agent", metavar="SPEC", help=AGENT_HELP)] = "best",
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Search one position. Ctrl-C stops early, with the answer so far.

    Example: uct analyze connect-four 4453 --agent best:time=5
    """
    game = make_game(game_spec)
    history = History(game, " ".join(moves or ()))
    if game.is_over(history.state):
        raise ValueError("the game is over: there is no move to search for")
    with compiling():
        agent = make_agent(agent_spec, game, seed)
        agent.prepare()

    console = new_console(stderr=as_json)
    board = draw_board(console, game, history.state, history.previous)
    latest: Result | None = None
    exit_code = 0
    with live_thinking(console, board) as show:

        def keep(result: Result) -> None:
            nonlocal latest
            latest = result
            show(result)

        try:
            latest = agent.think(history.state, keep)
        except KeyboardInterrupt:
            exit_code = INTERRUPTED

    if latest and as_json:
        print_json(_as_dict(latest))
    elif latest:
        console.print(beside_board(console, board, latest))
        mover = player_label(console, game, game.player(history.state))
        console.print(f"Best move for {mover}: {latest.move} ({verdict(latest)})")
    raise typer.Exit(exit_code)


def _as_dict(result: Result) -> dict[str, Any]:
    return result._asdict() | {"moves": [move._asdict() for move in result.moves]}
