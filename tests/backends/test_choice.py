"""Which back end gets which array."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife._backends import Backend, common
from tests.reference import board_after
from tests.support import soup


@pytest.fixture
def used(spy):
    """Steps a board, checks it, and gives the names of the back ends that were set up."""
    made = spy(Backend, "__init__")

    def step(board, generations=1, rule="B3/S23"):
        expected = board_after(board, generations, rule)
        fastlife.step(board, generations, rule=rule)
        assert_array_equal(board, expected)
        return [type(backend).__name__ for backend, _ in made]

    return step


def test_a_strided_view_is_stepped_where_it_lies(used):
    assert used(soup((30, 30, 3))[..., 1]) == ["ClassicSerial"]


def test_a_strided_view_is_copied_for_a_long_run(used):
    assert used(soup((30, 30, 3))[..., 1], 50) == ["OnACopy", "SimdSerial"]


def test_a_strided_view_is_copied_for_another_rule(used):
    assert used(soup((30, 30, 3))[..., 1], rule="B36/S23") == ["OnACopy", "SimdSerial"]


def test_fortran_order_is_a_transpose(used):
    assert used(np.asfortranarray(soup((30, 40)))) == ["Transposed", "SimdSerial"]


def test_the_classic_takes_over_from_kernels_that_cannot_be_cached(used, monkeypatch):
    monkeypatch.setattr(common, "COMPILING_COST", 2e9)
    assert used(soup((30, 40))) == ["ClassicSerial"]
