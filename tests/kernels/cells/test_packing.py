"""Reading a user's array, checking its cells on the way, and writing it back."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import evolve, step
from fastlife._kernels.bounded import one_pass
from fastlife._kernels.cells import packing
from tests.reference import board_after
from tests.support import KERNELS, boundaries, seeds, sides, soup

dtypes = st.sampled_from(["u1", "i2", "f4", "i8"])
live_values = st.sampled_from([1, 1, 2, 3, 128, 255])
LIKE_MARKS = {1, 2, 253, 255}  # what the two-pass kernels' marks look like in a byte


@pytest.mark.parametrize("kernel", [kernel for kernel in KERNELS if kernel != "auto"])
@given(sides, sides, seeds, dtypes, live_values, boundaries, st.data())
@settings(max_examples=60)
def test_a_bad_cell_anywhere_undoes_everything(
    eager_threads, monkeypatch, kernel, height, width, seed, dtype, alive, boundary, data
):
    # Treat small boards like large ones: a few rows at a time, and some with prefetching.
    monkeypatch.setattr(one_pass, "ONE_PASS_BYTES", 200)
    monkeypatch.setattr(packing, "CACHED_BYTES", 9000)
    board = (soup((height, width), seed) * alive).astype(dtype)
    options = {"boundary": boundary, "alive": alive, "kernel": kernel}

    expected = board_after(board, 1, boundary=boundary) * alive
    assert_array_equal(evolve(board, **options), expected)
    step(board, **options)
    assert_array_equal(board, expected)

    y, x = seed % height, (seed // 999) % width
    board[y, x] = data.draw(st.sampled_from(sorted(LIKE_MARKS - {alive})))
    generations = data.draw(st.sampled_from([0, 1, 1, 3]))
    before = board.tobytes()
    with pytest.raises(ValueError, match=rf"cell \({y}, {x}\) is"):
        step(board, generations, **options)
    assert board.tobytes() == before


@pytest.mark.parametrize("generations", [1, 2])
@pytest.mark.parametrize(("width", "offset"), [(1024, 0), (1040, 16), (1024, 3), (1031, 0)])
def test_wide_rows_are_packed_and_unpacked_at_any_alignment(no_bands, width, offset, generations):
    start = soup((9, width))
    expected = board_after(start, generations)
    board = np.zeros(offset + start.size, np.uint8)[offset:].reshape(start.shape)
    board[:] = start

    assert_array_equal(evolve(board, generations, kernel="bitpacked"), expected)
    step(board, generations, kernel="bitpacked")
    assert_array_equal(board, expected)
