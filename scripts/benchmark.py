"""Measure the toolkit beside its peers, print a table for each part, and keep the results as JSON.

pip install -e ".[benchmark]" && python scripts/benchmark.py --quick
"""

import argparse
import importlib
import inspect
import os
import signal
import sys
import time
from pathlib import Path

from benchmarks.tables import Table, tables_of

#: Each part is the function of that name in its module. Its parameters are named after options.
MODULES = {
    "search_speed": "speed memory overhead",
    "every_rule": "tree-rules rule-ratios costly-rules flat-rules",
    "search_strength": "strength",
    "start_up": "start-up",
    "interfaces": "command-start commands gtp cluster",
    "screen": "screen",
    "environments": "environments planning cart-pole",
    "own_games": "own-games",
    "one_line": "one-line one-line-start",
    "plain_games": "plain-strength plain-cores mates",
    "trained_games": "trained-games",
    "cards": "hidden-speed hidden-strength",
    "control": "control",
    "networks": "networks batch-strength",
    "strongest": "accuracy against-openspiel threads",
    "go_matches": "go-matches",
    "enhancements": "enhancements",
    "learning": "perfect tree-models training",
    "levels": "levels",
    "bandits": "bandit-speed bandit-regret small-sets",
    "serving": "serving",
    "defaults": "auto starvation",
    "adaptation": "adaptation",
    "images": "images",
    "coverage": "coverage",
    "verdicts": "verdicts",
    "tournaments": "tournaments",
}
PARTS = {part: module for module, parts in MODULES.items() for part in parts.split()}
QUICK = ["speed", "memory", "overhead", "cart-pole", "bandit-speed"]
_OUT = Path("build/benchmarks.json")


def main() -> None:
    options = _options()
    # A shell starts background jobs with Ctrl-C ignored, which the programs timed would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    from benchmarks import results  # It loads NumPy, which reads those variables only once.

    asked, is_complete = options.parts + QUICK * options.quick, True
    results.store(options.out, {})  # A file that cannot be kept is refused before the long wait.
    for part in dict.fromkeys(asked or PARTS):
        print(f"\n## {part}\n", flush=True)
        start = time.perf_counter()
        if tables := _measure(part, options):
            result = results.Result(results.this_machine(), options.seed, tables)
            results.store(options.out, {part: result})
            print(*(table.markdown() for table in tables), sep="\n\n")
            print(f"\nIt took {time.perf_counter() - start:.0f} s, and is kept in {options.out}.")
        is_complete &= bool(tables)
    sys.exit(0 if is_complete or not asked else 1)


def _measure(part: str, options: argparse.Namespace) -> list[Table]:
    try:
        module = importlib.import_module(f"benchmarks.{PARTS[part]}")
        measure = getattr(module, part.replace("-", "_"))
        wanted = {name: getattr(options, name) for name in inspect.signature(measure).parameters}
        return tables_of(measure(**wanted))
    except ModuleNotFoundError as error:
        print(f"Not measured: {error.name} is not installed.")
    except FileNotFoundError as error:
        print(f"Not measured: it needs {error.filename or error}.")
    return []


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"by default all: {', '.join(PARTS)}")
    add("--quick", action="store_true", help=f"a few minutes: {', '.join(QUICK)}")
    add("--out", type=Path, default=_OUT, help=f"the file of results (default {_OUT})")
    add("--seed", type=int, default=0, help="picks the positions and the games")
    add("--seeds", type=int, default=3, help="how many seeds a row's spread is over (default 3)")

    add = parser.add_argument_group("what some parts need").add_argument
    add("--data", type=Path, help="the folder of labelled positions, and of mushroom.csv")
    add("--mnist", help="the folder of MNIST's files; by default it is downloaded")
    add("--fashion", help="the folder of Fashion-MNIST's files")
    add("--weights", help="the file that examples/alpha_zero.py has saved")
    add("--beside", nargs=2, metavar=("NAME", "FOLDER"), help="another release, for start-up")

    add = parser.add_argument_group("go-matches: a row for each --match and --engine").add_argument
    for option, what, explanation in [
        ("--match", "FILE", "the opponent's name, and a file from `uct tournament --out`"),
        ("--engine", "COMMAND", "an opponent's name, and the command line that starts it"),
    ]:
        add(option, nargs=2, action="append", default=[], metavar=("NAME", what), help=explanation)
    add("--size", type=int, default=9, help="the board against an --engine (default 9)")
    add("--seconds", type=float, default=0.5, help="our time for a move (default 0.5)")
    add("--games", type=int, default=100, help="games against each (default 100)")

    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}: choose from {', '.join(PARTS)}")
    if options.seed < 0 or options.seeds < 1:
        parser.error("--seed must be at least 0, and --seeds at least 1")
    return options


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
