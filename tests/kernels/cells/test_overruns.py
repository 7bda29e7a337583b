"""Kernels read and write whole vectors, but touch no memory beyond a board."""

import pytest
from numpy.testing import assert_array_equal

from fastlife import step
from tests.reference import board_after
from tests.support import beside_locked_pages, soup

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kernel", ["serial", "parallel", "bitpacked"])
@pytest.mark.parametrize("dtype", ["u1", "i8"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 63), (4, 64), (5, 129)], ids=str)
def test_nothing_beyond_a_board_is_touched(no_bands, kernel, dtype, shape):
    start = soup(shape)
    for board in beside_locked_pages(shape, dtype):
        board[:] = start
        step(board, kernel=kernel, boundary="wrap")
        assert_array_equal(board, board_after(start, boundary="wrap"))
