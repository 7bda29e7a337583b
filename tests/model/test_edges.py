"""Edges as text: their spellings and what they mean."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board
from tests.reference import next_board
from tests.support import soup


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (2, 2), (12, 17)])
def test_the_reference_agrees_with_scipy_and_opencv_at_their_defaults(shape):
    ndimage = pytest.importorskip("scipy.ndimage")
    cv2 = pytest.importorskip("cv2")
    cells = soup(shape, 3, 0.5)
    for boundary, totals in [
        ("reflect", ndimage.convolve(cells, np.ones((3, 3), np.uint8))),
        ("mirror", cv2.boxFilter(cells, -1, (3, 3), normalize=False)),
    ]:
        expected = (totals == 3) | ((totals == 4) & (cells == 1))
        assert_array_equal(next_board(cells, boundary=boundary), expected)


@pytest.mark.parametrize(
    ("given_as", "spelled"),
    [
        (("wrap", "dead"), "wrap,dead"),
        (["reflect", "reflect"], "reflect"),
        (":T8,6", "wrap"),
        (":t8+8,6", "wrap"),
        (":P8,6", "dead"),
        (":K8*,6", "klein"),
        (":K8,6", ":K8,6*"),
        (":K8*-3,6", ":K8*+1,6"),
        (":T8,6-7", ":T8,6-1"),
    ],
)
def test_each_boundary_has_one_spelling(given_as, spelled):
    assert Board.empty((6, 8), boundary=given_as).boundary == spelled


@pytest.mark.parametrize(
    ("boundary", "message"),
    [
        ("warp", "must be one of"),
        (("wrap",), "must be one of"),
        (("wrap", "klein"), "must be one of"),
        (("wrap", None), "must be one of"),
        (":T6,8", "for a board of shape (8, 6), not (6, 8)"),
        (":C9,9", "for a board of shape (9, 9), not (6, 8)"),
        (":T0,6", "unbounded axis"),
        (":T0,0", "infinite plane"),
    ],
)
def test_a_bad_boundary_is_refused_everywhere(boundary, message):
    cells = soup((6, 8))
    for call in (
        lambda: fastlife.step(cells, boundary=boundary),
        lambda: fastlife.step(cells.tolist(), boundary=boundary),
        lambda: fastlife.step(cells[None], boundary=boundary),
        lambda: fastlife.settle(cells, boundary=boundary),
        lambda: fastlife.history(cells, 1, boundary=boundary),
        lambda: Board(cells, boundary=boundary),
    ):
        with pytest.raises(ValueError, match=re.escape(message)):
            call()
    assert_array_equal(cells, soup((6, 8)))
