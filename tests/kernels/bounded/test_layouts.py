"""The rows and the sliced layout behind a `Board`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.sliced import Sliced
from fastlife._kernels.machine import host
from fastlife._kernels.machine.thread_pool import Threaded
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
    assert ([n for _, n, *_ in slow_calls], board.generation) == ([1, 1, 20, 1, 1], 26)


def test_reading_all_the_cells_between_short_runs_brings_back_the_rows():
    board = Board(cells := soup((600, 600)))
    for _ in range(20):
        board.step()
    assert_array_equal(board, board_after(cells, 20))
    assert layout(board) == "sliced"
    board.step()
    assert layout(board) == "rows"
    assert_array_equal(board, board_after(cells, 21))


@pytest.mark.parametrize("ring_cells", [0, 1 << 30], ids=["wavefront", "ring"])
@given(
    st.sampled_from([(700, 333), (2061, 65), (9, 40_000), (130, 4099)]), seeds, rules, boundaries
)
@settings(max_examples=8)
def test_cells_and_counts_are_read_where_they_are(
    eager_threads, monkeypatch, spy, ring_cells, shape, seed, rule, boundary
):
    monkeypatch.setattr(tuning, "RING_CELLS", ring_cells)
    monkeypatch.setattr(tuning, "PATIENCE", 1 << 60)
    board = Board(cells := soup(shape, seed), rule=rule, boundary=boundary)
    converted = spy(Sliced, "read")
    height, width = shape
    anywhere = np.random.default_rng(seed).integers(shape, size=(50, 2)).tolist()
    places = [(0, 0), (0, width - 1), (height - 1, 0), (height - 1, width - 1), *anywhere]
    for _ in range(18):
        board.step(threads=1 if ring_cells else 2)
        cells = board_after(cells, 1, rule, boundary)
        assert board.population == cells.sum()
        assert [board[y, x] for y, x in places] == [cells[y, x] for y, x in places]
    assert (layout(board), converted) == ("sliced", [])


def test_a_large_board_a_frame_at_a_time_seldom_chooses(spy):
    board, slow_calls = Board(cells := soup((700, 700))), spy(Bitboard, "advance")
    for _ in range(60):
        board.step()
    assert len(slow_calls) <= 3
    assert board.generation == 60
    assert_array_equal(board, board_after(cells, 60))


@pytest.mark.skipif(host.cores() < 2, reason="one core")
def test_a_repeated_step_keeps_to_a_new_limit_on_threads(eager_threads, spy):
    board, calls = Board(soup((1200, 1200))), spy(Threaded, "__call__")
    for _ in range(30):
        board.step()
    assert calls[-1][1] > 1
    calls.clear()
    board.step(threads=1)
    assert {threads for _, threads, *_ in calls} == {1}


@pytest.mark.parametrize("threads", [True, 1.0, 0])
def test_a_repeated_step_still_refuses_a_bad_limit(threads):
    board = Board(soup((9, 9)))
    for _ in range(3):
        board.step(threads=1)
    with pytest.raises((TypeError, ValueError), match="threads"):
        board.step(threads=threads)
    assert board.generation == 3
