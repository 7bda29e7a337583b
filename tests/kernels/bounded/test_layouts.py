"""The rows and the sliced layout behind a `Board`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board
from fastlife._kernels.bounded.bitboard import Bitboard
from tests.reference import board_after
from tests.support import boundaries, layout, rules, seeds, soup

pytestmark = pytest.mark.usefixtures("eager_slicing")

# Each of these is partitioned, at every width of vector.
PARTITIONED = [
    (256, 256),
    (199, 250),
    (256, 320),
    (1500, 1500),
    (700, 333),
    (2061, 65),
    (9, 40_000),
    (37, 16_500),
    (14_000, 5),
    (130, 4099),
]


@given(st.sampled_from(PARTITIONED), seeds, rules, boundaries, st.sampled_from([1, 2]), st.data())
@settings(max_examples=40)
def test_long_runs_of_large_boards(eager_threads, shape, seed, rule, boundary, threads, data):
    cells = soup(shape, seed)
    board = Board(cells, rule=rule, boundary=boundary)
    steps = data.draw(st.permutations([1, 2, 13]))
    for n in steps:
        board.step(n, threads=data.draw(st.sampled_from([1, threads])))
        assert layout(board) == "sliced" or n < 13
    expected = board_after(cells, sum(steps), rule, boundary)
    assert_array_equal(board, expected)
    assert (board.generation, board.population) == (sum(steps), expected.sum())


def test_edits_between_long_runs():
    cells = soup((300, 300))
    board = Board(cells)
    for n in (20, 1, 20):
        board.step(n)
        assert layout(board) == ("sliced" if n == 20 else "rows")
        cells = board_after(cells, n)
        board[100:200, 7] = cells[100:200, 7] = 1
    assert_array_equal(board, cells)


def test_a_small_board_a_frame_at_a_time(spy):
    board, slow_calls = Board(cells := soup((300, 300)), rule="B36/S23"), spy(Bitboard, "advance")
    for n in (1, 1, 1, 20, 1, 1, 1):
        board.step(n)
        board[7, 7:10] = (cells := board_after(cells, n, "B36/S23"))[7, 7:10] = 1
        assert_array_equal(board, cells)
    assert ([n for _, n, *_ in slow_calls], board.generation) == ([1, 20, 1], 26)


def test_reading_leaves_the_layout_alone():
    board = Board(cells := soup((600, 600)))
    for _ in range(20):
        board.step()
    assert (board.population, layout(board)) == (board_after(cells, 20).sum(), "sliced")
    board.step()  # a short run between two looks
    assert layout(board) == "rows"
    assert_array_equal(board, board_after(cells, 21))
