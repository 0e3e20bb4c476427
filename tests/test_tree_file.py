import json

from uct import Search
from uct.cli.tree_file import write_tree


class Corridor:
    players = 1

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def actions(self, state):
        return ["on"] if state < 600 else []

    def step(self, state, action, rng):
        return state + 1, (1,)

    def playout(self, state, rng, steps):
        return (600 - state,)


def test_a_very_deep_tree_is_cut_where_json_can_still_be_read(tmp_path):
    search = Search(Corridor(), seed=0)
    search.run(0, simulations=1100)
    write_tree(tmp_path / "tree.json", search.tree, 1000)
    node, depth = json.loads((tmp_path / "tree.json").read_text()), 0
    while node := node["children"].get("on"):
        depth += 1
    assert depth == 200
