"""Series counted in the sliced and tiled layouts, and across changes of layout."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastlife import Board
from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.sliced import Sliced
from fastlife._patterns.on_board import OnBoard
from tests.reference import GLIDER, moved
from tests.support import boundaries, check_series, intervals, islands, layout, rules, seeds, soup


@pytest.mark.parametrize("ring_cells", [0, 1 << 30], ids=["wavefront", "ring"])
@given(st.sampled_from([(301, 333), (2061, 65), (37, 4500)]), seeds, rules, boundaries, st.data())
@settings(max_examples=15)
def test_series_in_the_sliced_layout(
    eager_threads, monkeypatch, spy, ring_cells, shape, seed, rule, boundary, data
):
    monkeypatch.setattr(tuning, "RING_CELLS", ring_cells)
    monkeypatch.setattr(tuning, "CONVERSION_CALLS_COST", 0)
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", data.draw(st.sampled_from([1, 1 << 32])))
    board, stepped = Board(soup(shape, seed), rule=rule, boundary=boundary), spy(Sliced, "advance")
    check_series(board, 42, data.draw(st.sampled_from([1, 2, 3, 7])), 1 if ring_cells else 2)
    assert stepped


@given(st.sampled_from([(70, 3), (33, 513), (65, 1100)]), seeds, rules, boundaries, st.data())
@settings(max_examples=60)
def test_series_in_tiles(eager_tiles, monkeypatch, shape, seed, rule, boundary, data):
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", data.draw(st.sampled_from([1, 1 << 32])))
    board = Board(islands(shape, seed), rule=rule, boundary=boundary)
    for _ in range(2):
        check_series(board, data.draw(st.integers(20, 60)), data.draw(intervals))
        assert layout(board) == "tiled"
        board[-3:] = soup((3, shape[1]), seed, 0.2)


@pytest.mark.parametrize("every", [1, 2, 3])
@pytest.mark.parametrize("delay", range(4))
def test_a_sleeping_blinker_is_woken(eager_tiles, every, delay):
    board = Board.empty((64, 64))
    for cell in {(44, 40), (44, 41), (44, 42)} | moved(GLIDER, 2, 0):
        board[cell] = 1
    board.step(delay)
    check_series(board, 190, every)


def test_series_across_changes_of_layout(monkeypatch):
    monkeypatch.setattr(tuning, "PATIENCE", 1)
    monkeypatch.setattr(tuning, "PROBE_COST", 1 << 20)
    used, advance = [], Bitboard.advance

    def noted(board, *arguments):
        used.append(board.layout.name)
        return advance(board, *arguments)

    monkeypatch.setattr(Bitboard, "advance", noted)
    check_series(Board(soup((1040, 520), 0, 0.4), rule="B/S23"), 90, 1)
    check_series(Board(islands((264, 1030), 1, 1), rule="B2/S", boundary="wrap"), 300, 3)
    changes = set(itertools.pairwise(used))
    assert {("sliced", "tiled"), ("tiled", "sliced")} <= changes


def test_short_intervals_never_leave_the_kernels(spy):
    copies, calls = spy(OnBoard, "copy"), spy(Bitboard, "advance")
    Board.random((64, 64), seed=0).series(5000)
    assert (len(copies), len(calls)) == (0, 1)
