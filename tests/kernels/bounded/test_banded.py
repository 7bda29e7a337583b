"""Small boards, with a band of rows in each lane."""

import gc
import itertools
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board
from fastlife._backends import Backend
from fastlife._backends.bitpacked import BitpackedSmall
from fastlife._kernels.circuits import loops, tables
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import LIFE
from fastlife._model.task import Task
from tests.reference import board_after
from tests.support import (
    LOPSIDED,
    SIDES,
    beside_locked_pages,
    boundaries,
    check_series,
    layout,
    rules,
    seeds,
    soup,
)

heights = st.integers(1, 40) | st.sampled_from([63, 64, 65, 100])
widths = st.integers(1, 20) | st.sampled_from([31, 32, 33, 63, 64, 65, 127, 128, 129, 192])


@given(heights, widths, seeds, rules, boundaries, st.data())
@settings(max_examples=120)
def test_runs_with_edits_single_steps_and_series_between(height, width, seed, rule, boundary, data):
    board = Board(cells := soup((height, width), seed), rule=rule, boundary=boundary)
    steps = data.draw(st.lists(st.sampled_from([1, 1, 2, 4, 5, 12]), min_size=2, max_size=5))
    for n in steps:
        board.step(n)
        cells = board_after(cells, n, rule, boundary)
        assert layout(board) == ("banded" if n >= 4 else "rows")
        assert_array_equal(board, cells)
        assert board.population == cells.sum()
        board[-1] = cells[-1] = soup(width, seed + n)
    assert board.generation == sum(steps)
    check_series(board, 6, 1)


@pytest.mark.parametrize("boundary", list(itertools.product(SIDES, SIDES)), ids=",".join)
def test_the_last_band_is_any_size(boundary):
    for height, width in zip(range(1, 35), itertools.cycle([5, 64, 70])):
        cells = soup((height, width), height)
        found = fastlife.evolve(cells, 3, rule=LOPSIDED, boundary=boundary, kernel="bitpacked")
        assert_array_equal(found, board_after(cells, 3, LOPSIDED, boundary))


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f4", "i8"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 63), (4, 64), (33, 33), (100, 129)], ids=str)
def test_an_array_takes_one_call_and_a_bad_cell_changes_nothing(spy, dtype, shape):
    made, start = spy(Backend, "__init__"), soup(shape)
    for board in beside_locked_pages(shape, dtype):
        board[:] = 3 * start
        fastlife.step(board, 9, alive=3, boundary="wrap", kernel="bitpacked")
        assert_array_equal(board, 3 * board_after(start, 9, boundary="wrap"))
    assert {type(backend).__name__ for backend, _ in made} == {"BitpackedSmall"}

    board[-1, -1] = 1
    before = board.copy()
    with pytest.raises(ValueError, match="is 1"):
        fastlife.step(board, 9, alive=3, boundary="wrap", kernel="bitpacked")
    assert_array_equal(board, before)


@pytest.mark.parametrize("rule", ["B03678/S1458", LOPSIDED])
def test_a_rules_own_gates(eager_circuits, rule):
    expected = board_after(cells := soup((30, 70)), 9, rule, "mirror")
    assert_array_equal(fastlife.evolve(cells, 9, rule=rule, boundary="mirror"), expected)
    board = Board(cells, rule=rule, boundary="mirror")
    board.step(9)
    assert_array_equal(board, expected)
    assert eager_circuits == [loops.BANDS]


def test_a_bare_call_keeps_its_rules_table_alive():
    tables._kept.cache_clear()
    table = weakref.ref(tables.rule_table(LIFE))
    step = BitpackedSmall(Task((30, 70), 9, (LIFE,), DEAD_EDGES)).step
    tables._kept.cache_clear()
    gc.collect()
    assert table() is not None
    step(cells := soup((30, 70)).astype("i1"))
    assert_array_equal(cells, board_after(soup((30, 70)), 9))
