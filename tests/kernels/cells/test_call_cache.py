"""The memo of recent calls."""

import sys
import weakref

import pytest
from numpy.testing import assert_array_equal

from fastlife import evolve, step
from fastlife._facade import _STEPS
from tests.reference import board_after
from tests.support import CELLS, needs_structs, soup

pytestmark = pytest.mark.filterwarnings("error")


@needs_structs
def test_a_remembered_call_is_told_from_every_other():
    board = CELLS.copy()
    for _ in range(3):
        step(board)
    assert _STEPS.find(board, 1, step.__kwdefaults__["rule"], "dead", 1, "auto", None)
    for generations in (True, 1.0):
        with pytest.raises(TypeError, match="generations"):
            step(board, generations)
    for n in range(40):  # more kinds than are remembered
        cells = soup((1 + n % 3, 64 + n % 5), n).astype(["u1", "f8"][n % 2], "CF"[n % 7 > 3])
        expected = board_after(cells, 2)
        step(cells := evolve(cells))
        assert_array_equal(cells, expected)
    board[2, 2] = 9
    with pytest.raises(ValueError, match="is 9"):
        step(board)
    board[2, 2], board.flags.writeable = 0, False
    with pytest.raises(ValueError, match="read-only"):
        step(board)


@needs_structs
def test_the_memo_keeps_no_board_and_lets_go_of_old_arguments():
    board, rule = CELLS.copy(), "".join(["B3/", "S23 "])
    step(board, rule=rule)
    before, watched = sys.getrefcount(rule), weakref.ref(board)
    for _ in range(3):
        step(board, rule=rule)
    assert sys.getrefcount(rule) > before
    for n in range(9):
        step(soup((2, 1 + n)))
    del board
    assert sys.getrefcount(rule) == before and watched() is None
