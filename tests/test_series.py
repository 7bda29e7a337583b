"""`series`, and the arguments that it shares with `history`."""

import signal
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe
from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning
from tests.reference import GLIDER, moved, world_after
from tests.support import (
    boundaries,
    check_series,
    check_universe,
    counts_of,
    frames_of,
    intervals,
    live_cells,
    rules,
    rules_without_b0,
    seeds,
    sides,
    soup,
)


@given(sides, sides, seeds, rules, boundaries, st.integers(0, 30), intervals)
def test_series_in_rows(eager_threads, height, width, seed, rule, boundary, generations, every):
    board = Board(soup((height, width), seed), rule=rule, boundary=boundary)
    board.step()
    check_series(board, generations, every)


def test_long_intervals_skip_laps():
    cells = np.zeros((8, 8), np.uint8)
    cells[tuple(zip(*GLIDER, strict=True))] = 1
    found = fastlife.series(cells, 10**20 + 4, every=10**19, boundary="wrap")
    assert found.generation.tolist() == [*range(0, 10**20 + 1, 10**19), 10**20 + 4]
    assert found.population.tolist() == [5] * 12
    assert found.activity.tolist() == [0] * 11 + [len(GLIDER ^ moved(GLIDER, 1, 1))]


@pytest.mark.parametrize("engine", ["auto", "tiles", "hashlife"])
@given(seeds, rules_without_b0, st.integers(0, 20), intervals, st.sampled_from([-4, 60, 10**25]))
@settings(max_examples=20)
def test_universes(engine, seed, rule, generations, every, place):
    check_universe(
        live_cells(soup((7, 7), seed), place, -place), generations, every, rule, engine=engine
    )


def test_counts_beyond_64_bits():
    universe = Universe({(0, 0)}, rule="B1357/S1357")
    universe.step(2**30 - 1)
    found = universe.series(1)
    assert found.population[1] == 8
    assert found.activity[1] == found.population[0] + 8 > 2**55
    universe.step(2**40 - 2**30 - 1)
    found = universe.series(1)
    assert found.activity[1] == found.population[0] + 8 > 2**70


def test_lists_and_other_live_values():
    frames = frames_of(cells := soup((6, 9)), 5)
    assert_array_equal(fastlife.history(cells.tolist(), 5), frames)
    assert_array_equal(fastlife.history([cells, cells], 5)[:, 1], frames)
    for given_cells in (255 * cells, (255 * cells).tolist()):
        assert_array_equal(fastlife.history(given_cells, 5, alive=255), 255 * frames)
        assert_array_equal(fastlife.series(given_cells, 5, alive=255)[1:], counts_of(frames))


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0, 4, 4), (3, 0, 4)])
def test_no_cells(shape):
    assert fastlife.history(np.zeros(shape), 3).shape == (4, *shape)
    assert_array_equal(fastlife.series(np.zeros(shape), 3).activity, np.zeros((4, *shape[:-2])))
    assert Board.empty(shape[-2:]).series(3).population.tolist() == [0] * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": np.zeros((3, 2, 2))}, r"out must have the shape \(2, 2, 2\)"),
        ({"out": [[[0] * 2] * 2] * 2}, "out must be a NumPy array"),
        ({"out": np.broadcast_to(0, (2, 2, 2))}, "out is read-only"),
        ({"out": np.zeros((2, 2, 2), bool), "alive": 255}, "cannot hold"),
        ({"every": 0}, "every must be 1 or more"),
        ({"board": {(0, 0)}}, "Universe"),
        ({"board": [[0, 1], [2, 0]]}, r"cell \(1, 0\) is 2"),
    ],
)
def test_bad_arguments_change_nothing(options, message):
    out = np.full((2, 2, 2), 7)
    with pytest.raises((TypeError, ValueError), match=message):
        fastlife.history(**{"board": np.zeros((2, 2)), "generations": 1, "out": out} | options)
    assert (out == 7).all()


@pytest.mark.parametrize("generations", [10**13, 10**400])
def test_too_many_samples_are_refused_at_once(generations):
    board, start = Board.empty((8, 8)), time.process_time()
    for call in (fastlife.history, fastlife.series, Board.series):
        with pytest.raises(MemoryError, match=r"(frames|samples).* needs .*B"):
            call(board, generations)
    assert (board.generation, time.process_time() - start < 5) == (0, True)


@pytest.mark.parametrize("shape", [(20, 20), (300, 300), (1100, 1100)])
def test_ctrl_c_leaves_a_true_generation(monkeypatch, shape):
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", 1 << 20)
    monkeypatch.setattr(tuning, "PATIENCE", 1)
    board = Board.empty(shape, boundary="wrap")
    for cell in GLIDER:
        board[cell] = 1
    board.series(100)
    board.step(100)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for run in [board.series, board.step] * 15:
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 1e-3)
                while True:
                    run(10**5)
            laps, phase = divmod(board.generation, 4)
            glider = moved(world_after(GLIDER, phase), laps, laps)
            assert live_cells(board) == {(r % shape[0], c % shape[1]) for r, c in glider}
    finally:
        signal.signal(signal.SIGVTALRM, before)
