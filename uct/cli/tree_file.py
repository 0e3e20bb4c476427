"""A search's tree as JSON or as Graphviz, cut to a size that can be read."""

import heapq
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from bandit_core.support import files

from ..search.nodes import Node
from .text import printable

MOST_NODES = 60
_MOST_DEPTH = 200  # Python's own JSON writer and reader cannot nest much deeper


class _Shown(TypedDict):
    visits: int
    mean: float | None
    prior: float | None
    children: dict[str, "_Shown"]


def check_tree_name(path: Path) -> None:
    if path.suffix.lower() not in (".json", ".dot"):
        raise ValueError(f"--tree writes a .json or a .dot file, not {path}")


def write_tree(path: Path, root: Node, most: int) -> None:
    """Of the `most` nodes with the most visits, within `_MOST_DEPTH` moves of the root."""
    shown = _most_visited(root, most)
    lines = [
        "digraph search {",
        "  rankdir=LR; node [shape=box];",
        *_dot(shown, itertools.count()),
        "}",
    ]
    text = json.dumps(shown, indent=1) if path.suffix.lower() == ".json" else "\n".join(lines)
    with files.replacing(path) as file:
        file.write(f"{text}\n".encode())


def _most_visited(root: Node, most: int) -> _Shown:
    top: dict[str, _Shown] = {}
    waiting, order = [(0, 0, 0, "", root, top)], itertools.count(1)
    while waiting and (most := most - 1) >= 0:
        _, _, depth, move, node, siblings = heapq.heappop(waiting)
        shown = siblings[move] = _Shown(
            visits=node.visits, mean=node.mean, prior=node.prior, children={}
        )
        for move, child in node.children.items():
            if child.visits and depth < _MOST_DEPTH:
                entry = -child.visits, next(order), depth + 1, move, child, shown["children"]
                heapq.heappush(waiting, entry)
    return top[""]


def _dot(node: _Shown, numbers: Iterator[int], edge: str = "") -> Iterator[str]:
    number, mean = next(numbers), "" if node["mean"] is None else f"\\nmean {node['mean']:.3g}"
    yield f'  {number} [label="{node["visits"]:,} visits{mean}"];'
    if edge:
        yield edge.replace("\0", str(number))
    for move, child in node["children"].items():
        label = printable(move).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        label += "" if child["prior"] is None else f" ({child['prior']:.0%})"
        yield from _dot(child, numbers, f'  {number} -> \0 [label="{label}"];')
