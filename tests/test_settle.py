"""`settle`, against a search that remembers every state."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import settle
from fastlife._kernels.batch import brent, lockstep, tuning
from tests.reference import GLIDER, fate
from tests.support import boundaries, rules, seeds, soup


@pytest.fixture(params=["sliced", "one at a time"])
def either_path(request, monkeypatch, spy):
    if request.param != "sliced":
        monkeypatch.setattr(tuning, "MAX_GRID_BYTES", 0)
    raced, alone = spy(lockstep, "settle_stack"), spy(brent, "settle_board")
    yield
    assert (bool(raced), bool(alone)) == (request.param == "sliced", request.param != "sliced")


def rows(result):
    return list(zip(*(column.tolist() for column in result), strict=True))


@pytest.mark.filterwarnings("ignore:.*channels last")
@given(st.integers(1, 7), st.integers(1, 7), seeds, rules, boundaries, st.integers(0, 150))
@settings(max_examples=40)
def test_generated_stacks(either_path, height, width, seed, rule, boundary, cap):
    boards = soup((8, height, width), seed)
    expected = [fate(board, cap, rule, boundary) for board in boards]
    assert rows(settle(boards, cap, rule=rule, boundary=boundary)) == expected
    assert_array_equal(boards, soup((8, height, width), seed))


@pytest.mark.parametrize("threads", [1, 2])
def test_bits_are_refilled_with_boards_of_other_rules(eager_threads, threads):
    distinct = soup((60, 7, 9), 5)
    each = ["B3/S23", "B36/S23", "B2/S", "B013/S1"] * 15
    expected = [fate(board, 170, rule, "wrap") for board, rule in zip(distinct, each, strict=True)]
    assert {period for _, _, period, _ in expected} > {-1, 1, 2}
    order = np.random.default_rng(0).integers(60, size=3000)
    result = settle(
        distinct[order], 170, rule=np.array(each)[order], boundary="wrap", threads=threads
    )
    assert rows(result) == [expected[n] for n in order]


def test_the_edge_of_the_cap(either_path):
    for board in soup((12, 8, 8), 1):
        _, lifetime, period, _ = fate(board, 1000, boundary="wrap")
        for cap in range(max(0, lifetime + period - 2), lifetime + period + 2):
            assert rows(settle([board], cap, boundary="wrap")) == [
                fate(board, cap, boundary="wrap")
            ]


def test_a_glider_circles_a_torus(either_path):
    board = np.zeros((1, 17, 70), bool)
    board[0][tuple(np.transpose(list(GLIDER)))] = True
    assert rows(settle(board, boundary="wrap")) == [(True, 0, 4 * 17 * 70, 5)]


def test_results_have_the_shape_of_the_stack():
    assert settle(soup((2, 3, 5, 5))).period.shape == (2, 3)
    assert settle([[1, 1, 1], [0, 0, 0]]).lifetime == 2
    assert settle([[[1]], [[0]]]).lifetime.tolist() == [1, 0]
    assert settle(np.zeros((0, 5, 5))).settled.shape == settle([]).settled.shape == (0,)


@pytest.mark.parametrize(
    ("boards", "options", "message"),
    [
        (np.full((2, 2, 2), 3), {}, r"cell \(0, 0, 0\) is 3"),
        ([[[0]], [[0, 1]]], {}, "one shape"),
        (np.zeros((2, 2, 2)), {"max_generations": -1}, "max_generations"),
        (np.zeros((2, 2, 2)), {"rule": ["B3/S23"]}, "needs 2 rules"),
    ],
)
def test_bad_input(boards, options, message):
    with pytest.raises(ValueError, match=message):
        settle(boards, **options)
