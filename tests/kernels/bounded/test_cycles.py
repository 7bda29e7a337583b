"""Skipping the laps of a board that repeats."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board
from fastlife._kernels.bounded import cycles, tuning
from tests.reference import GLIDER, board_after, fate, moved
from tests.support import board_of, boundaries, live_cells, rules, seeds, soup


def far_future(cells, generations, rule="B3/S23", boundary="dead"):
    settled, lifetime, period, _ = fate(cells, 10_000, rule, boundary)
    assert settled
    return board_after(cells, lifetime + (generations - lifetime) % period, rule, boundary)


@given(seeds, rules, boundaries, st.sampled_from([10**12, 10**12 + 1, 7**40]))
@settings(max_examples=40)
def test_tiny_boards_skip_their_laps(seed, rule, boundary, generations):
    stack = soup((300, 3, 4), seed)
    expected = far_future(stack[-1], generations, rule, boundary)
    for cells in (stack, stack[-1]):
        after = fastlife.evolve(cells, generations, rule=rule, boundary=boundary)
        assert_array_equal(after.reshape(-1, 3, 4)[-1], expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_torus_skips_whole_periods_until_it_is_edited(seed):
    board = Board(cells := soup((32, 32), seed), boundary="wrap")
    for n in (10**12, 10**9 + 7, 10**12 + 1):
        board.step(n)
        assert_array_equal(board, cells := far_future(cells, n, boundary="wrap"))
        if n < 10**12:
            board[:5, :5] = cells[:5, :5] = soup((5, 5), seed)
    assert board.generation == 2 * 10**12 + 10**9 + 8


@pytest.mark.parametrize("shape", [(61, 67), (400, 400), (1024, 2048)])
def test_a_glider_on_a_torus_has_a_long_period(monkeypatch, shape):
    monkeypatch.setattr(tuning, "MAX_HASHES", 16)
    board, far = board_of(GLIDER, shape, boundary="wrap"), 10**20 + 3
    board.step(4 * far)
    assert live_cells(board) == {(r % shape[0], c % shape[1]) for r, c in moved(GLIDER, far, far)}


@pytest.mark.parametrize("boundary", ["dead", "klein"])
@pytest.mark.parametrize("side", [9, 500])
def test_more_generations_than_a_float_can_hold(side, boundary):
    board = board_of({(5, 4), (5, 5), (5, 6)}, (side, side), boundary=boundary)
    for generations in (10**400, 1, 1, 10**400 + 1):
        board.step(generations)
    assert board.generation == 2 * 10**400 + 3
    assert live_cells(board) == {(4, 5), (5, 5), (6, 5)}


def test_a_board_that_is_all_asleep_needs_no_checks(spy):
    board, checks = (
        board_of({(5, 4), (5, 5), (5, 6)}, (4096, 4096)),
        spy(cycles.CycleFinder, "_check"),
    )
    board.step(10**30 + 1)
    assert live_cells(board) == {(4, 5), (5, 5), (6, 5)}
    assert len(checks) <= 1
