import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_core import lane_math
from bandit_core.compiled import bits, kernel
from bandit_core.compiled.lanes import load, spread, store
from bandit_core.compiled.random import below, uniform, uniform_lanes


def call(function, *arguments):
    return kernel(function, *arguments)(*arguments)


def logs_and_exponentials(rows):
    store(rows[0], lane_math.log(load(rows[0])))
    store(rows[1], lane_math.exp(load(rows[1])))


def draws(rng, rows):
    for row in rows:
        store(row, uniform_lanes(rng))
        row[8], row[9] = uniform(rng), below(rng, 10**6) / 10**6


def betas(alpha, beta, rng, rows):
    for row in rows:
        store(row, lane_math.draw_beta(spread(alpha), spread(beta), rng))


def students(freedom, rng, rows):
    for row in rows:
        store(row, lane_math.draw_student(spread(freedom), rng))


def describe_bits(words, rank):
    wide = bits.from_words(words)
    return bits.count_bits(wide), bits.lowest_bit(wide), bits.nth_bit(wide, rank)


def combine_sets(words, others, point, distance, rows, labels):
    wide, other = bits.from_words(words), bits.from_words(others)
    stone, everything = bits.single_bit(point, wide), bits.load_nth(rows, 1, wide)
    bits.store_bits(rows[0], wide << distance & everything)
    bits.store_bits(rows[1], wide >> distance)
    bits.store_bits(rows[2], wide & ~other ^ stone)
    bits.store_bits(rows[3], bits.unless_several(wide, everything))
    bits.store_bits(rows[4], bits.unless_several(wide | stone, other))
    bits.label_bits(labels, wide, 7)
    return wide == other, wide != other, bool(wide), bits.word_from(wide, point - 64)


@given(st.floats(1e-300, 1e300), st.floats(-700, 700), st.integers(1, 2**53))
def test_logarithms_and_exponentials(positive, exponent, count):
    rows = np.array([[positive] * 8, [exponent] * 8])
    call(logs_and_exponentials, rows)
    assert rows[0] == pytest.approx(math.log(positive), rel=1e-10, abs=1e-10)
    assert rows[1] == pytest.approx(math.exp(exponent), rel=1e-9, abs=0)
    assert call(lane_math.log_count, count) == pytest.approx(math.log(count), rel=1e-15, abs=0)


def test_random_draws_are_uniform_and_unrelated():
    rows = np.empty((20_000, 10))
    call(draws, np.array([7], np.uint64), rows)
    assert min(stats.kstest(column, "uniform").pvalue for column in rows.T) > 1e-3
    assert np.abs(np.corrcoef(np.hstack([rows[1:], rows[:-1]]).T) - np.eye(20)).max() < 0.03


@pytest.mark.parametrize(
    ("alpha", "beta"), [(1, 1), (1.5, 2.5), (0.5, 0.5), (0.05, 3), (40, 1), (2, 1e6), (3e8, 1e8)]
)
def test_beta_draws_follow_the_distribution(alpha, beta):
    rows = np.empty((25_000, 8))
    call(betas, float(alpha), float(beta), np.array([1], np.uint64), rows)
    assert stats.kstest(rows.ravel(), stats.beta(alpha, beta).cdf).pvalue > 1e-3


@pytest.mark.parametrize("freedom", [2, 7.5, 1e9])
def test_student_draws_follow_the_distribution(freedom):
    rows = np.empty((25_000, 8))
    call(students, float(freedom), np.array([1], np.uint64), rows)
    assert stats.kstest(rows.ravel(), stats.t(freedom).cdf).pvalue > 1e-3


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=3).filter(any), st.data())
def test_wide_sets_compute_what_python_integers_do(words, data):
    rank = data.draw(st.integers(0, bits.from_words(words).bit_count() - 1))
    assert call(describe_bits, tuple(words), rank) == describe_bits(words, rank)


@given(st.integers(1, 3), st.integers(0, 63), st.data())
def test_wide_sets_shift_and_combine_as_python_integers_do(size, distance, data):
    word = st.sampled_from([0, 0, 1, -(2**63)]) | st.integers(-(2**63), 2**63 - 1)
    words, others = data.draw(st.tuples(*[st.tuples(*[word] * size)] * 2))
    arguments = words, others, data.draw(st.integers(0, 64 * size - 1)), distance
    ours, pythons = ((np.full((5, size), -1), np.zeros(64 * size, np.uint8)) for _ in range(2))
    assert call(combine_sets, *arguments, *ours) == combine_sets(*arguments, *pythons)
    assert [part.tolist() for part in ours] == [part.tolist() for part in pythons]
