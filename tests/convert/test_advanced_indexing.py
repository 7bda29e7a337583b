"""Picking a board's cells with masks and lists of indices."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastlife import Board
from tests.support import soup

MASK = soup((5, 70), 1) == 1


@pytest.mark.parametrize(
    "key",
    [
        ...,
        (..., 3),
        (2, ...),
        MASK,
        MASK[:, 0],
        [4, 0, 4],
        ([1, 1, -1], [69, 69, 0]),
        MASK.nonzero(),
        (slice(1, 4), [0, 65]),
        np.ix_([0, 2], [1, 66]),
        (None, 1),
        (2, MASK[0]),
        [],
        (),
    ],
    ids=lambda key: str(key)[:20],
)
def test_advanced_indexing_is_numpys(key):
    board = Board(cells := soup((5, 70)))
    assert_array_equal(board[key], cells[key], strict=True)
    for value in (soup(cells[key].shape, 2), 1, 0):
        board[key] = cells[key] = value
        assert_array_equal(board, cells)
    with pytest.raises(ValueError, match="0 or 1"):
        board[key] = 2
    with pytest.raises(IndexError):
        board[[0, 5]] = 1
    assert_array_equal(board, cells)
