"""The steps that a tree has taken only once, for an adapter that takes them again."""

from collections.abc import Iterator

from bandit_core.compiled.memory import Records
from games.adapters.base import KeptStep

from .chance import ENDED, REWARDS, Outcomes
from .tree import NO_NODE, ROOT, blocks_for


def certain_steps(
    blocks: Records, outcomes: Outcomes, root_key: int, is_proof: bool
) -> Iterator[KeptStep]:
    """Those nearest the root come first. In a proof, they are those of the proven edges."""
    records = outcomes.records[["key", "node", "next", "draws", "is_certain"]]
    waiting, seen = [(ROOT, root_key)], {NO_NODE}
    for node, key in waiting:
        rows = blocks[node : node + blocks_for(edges := blocks["edges"].item(node))]
        proven = int.from_bytes(rows["proven"].tobytes(), "little") if is_proof else -1
        actions, links = (rows[name].ravel().tolist() for name in ("action", "child"))
        for edge in range(edges):
            number = links[edge] if proven >> edge & 1 else 0
            while number:
                following, child, next_number, draws, is_certain = records.item(number)
                if is_certain:
                    rewards = (outcomes.sums[number, REWARDS] / draws).tolist()
                    yield KeptStep(key, actions[edge], following * (following != ENDED), rewards)
                if child not in seen:
                    seen.add(child)
                    waiting.append((child, following))
                number = next_number
