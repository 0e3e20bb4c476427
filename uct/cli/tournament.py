"""`uct tournament`: which agent is stronger?"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer
from rich.console import Group
from rich.live import Live

from bandit_core.support import specs
from games.match import LONGEST_GAME

from .. import arena
from ..arena.combined import CombinedTally
from ..arena.entrants import in_each_game
from ..arena.referee import prepare
from ..arena.standings import Tally
from ..arena.tournament import DEFAULT_ENGINE_TIMEOUT, Progress
from .combined_standings import overall_ranking, present_any
from .contest import games_and_agents
from .options import INTERRUPTED, AsJson, Cluster, GameSpec, PlotFile, Seed, Workers, complete_agent
from .standings import ranking
from .terminal import check_writable, compiling, new_console

_AGENTS_HELP = (
    "Any further games, then two or more agents, such as ucb1:sims=1000, flat, my_rule.py:MyRule "
    "or 'gtp:gnugo --mode gtp'. A setting may have a value for each game: 'ucb1:c=0.5|1'."
)
_GAMES_HELP = "Games for each pairing in each game: 100, or with --sprt at most 20,000."
_SPRT_HELP = "Stop as soon as it is settled whether the first of two agents is stronger."
_BOUNDS_HELP = "The SPRT's question, by default elo0=0,elo1=10,alpha=0.05,beta=0.05."


def tournament(
    game_spec: GameSpec,
    words: Annotated[
        list[str],
        typer.Argument(metavar="SPEC...", help=_AGENTS_HELP, autocompletion=complete_agent),
    ],
    games: Annotated[int | None, typer.Option(help=_GAMES_HELP)] = None,
    out: Annotated[
        Path | None, typer.Option(help="Keep the games here, and resume from it.")
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play only the first agent against the others.")
    ] = False,
    sprt: Annotated[bool, typer.Option("--sprt", help=_SPRT_HELP)] = False,
    sprt_bounds: Annotated[str | None, typer.Option(metavar="SETTINGS", help=_BOUNDS_HELP)] = None,
    opening_moves: Annotated[int | None, typer.Option(help="Random moves to start with.")] = None,
    max_moves: Annotated[int, typer.Option(help="Call a longer game a draw.")] = LONGEST_GAME,
    engine_timeout: Annotated[
        float, typer.Option(help="Seconds that an outside engine has for each answer.")
    ] = DEFAULT_ENGINE_TIMEOUT,
    png: PlotFile = None,
    workers: Workers = None,
    cluster: Cluster = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    game_specs, agents = games_and_agents([game_spec, *words])
    each_spec = [spec for agent in agents for spec in in_each_game(agent, game_specs)]
    check_writable(out, png=png, specs=[*game_specs, *map(str, each_spec)])
    test = None
    if sprt or sprt_bounds:
        test = specs.build(f"sprt:{sprt_bounds or ''}", "test", {"sprt": arena.SPRT})
    with compiling():
        prepare(game_specs, agents)
    try:
        with _live_standings() as progress:
            standings = arena.tournament(
                game_specs if game_specs[1:] else game_specs[0],
                agents,
                games,
                seed=seed,
                out=out,
                gauntlet=gauntlet,
                sprt=test,
                opening_moves=opening_moves,
                max_moves=max_moves,
                engine_timeout=engine_timeout,
                workers=workers,
                cluster=cluster,
                progress=progress,
            )
    except KeyboardInterrupt:
        advice = "The same command goes on from here." if out else "With --out, games are kept."
        print(f"Interrupted. {advice}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    present_any(standings, as_json, png)


@contextlib.contextmanager
def _live_standings() -> Iterator[Progress | None]:
    import rich.progress

    console = new_console(stderr=True)
    if not console.is_interactive:
        yield None
        return
    bar = rich.progress.Progress(console=console)
    task, next_table = bar.add_task("Playing", total=1), 0.0
    with Live(bar, console=console, transient=True) as live:

        def show(share: float, tally: Tally | CombinedTally) -> None:
            nonlocal next_table
            bar.update(task, completed=share)
            if (start := perf_counter()) >= next_table:
                now = tally.standings()
                table = ranking(now) if isinstance(now, arena.Standings) else overall_ranking(now)
                live.update(Group(table, bar))
                next_table = start + 0.5 + 20 * (perf_counter() - start)  # rating many is slow

        yield show
