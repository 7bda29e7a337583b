"""Rows that are resized, repeated or overlapping."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastlife import _containers, evolve, step
from tests.reference import board_after
from tests.support import CELLS, soup

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("cell", [int, float])
@pytest.mark.parametrize("resize", [list.pop, lambda rows: rows[4].append(0), list.clear])
def test_a_list_that_is_resized_during_a_step_is_left_alone(monkeypatch, cell, resize):
    board = [list(map(cell, row)) for row in CELLS]
    expected = [row.copy() for row in board]
    resize(expected)
    monkeypatch.setattr(_containers.Lists, "_step_array", lambda *_: resize(board))
    with pytest.raises(RuntimeError, match="changed size while it was being stepped"):
        step(board)
    assert board == expected


def test_a_row_that_is_resized_while_it_is_checked_gives_no_obscure_error():
    class Restless(list):
        """Is another length at every other look, as if a thread were appending and popping."""

        looks = 0

        def __len__(self):
            self.looks += 1
            return 3 + self.looks % 2

    assert evolve([[0, 1, 0], Restless([0, 1, 0]), [0, 1, 0]]) == [[0, 0, 0], [1, 1, 1], [0, 0, 0]]


@pytest.mark.parametrize("height", [2, 200, 5000])
def test_a_row_that_is_there_twice_is_found_at_any_height(height):
    board = soup((height, 3)).tolist()
    board[-1] = board[0]
    assert evolve(board) == board_after(np.array(board)).tolist()
    with pytest.raises(ValueError, match=f"rows 0 and {height - 1} are the same object"):
        step(board)


@pytest.mark.parametrize(
    "views",
    [
        lambda memory: [memory[:4], memory[8:12], memory[:4]],
        lambda memory: [memory[:4], memory[8:12], memory[3:7]],
        lambda memory: [memory[3::-1], [0, 1, 1, 0], memory[:8:2]],
        lambda memory: [memory[:4], memory[8:12], memory.view("u1")[28:32]],
    ],
    ids=["the same", "sliding", "reversed and strided", "another dtype"],
)
def test_rows_that_overlap_in_memory_are_refused(views):
    memory = np.ones(12, np.int64)
    rows = views(memory)
    with pytest.raises(ValueError, match="rows 0 and 2 overlap in memory"):
        step(rows)
    assert memory.all()
    assert_array_equal(evolve(rows), board_after(np.array(rows)))


@pytest.mark.parametrize("arrange", [np.copy, np.asfortranarray, lambda a: a.copy()[::-1, ::-1]])
def test_rows_may_be_views_of_one_array(arrange):
    array = arrange(CELLS)
    expected = board_after(array)
    step(list(array))
    assert_array_equal(array, expected)
