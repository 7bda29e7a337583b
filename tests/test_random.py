"""`random`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board
from fastlife._kernels.cells import bits


def test_random(monkeypatch):
    monkeypatch.setattr(bits, "BAND_CELLS", 500)
    boards = fastlife.random((2, 3, 10, 70), 0.3, seed=5)
    assert (boards.dtype, boards.shape) == (np.uint8, (2, 3, 10, 70))
    assert_array_equal(boards.reshape(60, 70), Board.random((60, 70), 0.3, seed=5))
    assert_array_equal(fastlife.random((1, 10, 70), 0.3, seed=5), boards[0, :1])
    assert_array_equal(fastlife.random(70, 0.3, seed=5), boards[0, 0, 0])
    assert [fastlife.random(shape, 1).sum() for shape in [(), (0, 3), (3, 0), [2]]] == [1, 0, 0, 2]
    assert (fastlife.random((9, 9)) != fastlife.random((9, 9))).any()
    with pytest.raises(MemoryError, match="needs"):
        fastlife.random((10**6, 10**6, 10**6))
