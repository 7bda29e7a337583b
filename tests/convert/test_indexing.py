"""Reading and assigning a board's cells by index and slice."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board
from tests.support import sides, soup

pytestmark = pytest.mark.usefixtures("eager_slicing")


def indices(side):
    return st.integers(-side, side - 1) | st.slices(side)


@given(sides, sides, st.data())
def test_indexing_is_numpys(height, width, data):
    cells = soup((height, width))
    board = Board(cells)
    key = data.draw(st.tuples(indices(height), indices(width)) | indices(height))
    assert np.shape(board[key]) == cells[key].shape
    assert_array_equal(board[key], cells[key])
    board[key] = cells[key] = data.draw(st.sampled_from([0, 1, soup(cells[key].shape, 1)]))
    assert_array_equal(board, cells)
    assert board.population == cells.sum()


def test_cells_read_one_at_a_time():
    cells = soup((3, 131), 5)
    board = Board(cells)
    seen = [[board[row, column] for column in range(131)] for row in range(3)]
    assert seen == cells.tolist()
    assert {type(cell) for row in seen for cell in row} == {int}
    for outside in [(3, 0), (0, 131)]:
        with pytest.raises(IndexError, match="is outside a board"):
            board[outside]


@pytest.mark.parametrize(
    ("key", "value", "error", "message"),
    [
        ((4, 0), 1, IndexError, "row 4 is outside"),
        ((0, -6), 1, IndexError, "column -6 is outside"),
        ((0, 0, 0), 1, IndexError, "2 axes"),
        ((0.5, 0), 1, TypeError, "row index"),
        ((0, 0), 2, ValueError, "0 or 1"),
        (np.s_[:2, :2], [[1, 1], [1, 3]], ValueError, r"cell \(1, 1\) is 3"),
        (np.s_[:2, :2], np.ones((3, 3)), ValueError, "cannot assign"),
    ],
)
def test_bad_assignments_change_nothing(key, value, error, message):
    board = Board.empty((4, 5))
    with pytest.raises(error, match=message):
        board[key] = value
    assert board.population == 0
