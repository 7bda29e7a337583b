"""The cache of recent calls, which lets `step` and `evolve` skip checking and choosing."""

import sys
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastlife import evolve, step
from fastlife._facade import _STEPS
from fastlife._kernels.cells.call_cache import CallCache
from tests.reference import board_after
from tests.support import CELLS, needs_structs, soup

pytestmark = [pytest.mark.filterwarnings("error"), needs_structs]

ARGUMENTS = (1, step.__kwdefaults__["rule"], "dead", 1, "auto", None)  # the defaults


@pytest.fixture
def board():
    """A board that has been stepped often enough for the call to be remembered."""
    board = CELLS.copy()
    for _ in range(3):
        step(board)
    return board


def cache_with(answer, board, arguments):
    cache = CallCache()
    for _ in range(2):  # the first call is never kept
        cache.add(answer, board, *arguments)
    return cache


def test_a_repeated_call_is_remembered(board):
    assert _STEPS.find(board, *ARGUMENTS)


def test_boards_of_one_shape_dtype_and_layout_share_an_answer():
    cache = cache_with("answer", np.zeros((3, 4), "u1"), ARGUMENTS)
    assert cache.find(np.ones((3, 4), "u1"), *ARGUMENTS) == "answer"


@pytest.mark.parametrize(
    "other",
    [
        np.zeros((4, 4), "u1"),
        np.zeros((3, 5), "u1"),
        np.zeros((3, 4), "i1"),
        np.zeros((3, 4), "u1", order="F"),
        np.zeros((3, 5), "u1")[:, :4],
        np.zeros((3, 4, 1), "u1"),
        [[0] * 4] * 3,
    ],
    ids=["height", "width", "dtype", "layout", "window", "axes", "type"],
)
def test_any_other_kind_of_board_is_not_found(other):
    cache = cache_with("answer", np.zeros((3, 4), "u1"), ARGUMENTS)
    assert cache.find(other, *ARGUMENTS) is None


def test_views_that_differ_only_in_their_strides_are_told_apart():
    whole = np.zeros((6, 12), "u1")
    cache = cache_with("answer", whole[:3, :4], ARGUMENTS)
    assert cache.find(whole[1:4, 2:6], *ARGUMENTS) == "answer"
    assert cache.find(whole[::2, :4], *ARGUMENTS) is None
    assert cache.find(whole[:3, ::3], *ARGUMENTS) is None


@pytest.mark.parametrize("position", range(len(ARGUMENTS)))
def test_every_argument_is_part_of_the_key(position):
    cache = cache_with("answer", CELLS, ARGUMENTS)
    changed = list(ARGUMENTS)
    changed[position] = "other"
    assert cache.find(CELLS, *changed) is None


def test_a_call_with_an_argument_that_can_change_is_not_kept():
    arguments = (1, "B3/S23", ["wrap", "dead"], 1, "auto", None)
    assert cache_with("answer", CELLS, arguments).find(CELLS, *arguments) is None


@pytest.mark.parametrize("generations", [True, 1.0])
def test_an_equal_argument_of_another_type_is_still_refused(board, generations):
    with pytest.raises(TypeError, match="generations"):
        step(board, generations)


def test_a_remembered_board_is_still_checked_for_bad_cells(board):
    board[2, 2] = 9
    with pytest.raises(ValueError, match="is 9"):
        step(board)


def test_a_remembered_board_is_refused_once_it_is_read_only(board):
    board.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        step(board)


def test_more_kinds_of_call_than_the_cache_holds_all_come_out_right():
    for n in range(40):
        shape = (1 + n % 3, 64 + n % 5)
        dtype = "f8" if n % 2 else "u1"
        order = "F" if n % 7 > 3 else "C"
        start = soup(shape, n).astype(dtype, order)
        cells = evolve(start)
        step(cells)
        assert_array_equal(cells, board_after(start, 2))


def test_the_cache_keeps_no_board_alive():
    board = CELLS.copy()
    for _ in range(3):
        step(board)
    reference = weakref.ref(board)
    del board
    assert reference() is None


def test_an_argument_is_kept_alive_until_its_call_is_forgotten():
    board = CELLS.copy()
    rule = "".join(["B3/", "S23 "])  # a string that nothing else refers to
    step(board, rule=rule)
    references = sys.getrefcount(rule)
    for _ in range(3):
        step(board, rule=rule)
    assert sys.getrefcount(rule) > references

    for width in range(1, 10):
        step(soup((2, width)))
    assert sys.getrefcount(rule) == references
