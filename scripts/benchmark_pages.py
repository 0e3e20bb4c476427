"""Write the tables of measured figures in the manual and the README, from docs/benchmarks.json.

python scripts/benchmark_pages.py

A table stands between `<!-- results: PART -->` and `<!-- end -->`. A number after the part's name
picks one of its tables, from 1.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.results import Result, read
from benchmarks.tables import Table, text

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs/benchmarks.json"
PAGES = ROOT / "README.md", ROOT / "docs/benchmarks.md", ROOT / "docs/levels.md"
_BLOCK = re.compile(r"(?s)(<!-- results: ([\w-]+)(?: (\d+))? -->\n).*?(<!-- end -->)")

#: The README's rows: the measure, its part, and text in which {ROW|COLUMN} stands for a cell.
_HEADLINES = [
    (
        "Simulations a second, against OpenSpiel's C++ `MCTSBot` (UCB1 with the same constant,"
        " one random playout, no solver, one thread)",
        "speed",
        "Connect Four: {connect-four, 100,000, start|ratio} at 100,000 simulations, and"
        " {connect-four, 1,000,000, start|ratio} at a million. 9x9 Go:"
        " {go 9x9, 10,000, start|ratio} at 10,000",
    ),
    (
        "Wrong moves in 600 solved positions of Connect Four",
        "accuracy",
        "{wrong moves at 0.1 s|ours} at 0.1 s a move",
    ),
    (
        "Simulations a second in a NumPy Othello under `@games.compiled`",
        "one-line",
        "{Othello on arrays, against the interpreter|ratio} the interpreter's, and"
        " {Othello on arrays, against OpenSpiel's C++|ratio} OpenSpiel's C++",
    ),
    (
        "Simulations a second with a small network, against mctx under `jax.jit` on one core",
        "networks",
        "{1 x 800, PUCT, a batch of 1|ratio} for PUCT in one position, and"
        " {256 x 32, Gumbel|ratio} for Gumbel search in 256",
    ),
    (
        "`select` and `update` a second, against river's `UCB(delta=1)` and `LinUCBDisjoint()`",
        "bandit-speed",
        "{select + update, ucb1|ratio} for UCB1, and"
        " {select + update, 20 features, linucb|ratio} for LinUCB",
    ),
    (
        "Regret of `Auto` on the UCI's mushrooms, against Vowpal Wabbit's best of 16 settings",
        "auto",
        "{`mushroom`|`auto`} against {`mushroom`|Vowpal Wabbit}",
    ),
    (
        "Regret of `NeuralLinear` on MNIST, against the same",
        "images",
        "{MNIST|`neural-linear`} against {MNIST|Vowpal Wabbit}; sorted by label,"
        " {MNIST sorted by label|`neural-linear`} against {MNIST sorted by label|Vowpal Wabbit}",
    ),
]
_HEADLINE_MATCHES = 3  # the first rows of `go-matches`


def filled(page: str, results: dict[str, Result]) -> str:
    def block(found: re.Match[str]) -> str:
        start, part, number, end = found.groups()
        if part == "headlines":
            table = Table(["measure", "result", "processor"], list(_headlines(results)))
            return f"{start}{table.markdown()}\n{end}"
        if part not in results:
            return f"{start}*No results are stored for `{part}`.*\n{end}"
        machine, _, tables = results[part]
        shown = [tables[int(number) - 1]] if number else tables
        body = "".join(f"{table.markdown()}\n\n" for table in shown)
        return f"{start}{body}*Measured on {machine.processor}.*\n{end}"

    return _BLOCK.sub(block, page)


def _headlines(results: dict[str, Result]) -> Iterator[tuple[str, str, str]]:
    for measure, part, template in _HEADLINES:
        machine, _, tables = results[part]
        yield measure, _with_cells(template, tables[0]), machine.processor
    machine, _, (matches,) = results["go-matches"]
    for row in matches.rows[:_HEADLINE_MATCHES]:
        board, _, opponent, games, score, _, seconds = map(text, row)
        result = f"{score} of {games} games; seconds a game, ours / theirs: {seconds}"
        yield f"Score in {board} Go against {opponent}", result, machine.processor


def _with_cells(template: str, table: Table) -> str:
    cells = {
        f"{row[0]}|{heading}": text(cell)
        for row in table.rows
        for heading, cell in zip(table.headings, row, strict=True)
    }
    return re.sub(r"\{(.*?)\}", lambda found: cells[found[1]], template)


if __name__ == "__main__":
    for path in PAGES:
        try:
            page = filled(path.read_text(encoding="utf-8"), read(RESULTS))
        except KeyError as error:
            sys.exit(f"error: {path.name} shows {error}, which {RESULTS.name} lacks")
        path.write_text(page, encoding="utf-8")
