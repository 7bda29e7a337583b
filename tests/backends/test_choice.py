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

    def step(board, generations=1, rule="B3/S23", kernel="auto"):
        expected = board_after(board, generations, rule)
        fastlife.step(board, generations, rule=rule, kernel=kernel)
        assert_array_equal(board, expected)
        return [type(backend).__name__ for backend, _ in made]

    return step


@pytest.mark.parametrize("rows", [slice(1, -1), slice(None, None, -1), slice(None, None, 3)])
def test_rows_may_be_any_distance_apart(used, rows):
    assert used(soup((30, 40))[rows, 1:-1]) == ["SimdSerial"]


@pytest.mark.parametrize(("side", "name"), [(33, "Narrowed"), (400, "Bitpacked")])
def test_wide_integers_are_narrowed_only_on_a_small_board(used, side, name):
    assert used(soup((side, side)).astype(np.int64)) == [name]


def test_a_long_run_of_one_wide_cell_is_not_left_to_a_single_call(spy):
    made = spy(Backend, "__init__")
    fastlife.step(np.zeros((1, 1), np.int64), 10**6, kernel="serial")
    assert [type(backend).__name__ for backend, _ in made] == ["OnACopy", "SimdSerial"]


def test_one_channel_is_packed_from_where_it_lies(used):
    assert used(soup((400, 400, 3))[..., 1]) == ["Bitpacked"]


def test_two_passes_over_one_channel_are_the_classic(used):
    assert used(soup((30, 30, 3))[..., 1], kernel="serial") == ["ClassicSerial"]


def test_one_channel_is_copied_for_two_passes_under_another_rule(used):
    found = used(soup((30, 30, 3))[..., 1], rule="B36/S23", kernel="serial")
    assert found == ["OnACopy", "SimdSerial"]


def test_fortran_order_is_a_transpose(used):
    assert used(np.asfortranarray(soup((30, 40)))[1:-1]) == ["Transposed", "SimdSerial"]


def test_the_classic_takes_over_from_kernels_that_cannot_be_cached(used, monkeypatch):
    monkeypatch.setattr(common, "COMPILING_COST", 2e9)
    assert used(soup((30, 40))) == ["ClassicSerial"]
