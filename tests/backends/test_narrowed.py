"""Small boards of wide integers, which are narrowed to bytes to be stepped."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import step
from tests.reference import board_after
from tests.support import beside_locked_pages, boundaries, life_like_rules, seeds, sides, soup

DTYPES = ["i2", "u2", "i4", "u4", "i8", "u8"]
widths = sides | st.sampled_from([31, 32, 33, 50])


@given(life_like_rules, st.integers(1, 9), widths, boundaries, st.sampled_from(DTYPES), seeds)
@settings(max_examples=100)
def test_generated_boards(junk, rule, height, width, boundary, dtype, seed):
    cells = soup((height, width), seed)
    for board in beside_locked_pages(cells.shape, dtype):
        board[:] = cells
        step(board, 2, rule=rule, boundary=boundary, kernel="serial")
        assert_array_equal(board, board_after(cells, 2, rule, boundary))


def test_a_flipped_window_leaves_its_border_alone():
    cells = soup((9, 40)).astype(np.int64)
    whole = np.pad(cells, 1, constant_values=7)
    step(whole[-2:0:-1, 1:-1])
    assert_array_equal(whole, np.pad(board_after(cells), 1, constant_values=7))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("rule", ["Life", "Brian's Brain"])
def test_no_bit_of_a_bad_cell_is_lost(rule, dtype):
    bits = 8 * np.dtype(dtype).itemsize
    values = [3, *(1 << n | low for n in range(2, bits) for low in (0, 1)), (1 << bits) - 1]
    for n, value in enumerate(values):
        board = soup((3, 43)).astype(dtype)
        board.view(f"u{board.itemsize}").flat[-1 - n] = value
        before = board.copy()
        with pytest.raises(ValueError, match="but cells"):
            step(board, rule=rule)
        assert_array_equal(board, before)
