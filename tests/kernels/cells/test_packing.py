"""Packing cells from arrays and lists, and writing them back."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import evolve, step
from fastlife._kernels.bounded import one_pass
from fastlife._kernels.cells import packing, pylists
from tests.reference import board_after
from tests.support import KERNELS, boundaries, needs_structs, seeds, sides, soup


@pytest.mark.parametrize("kernel", KERNELS[1:])
@given(sides, sides, seeds, st.sampled_from(["u1", "i2", "f4", "i8"]), boundaries, st.data())
@settings(max_examples=60)
def test_a_bad_cell_anywhere_undoes_everything(
    eager_threads, monkeypatch, kernel, height, width, seed, dtype, boundary, data
):
    monkeypatch.setattr(one_pass, "ONE_PASS_BYTES", 200)
    monkeypatch.setattr(packing, "CACHED_BYTES", 9000)
    alive = data.draw(st.sampled_from([1, 1, 2, 3, 128, 255]))
    board = (soup((height, width), seed) * alive).astype(dtype)
    options = {"boundary": boundary, "alive": alive, "kernel": kernel}
    expected = board_after(board, 1, boundary=boundary) * alive
    assert_array_equal(evolve(board, **options), expected)
    step(board, **options)
    assert_array_equal(board, expected)

    place = seed % height, seed // 999 % width
    board[place] = data.draw(st.sampled_from(sorted({1, 2, 253, 255} - {alive})))
    before = board.tobytes()
    with pytest.raises(ValueError, match=rf"cell \({place[0]}, {place[1]}\) is"):
        step(board, data.draw(st.sampled_from([0, 1, 1, 3])), **options)
    assert board.tobytes() == before


@needs_structs
def test_writing_lists_counts_references_exactly():
    """0, 1, False and True are immortal from Python 3.12, so other objects stand in for them."""
    dead, live = object(), object()
    board = [[dead] * 30 for _ in range(30)]
    before = sys.getrefcount(dead), sys.getrefcount(live)
    for seed in range(5):
        pylists.write_lists(id(board), id(dead), id(live), cells := soup((30, 30), seed).view("i1"))
    after = sys.getrefcount(dead), sys.getrefcount(live)
    assert np.subtract(after, before).tolist() == [-cells.sum(), cells.sum()]


@pytest.mark.parametrize("n", [1, 2])
def test_large_results_are_streamed_at_any_alignment(monkeypatch, n):
    monkeypatch.setattr(packing, "STREAMING_BYTES", 0)
    for width, offset, streamed in [
        (1024, 0, True),
        (1040, 16, True),
        (1024, 3, False),
        (1031, 0, False),
    ]:
        board = np.zeros(9 * width + offset, np.uint8)[offset:].reshape(9, width)
        board[:] = soup((9, width))
        assert (packing.manner_for(board) == packing.STREAMED) == streamed
        assert_array_equal(evolve(board, n, kernel="bitpacked"), board_after(board, n))
        step(board, n, kernel="bitpacked")
        assert_array_equal(board, board_after(soup((9, width)), n))
