"""Tiles that sleep where a board is quiet."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board
from fastlife._kernels.bounded import probe, tuning
from fastlife._kernels.bounded.sliced import Sliced
from fastlife._kernels.bounded.tiled import Tiled
from fastlife._model.rule import Rule
from tests.reference import GLIDER, R_PENTOMINO, board_after, moved, world_after
from tests.support import board_of, boundaries, islands, layout, live_cells, rules, seeds, soup

PATCHY = [(1, 1), (1, 600), (70, 3), (33, 513), (48, 1024), (65, 1100), (97, 511), (50, 129)]


@given(st.sampled_from(PATCHY), seeds, rules, boundaries, st.data())
@settings(max_examples=150)
def test_tiles_with_edits(eager_tiles, eager_threads, shape, seed, rule, boundary, data):
    cells = islands(shape, seed)
    board = Board(cells, rule=rule, boundary=boundary)
    for n in data.draw(st.lists(st.sampled_from([1, 2, 3, 9, 30]), min_size=2, max_size=4)):
        board.step(n, threads=data.draw(st.sampled_from([1, 2])))
        cells = board_after(cells, n, rule, boundary)
        assert layout(board) == "tiled"
        assert_array_equal(board, cells)
        rows = data.draw(st.slices(shape[0]))
        board[rows] = cells[rows] = islands(shape, seed + n, 2)[rows]


@pytest.mark.parametrize("flip", [(), (0,), (1,), (0, 1)])
def test_gliders_cross_every_edge_and_corner(eager_tiles, flip):
    cells = np.zeros((66, 1030), np.uint8)
    for down, across in [(26, 506), (60, 1024), (10, 1020), (58, 300)]:
        cells[tuple(zip(*moved(GLIDER, down, across), strict=True))] = 1
    board = Board(cells := np.flip(cells, flip), boundary="wrap")
    board.step(60)
    assert_array_equal(board, board_after(cells, 60, boundary="wrap"))


def test_a_methuselah_wakes_only_its_surroundings():
    board = board_of(world := moved(R_PENTOMINO, 4095, 4095), (8192, 8192))
    board.step(300)
    assert layout(board) == "tiled"
    assert board._pattern.storage.layout.awake < 30
    assert live_cells(board[3900:4300, 3900:4300], 3900, 3900) == world_after(world, 300)


def test_a_board_moves_to_patches_and_back_by_itself(monkeypatch):
    monkeypatch.setattr(tuning, "PATIENCE", 1)
    cells = islands((600, 600), 1, 1)
    board = Board(cells, boundary="wrap")
    board.step(100)
    assert layout(board) == "tiled"
    cells = board_after(cells, 100, boundary="wrap")
    board[20:] = cells[20:] = soup((580, 600))
    board.step(20)
    assert layout(board) == "sliced"
    assert_array_equal(board, board_after(cells, 20, boundary="wrap"))


def test_a_quiet_board_is_noticed_a_frame_at_a_time(spy):
    board, probes = board_of(GLIDER, (4096, 4096)), spy(probe, "fraction_awake")
    for _ in range(400):
        board.step()
        assert board[0, 0] == 0
    assert (layout(board), len(probes)) == ("tiled", 1)
    assert live_cells(board[:199, :199]) == moved(GLIDER, 100, 100)


def test_a_short_run_of_ash_sleeps_from_the_start(spy):
    ash = Board.random((1024, 1024), seed=1)
    ash.step(10_000)
    board, sliced = Board(cells := ash.to_array()), spy(Sliced, "__init__")
    board.step(255)
    assert (layout(board), sliced) == ("tiled", [])
    assert_array_equal(board, board_after(cells, 255))


@pytest.mark.parametrize("shape", [(1024, 1024), (3, 50_000), (9000, 70)])
def test_a_probe_tells_asleep_from_awake(shape):
    def awake(cells):
        return probe.fraction_awake(Board(cells)._pattern.read(), Rule.parse("Life"))

    blinkers = np.zeros(shape, np.uint8)
    blinkers[1:-1:5, 1:-3] = np.arange(shape[1] - 4) % 5 < 3
    blinkers[:, (shape[1] - 9) // 5 * 5 :] = 0
    assert awake(blinkers if shape[0] > 4 else 0 * blinkers) == 0
    assert awake(soup(shape)) == 1


def test_a_busy_board_never_sleeps(spy):
    entered = spy(Tiled, "__init__")
    Board.random((2048, 2048), seed=0, rule="B2/S").step(3000)
    assert not entered


def test_borrowed_scratch_forgets_the_last_board(eager_tiles):
    for seed, rule in enumerate(["B3/S23", "B3/S23", "B0/S8", "B36/S23"]):
        for cells in (np.zeros((40, 600), np.uint8), islands((40, 600), seed)):
            for n in (500, 1):
                after = fastlife.evolve(cells, n, rule=rule, kernel="bitpacked")
                assert_array_equal(after, fastlife.evolve(cells, n, rule=rule, kernel="serial"))


def test_memory_across_layouts():
    def layouts_used():
        board, used = Board.random((8192, 4096), 0.03, seed=0), set()
        for _ in range(2):
            for n in (100, 4000):
                board.step(n, threads=1)
                used.add(layout(board))
            for row in range(0, 8192, 16):
                board[row : row + 3, ::4] = 1
        return used

    layouts_used()  # so that loading the kernels is not measured
    tracemalloc.start()
    used = layouts_used()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert used == {"sliced", "tiled"}
    assert 8 * peak <= 2.2 * 8192 * 4096
