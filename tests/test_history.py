"""`history`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from tests.support import frames_of, soup


@pytest.mark.parametrize("shape", [(1, 1), (25, 70), (300, 300)])
@pytest.mark.parametrize("dtype", [bool, "u1", "i8", "f4", ">i2", np.longdouble])
def test_history_keeps_the_dtype(shape, dtype):
    cells = np.asfortranarray(soup(shape).astype(dtype))
    for every in (1, 3):
        frames = fastlife.history(cells, 7, every=every)
        assert frames.dtype == cells.dtype
        assert_array_equal(frames, frames_of(cells, 7, every))


def test_history_into_other_arrays(here):
    cells = soup((2, 10, 70))
    expected = np.stack([frames_of(board, 5, 2) for board in cells], axis=1)
    mapped = np.lib.format.open_memmap("frames.npy", "w+", np.uint8, expected.shape)
    for out in (mapped, np.ones(expected.shape, float, "F")):
        assert fastlife.history(cells, 5, every=2, out=out) is out
        assert_array_equal(out, expected)
    assert_array_equal(fastlife.history(mapped[0], 5, every=2, out=mapped), expected)
    assert_array_equal(np.load("frames.npy"), expected)
