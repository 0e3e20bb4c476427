"""Every file in tests/stored opens, and each format has a file there of the version that we write.

What the files hold is tested beside each format.
"""

import json
from pathlib import Path

import pytest

from bandit_core import Bandit, Decision, bandit_file
from games import ConnectFour, Go
from uct.arena import report
from uct.cli.saved_game import load_game
from uct.models import GameModel, model
from uct.training import Checkpoint, board_replay, checkpoint

STORED = Path(__file__).parent / "stored"
OPENERS = {
    "bandit-*.npz": Bandit.load,
    "shop-*.npz": Bandit.load,
    "own-*.npz": bandit_file.FORMAT.read,  # loading it needs its rule's class
    "decision-*.json": lambda path: Decision.from_json(path.read_bytes()),
    "game-*.json": lambda path: load_game(path, ConnectFour()),
    "game-*.sgf": lambda path: load_game(path, Go()),
    "model-*.npz": GameModel.load,
    "model-*.checkpoint": Checkpoint.load,
    "*.examples/*.npz": board_replay.FORMAT.read,
    "tournament-*.jsonl": report,
}


@pytest.mark.parametrize(
    "path", sorted(filter(Path.is_file, STORED.rglob("*"))), ids=lambda path: path.name
)
def test_every_stored_file_opens(path):
    (opener,) = (opener for pattern, opener in OPENERS.items() if path.match(pattern))
    assert opener(path)


@pytest.mark.parametrize(
    ("module", "pattern", "kinds"),
    [
        (bandit_file, "bandit-*.npz", {None}),
        (model, "model-*.npz", {None, "board", "observation"}),
        (checkpoint, "model-*.checkpoint", {None, "board", "observation"}),
        (board_replay, "*.examples/*.npz", {None}),
    ],
    ids=["bandit", "model", "checkpoint", "examples"],
)
def test_each_kind_of_archive_is_stored_in_its_present_version(module, pattern, kinds):
    headers = [module.FORMAT.read(path)[0] for path in STORED.glob(pattern)]
    assert kinds == {h.get("kind") for h in headers if h["version"] == module.FORMAT.version}


def test_a_stored_decision_is_written_again_as_it_was():
    first, second = ((STORED / f"decision-{n}.json").read_text(encoding="utf-8") for n in (1, 2))
    fields = ("coat", 2), 0.25, {"city": "Tromsø", "age": 31}, {"price": 79.5}, 1
    assert Decision.from_json(first) == Decision(*fields, id=None, step=None)
    assert Decision.from_json(second) == Decision(*fields, id="5f0c1e9ab3d2476c80aa-17", step=12)
    assert json.loads(Decision.from_json(second).to_json()) == json.loads(second)


def test_a_stored_game_of_go_keeps_its_handicap_and_its_sides():
    history, human = load_game(STORED / "game-2.sgf", Go())
    assert (history.game, history.state.compensation, human) == (Go(9, 0.5), 2, 1)
    assert (history.moves[0], len(history.moves)) == ("E5", 2)
