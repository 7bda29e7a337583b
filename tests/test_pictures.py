"""Pictures, and the densities behind them."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from fastlife import Board, Universe
from fastlife._files import pictures

from .reference import GLIDER, moved
from .support import soup


def darkness(file):
    return np.asarray(Image.open(file).convert("L")) < 128


def test_each_cell_of_a_small_board_is_a_square(here):
    Board(soup((6, 9))).save("b.png")
    assert_array_equal(darkness("b.png")[8::16, 8::16], soup((6, 9)))


@pytest.mark.parametrize("side", [700, 300, 40, 20, 5, 2])
@pytest.mark.parametrize(
    "kind", [Board, lambda cells: Universe.from_array(cells, origin=(-99, 70))]
)
def test_shading_is_the_mean_of_each_square(kind, side):
    cells = soup((300, 520))
    pattern = kind(cells)._pattern
    top, left = (0, 0) if kind is Board else (-99, 70)
    view = pictures.view_of(pattern, pictures.framing(pattern), side, side)
    canvas = np.zeros((view.height << view.level, view.width << view.level))
    canvas[top - view.top :, left - view.left :][:300, :520] = cells
    means = canvas.reshape(view.height, 2**view.level, view.width, -1).mean(axis=(1, 3))
    assert max(means.shape) <= side
    assert_allclose(pictures.density(pattern, view), means)


def test_far_gliders_both_show():
    shown = darkness(io.BytesIO(Universe(GLIDER | moved(GLIDER, 2**80, 2**80))._repr_png_()))
    rows, _ = np.nonzero(shown)
    assert rows.min() < 0.1 * len(shown) < 0.9 * len(shown) < rows.max()


def test_repr():
    assert repr(Board([[1, 0]])) == (
        "<Board shape=(1, 2) rule=B3/S23 boundary=dead generation=0 population=1>"
    )
    assert repr(Universe(GLIDER)) == (
        "<Universe bounds=(0, 0, 3, 3) rule=B3/S23 generation=0 population=5>"
    )
    for nothing in (Universe(), Board.empty((0, 0))):
        assert not darkness(io.BytesIO(nothing._repr_png_())).any()
