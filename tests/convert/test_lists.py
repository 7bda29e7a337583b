"""Boards that are lists of lists."""

import numpy as np
import pytest

from fastlife import evolve, step
from tests.reference import board_after
from tests.support import soup


@pytest.mark.parametrize("kind", [int, bool, float, np.int64, np.bool_])
def test_lists_keep_their_type_of_cell(kind):
    board = [list(map(kind, row)) for row in soup((6, 7))]
    result = evolve(board, 2)
    step(board, 2)
    assert board == result == board_after(soup((6, 7)), 2).tolist()
    assert {type(cell) for row in board + result for cell in row} == {kind}


@pytest.mark.parametrize("board", [[], [[]], [[]] * 2])
def test_empty_lists_are_left_alone(board):
    assert evolve(board) == board
    step(board)
    assert not any(board)
