import io

import pytest
from rich.console import Console

from uct.cli.plots import Chart, Series, show_charts


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [(-1100, 1100, "-1,000 -500 0 500 1,000"), (0.08, 0.41, "0.1 0.2 0.3 0.4")],
)
def test_a_rankings_axis_has_round_numbers(low, high, labels):
    console = Console(file=io.StringIO(), width=80)
    rows = [Series("ucb1", [(low + high) / 2], [0], [low], [high])]
    show_charts(console, [Chart("Elo", "Elo", rows, is_ranking=True)])
    assert console.file.getvalue().split()[-len(labels.split()) :] == labels.split()


def test_a_png_is_not_written_under_another_suffix(uct, tmp_path):
    refused = uct("regret", "bernoulli", "ucb1", "--png", "figure.pdf")
    assert (refused.returncode, "name it figure.png" in refused.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
