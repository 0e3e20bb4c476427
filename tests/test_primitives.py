import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.reference_uct import SplitMix64

from bandit_core import lane_math
from bandit_core.compiled import bits, kernel
from bandit_core.compiled.lanes import load, spread, store
from bandit_core.compiled.random import below, uniform, uniform_lanes


def call(function, *arguments):
    return kernel(function, *arguments)(*arguments)


def logs_and_exponentials(rows):
    store(rows[0], lane_math.log(load(rows[0])))
    store(rows[1], lane_math.exp(load(rows[1])))


def draws(rng, lanes):
    store(lanes, uniform_lanes(rng))
    return uniform(rng), below(rng, 1000)


def betas(alpha, beta, rng, rows):
    for row in rows:
        store(row, lane_math.draw_beta(spread(alpha), spread(beta), rng))


def describe_bits(words, rank):
    wide = bits.from_words(words)
    return bits.count_bits(wide), bits.lowest_bit(wide), bits.nth_bit(wide, rank)


@given(st.floats(1e-300, 1e300), st.floats(-700, 700), st.integers(1, 2**53))
def test_logarithms_and_exponentials(positive, exponent, count):
    rows = np.array([[positive] * 8, [exponent] * 8])
    call(logs_and_exponentials, rows)
    assert rows[0] == pytest.approx(math.log(positive), rel=1e-10, abs=1e-10)
    assert rows[1] == pytest.approx(math.exp(exponent), rel=1e-9, abs=0)
    assert call(lane_math.log_count, count) == pytest.approx(math.log(count), rel=1e-15, abs=0)


def test_the_random_stream_is_splitmix64():
    assert SplitMix64(0).word() == 0xE220A8397B1DCDAF  # the published first output
    reference, lanes = SplitMix64(7), np.empty(8)
    ninth, tenth = call(draws, np.array([7], np.uint64), lanes)
    assert [*lanes, ninth] == [((reference.word() >> 12) + 0.5) / 2**52 for _ in range(9)]
    assert tenth == (reference.word() >> 32) * 1000 >> 32


@pytest.mark.parametrize(
    ("alpha", "beta"), [(1, 1), (1.5, 2.5), (0.5, 0.5), (0.05, 3), (40, 1), (2, 1e6), (3e8, 1e8)]
)
def test_beta_draws_follow_the_distribution(alpha, beta):
    rows = np.empty((25_000, 8))
    call(betas, float(alpha), float(beta), np.array([1], np.uint64), rows)
    assert stats.kstest(rows.ravel(), stats.beta(alpha, beta).cdf).pvalue > 1e-3


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=3).filter(any), st.data())
def test_wide_sets_compute_what_python_integers_do(words, data):
    rank = data.draw(st.integers(0, bits.from_words(words).bit_count() - 1))
    assert call(describe_bits, tuple(words), rank) == describe_bits(words, rank)
