"""Views are stepped where they lie, and nothing around or between their cells is written."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels.cells import packing
from tests.reference import board_after
from tests.support import beside_locked_pages, boundaries, every_kernel, seeds, sides, soup

OUTSIDE = 7  # a bad cell, which no kernel may take for part of the board

widths = sides | st.sampled_from([32, 33, 383, 384, 385, 520, 800])
spacings = st.sampled_from([1, 1, 1, -1, 2, 3, 3, 4, 5])
dtypes = st.sampled_from(["u1", "u1", "i2", "f4", "i8"])


def view_in_margin(cells, dtype, down, across):
    """A larger array, and a view of it that has these cells and these steps."""
    height, width = cells.shape
    whole = np.full((height * abs(down) + 2, width * abs(across) + 2), OUTSIDE, dtype)
    view = whole[1:-1, 1:-1][::down, ::across]
    view[:] = cells
    return whole, view


@every_kernel
@given(sides, widths, spacings, spacings, dtypes, boundaries, st.sampled_from([1, 1, 3]), seeds)
@settings(max_examples=60)
def test_any_view(
    eager_threads, monkeypatch, kernel, height, width, down, across, dtype, boundary, n, seed
):
    monkeypatch.setattr(packing, "CACHED_BYTES", 9000)  # so that some are prefetched
    cells = soup((height, width), seed)
    later = board_after(cells, n, boundary=boundary)
    whole, view = view_in_margin(cells, dtype, down, across)
    expected, _ = view_in_margin(later, dtype, down, across)

    assert_array_equal(fastlife.Board(view), cells)
    assert_array_equal(fastlife.evolve(view, n, boundary=boundary, kernel=kernel), later)
    fastlife.step(view, n, boundary=boundary, kernel=kernel)
    assert_array_equal(whole, expected)

    y, x = seed % height, (seed // 999) % width
    view[y, x] = 2
    before = whole.copy()
    with pytest.raises(ValueError, match=rf"cell \({y}, {x}\) is 2"):
        fastlife.step(view, n, boundary=boundary, kernel=kernel)
    assert_array_equal(whole, before)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [64, 65, 384])
def test_the_last_channel_is_read_no_further_than_its_last_cell(channels, width):
    cells = soup((3, width))
    for image in beside_locked_pages((3, width, channels), "u1"):
        image[..., -1] = cells
        fastlife.step(image[..., -1])
        assert_array_equal(image[..., -1], board_after(cells))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [63, 64, 200, 1100])
def test_the_other_channels_are_left_alone(channels, width):
    for channel in range(channels):
        image = np.full((5, width, channels), OUTSIDE, "u1")
        image[..., channel] = soup((5, width))
        expected = image.copy()
        expected[..., channel] = board_after(image[..., channel])
        fastlife.step(image[..., channel])
        assert_array_equal(image, expected)


def test_results_can_be_written_to_a_view():
    cells = soup((9, 70))
    whole, out = view_in_margin(0 * cells, "u1", -1, 3)
    fastlife.settle(cells, 2, out=out)
    expected, _ = view_in_margin(board_after(cells, 2), "u1", -1, 3)
    assert_array_equal(whole, expected)
