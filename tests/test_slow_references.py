"""What other tests check on outside data, on generated cases and against slow, obvious code."""

import gzip
import random

import numpy as np
import pytest
from sgfmill import boards, sgf
from support import reference_four
from support.reference_go import SlowGo
from support.reference_uct import Wyrand

from bandit_core.experiments import evaluate, read_log
from games import ConnectFour
from uct import Search
from uct.go.ownership import count
from uct.go.sgf import read_sgf


def test_connect_four_endings_are_proven_rightly():
    game, rng, values = ConnectFour(), random.Random(0), set()
    search = Search.best(game, seed=0)
    for length in [26, 27, 28, 29, 30, 31] * 4:
        moves, board = reference_four.careful_game(rng, length)
        result = search.run(game.position(moves), 1_000_000)
        assert (result.proven, result.value) == (True, reference_four.value(board)), moves
        following = reference_four.after(board, int(result.move) - 1)
        assert result.value == 1 - reference_four.value(following), moves
        values.add(result.value)
    assert values == {0, 0.5, 1}


def finished_game(size, seed):
    """The record of a game that was played until only eyes were left, and its last board."""
    slow, record, board = SlowGo(size), sgf.Sgf_game(size), boards.Board(size)
    slow.play_out(0, Wyrand(seed))
    for number, (before, after) in enumerate(zip(slow.boards, slow.boards[1:], strict=False)):
        colour, point = "bw"[number % 2], next(iter(after.keys() - before.keys()), None)
        record.extend_main_sequence().set_move(colour, point)
        if point:
            board.play(*point, colour)
    record.get_root().set("KM", 6.5)
    return record, board


@pytest.mark.parametrize("seed", range(4))
def test_a_finished_game_of_go_is_scored_and_counted_as_sgfmill_scores_it(tmp_path, seed):
    written, board = finished_game(9, seed)
    (tmp_path / "game.sgf").write_bytes(written.serialise())
    record = read_sgf(tmp_path / "game.sgf")
    assert record.game.is_over(record.final)
    assert record.game.score(record.final) == board.area_score() - 6.5
    assert count(record.game, record.final).margin == board.area_score() - 6.5


def test_a_log_with_uneven_probabilities_gives_the_published_formulas_values(tmp_path):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.full(4, 5), 2000)
    arms = np.array([rng.choice(4, p=row) for row in chances])
    logged, clicks = chances[range(2000), arms], (rng.random(2000) < 0.1 * (1 + arms)).astype(int)
    with gzip.open(tmp_path / "log.csv.gz", "wt") as file:
        file.write("item,click,pscore\n")
        file.writelines(map("{},{},{}\n".format, arms, clicks, logged))
    log = read_log(tmp_path / "log.csv.gz", arm="item", reward="click")
    found = evaluate(log, {0: 0.25, 3: 0.75})
    weights = np.array([0.25, 0, 0, 0.75])[arms] / logged
    assert found.inverse_propensity.mean == pytest.approx(weights @ clicks / 2000)
    assert found.self_normalised.mean == pytest.approx(weights @ clicks / weights.sum())
    assert found.effective_rows == pytest.approx(weights.sum() ** 2 / (weights @ weights))
