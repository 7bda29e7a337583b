"""`series`, `history`, `random`, and the final boards of `settle`."""

import itertools
import signal
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe
from fastlife._kernels import tuning
from fastlife._kernels.batch import stacks
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.strips import Strips
from fastlife._kernels.infinite.tiles import Tiles
from fastlife._patterns.on_board import OnBoard

from .reference import ACORN, GLIDER, board_after, fate, moved, world_after
from .support import (
    boundaries,
    islands,
    layout,
    live_cells,
    rules,
    rules_without_b0,
    seeds,
    sides,
    soup,
)

intervals = st.sampled_from([1, 1, 2, 3, 7, 17])


def times(generations, every):
    return [*range(0, generations, every), generations]


def frames_of(cells, generations, every=1, rule="B3/S23", boundary="dead"):
    frames = [board_after(cells, 0)]
    for start, stop in itertools.pairwise(times(generations, every)):
        frames.append(board_after(frames[-1], stop - start, rule, boundary))
    return np.array(frames)


def counts_of(frames):
    changed = frames != np.concatenate([frames[:1], frames[:-1]])
    return frames.sum(axis=(-2, -1)), changed.sum(axis=(-2, -1))


def check_series(board, generations, every, threads=None):
    first = board.generation
    frames = frames_of(board.to_array(), generations, every, board.rule, board.boundary)
    found = board.series(generations, every=every, threads=threads)
    assert_array_equal(found.generation, np.add(first, times(generations, every)))
    assert_array_equal(found[1:], counts_of(frames))
    assert_array_equal(board, frames[-1])


@given(sides, sides, seeds, rules, boundaries, st.integers(0, 30), intervals)
def test_series_in_rows(eager_threads, height, width, seed, rule, boundary, generations, every):
    board = Board(soup((height, width), seed), rule=rule, boundary=boundary)
    board.step()
    check_series(board, generations, every)


@pytest.mark.parametrize("ring_cells", [0, 1 << 30], ids=["trips", "ring"])
@given(st.sampled_from([(301, 333), (2061, 65), (37, 4500)]), seeds, rules, boundaries, st.data())
@settings(max_examples=15)
def test_series_in_strips(
    eager_threads, monkeypatch, spy, ring_cells, shape, seed, rule, boundary, data
):
    monkeypatch.setattr(tuning, "RING_CELLS", ring_cells)
    monkeypatch.setattr(tuning, "CONVERSION_CALLS_COST", 0)
    monkeypatch.setattr(tuning, "UPDATES_PER_CALL", data.draw(st.sampled_from([1, 1 << 32])))
    board, stepped = Board(soup(shape, seed), rule=rule, boundary=boundary), spy(Strips, "advance")
    check_series(board, 42, data.draw(st.sampled_from([1, 2, 3, 7])), 1 if ring_cells else 2)
    assert stepped


@given(st.sampled_from([(70, 3), (33, 513), (65, 1100)]), seeds, rules, boundaries, st.data())
@settings(max_examples=60)
def test_series_in_patches(eager_patches, monkeypatch, shape, seed, rule, boundary, data):
    monkeypatch.setattr(tuning, "UPDATES_PER_CALL", data.draw(st.sampled_from([1, 1 << 32])))
    board = Board(islands(shape, seed), rule=rule, boundary=boundary)
    for _ in range(2):
        check_series(board, data.draw(st.integers(20, 60)), data.draw(intervals))
        assert layout(board) == "patches"
        board[-3:] = soup((3, shape[1]), seed, 0.2)


@pytest.mark.parametrize("every", [1, 2, 3])
@pytest.mark.parametrize("delay", range(4))
def test_a_sleeping_blinker_is_woken(eager_patches, every, delay):
    board = Board.empty((64, 64))
    for cell in {(44, 40), (44, 41), (44, 42)} | moved(GLIDER, 2, 0):
        board[cell] = 1
    board.step(delay)
    check_series(board, 190, every)


def test_series_across_changes_of_layout(monkeypatch):
    monkeypatch.setattr(tuning, "PATIENCE", 1)
    monkeypatch.setattr(tuning, "SCOUTING_COST", 1 << 20)
    used, advance = [], Bitboard.advance

    def noted(board, *arguments):
        used.append(board.layout.name)
        return advance(board, *arguments)

    monkeypatch.setattr(Bitboard, "advance", noted)
    check_series(Board(soup((1040, 520), 0, 0.4), rule="B/S23"), 90, 1)
    check_series(Board(islands((264, 1030), 1, 1), rule="B2/S", boundary="wrap"), 300, 3)
    changes = set(itertools.pairwise(used))
    assert {("strips", "patches"), ("patches", "strips")} <= changes


def test_long_intervals_skip_laps():
    cells = np.zeros((8, 8), np.uint8)
    cells[tuple(zip(*GLIDER, strict=True))] = 1
    found = fastlife.series(cells, 10**20 + 4, every=10**19, boundary="wrap")
    assert found.generation.tolist() == [*range(0, 10**20 + 1, 10**19), 10**20 + 4]
    assert found.population.tolist() == [5] * 12
    assert found.activity.tolist() == [0] * 11 + [len(GLIDER ^ moved(GLIDER, 1, 1))]


def test_short_intervals_never_leave_the_kernels(spy):
    copies, calls = spy(OnBoard, "copy"), spy(Bitboard, "advance")
    Board.random((64, 64), seed=0).series(5000)
    assert (len(copies), len(calls)) == (0, 1)


@pytest.mark.filterwarnings("ignore:an array of shape")
@pytest.mark.parametrize("sliced", [False, True])
@given(st.sampled_from([(3,), (2, 3), (600,)]), sides, seeds, boundaries, intervals, st.data())
@settings(max_examples=25)
def test_stacks(eager_threads, monkeypatch, sliced, stack, width, seed, boundary, every, data):
    monkeypatch.setattr(stacks, "worth_slicing", lambda *_: sliced)
    monkeypatch.setattr(tuning, "UPDATES_PER_CALL", data.draw(st.sampled_from([1, 1 << 32])))
    stack = stack if sliced else (2, 3)
    cells = soup((*stack, data.draw(st.integers(1, 15)), width), seed)
    each = np.resize(data.draw(st.lists(rules, min_size=1, max_size=3)), cells.shape[:-2])
    generations, before = data.draw(st.integers(0, 20)), cells.copy()
    options = {"every": every, "rule": each, "boundary": boundary}
    found, frames = (f(cells, generations, **options) for f in (fastlife.series, fastlife.history))
    assert_array_equal(cells, before)
    assert_array_equal(found.generation, times(generations, every))
    assert_array_equal(found[1:], counts_of(frames))
    for place in list(np.ndindex(each.shape))[:: -(each.size // 5 + 1)]:
        expected = frames_of(cells[place], generations, every, each[place], boundary)
        assert_array_equal(frames[(slice(None), *place)], expected)


def test_counters_hold_a_full_board():
    found = fastlife.series(np.ones((300, 200, 203), bool), 2, rule="B012345678/S")
    assert_array_equal(found.population.T, [[40600, 0, 40600]] * 300)
    assert_array_equal(found.activity.T, [[0, 40600, 40600]] * 300)


def test_long_intervals_of_a_stack():
    cells = soup((200, 9, 9))
    found = fastlife.series(cells, 250, every=100, boundary="wrap")
    assert_array_equal(
        np.array(found[1:])[..., -1], counts_of(frames_of(cells[-1], 250, 100, boundary="wrap"))
    )


def check_universe(world, generations, every, rule="B3/S23", **options):
    worlds = [world]
    for start, stop in itertools.pairwise(times(generations, every)):
        worlds.append(world_after(worlds[-1], stop - start, rule))
    universe = Universe(world, rule=rule, **options)
    found = universe.series(generations, every=every)
    assert found.population.tolist() == list(map(len, worlds))
    assert found.activity.tolist() == [0, *(len(a ^ b) for a, b in itertools.pairwise(worlds))]
    assert (universe.cells(), universe.generation) == (worlds[-1], generations)


@pytest.mark.parametrize("engine", ["auto", "tiles", "hashlife"])
@given(seeds, rules_without_b0, st.integers(0, 20), intervals, st.sampled_from([-4, 60, 10**25]))
@settings(max_examples=20)
def test_universes(engine, seed, rule, generations, every, place):
    check_universe(
        live_cells(soup((7, 7), seed), place, -place), generations, every, rule, engine=engine
    )


@pytest.mark.parametrize("every", [1, 2, 5])
def test_tiles_that_run_out_of_room_between_samples(monkeypatch, spy, every):
    monkeypatch.setattr(tuning, "FIRST_TILES", 14)
    rebuilt = spy(Tiles, "_rebuild")
    check_universe(ACORN | moved(GLIDER, 100, 100), 700, every, engine="tiles")
    assert len(rebuilt) > 2


def test_counts_beyond_64_bits():
    universe = Universe({(0, 0)}, rule="B1357/S1357")
    universe.step(2**30 - 1)
    found = universe.series(1)
    assert found.population[1] == 8
    assert found.activity[1] == found.population[0] + 8 > 2**55
    universe.step(2**40 - 2**30 - 1)
    found = universe.series(1)
    assert found.activity[1] == found.population[0] + 8 > 2**70


@pytest.mark.parametrize("shape", [(1, 1), (25, 70), (300, 300)])
@pytest.mark.parametrize("dtype", [bool, "u1", "i8", "f4", ">i2", np.longdouble])
def test_history_keeps_the_dtype(shape, dtype):
    cells = np.asfortranarray(soup(shape).astype(dtype))
    for every in (1, 3):
        frames = fastlife.history(cells, 7, every=every)
        assert frames.dtype == cells.dtype
        assert_array_equal(frames, frames_of(cells, 7, every))


def test_lists_and_other_live_values():
    frames = frames_of(cells := soup((6, 9)), 5)
    assert_array_equal(fastlife.history(cells.tolist(), 5), frames)
    assert_array_equal(fastlife.history([cells, cells], 5)[:, 1], frames)
    for given_cells in (255 * cells, (255 * cells).tolist()):
        assert_array_equal(fastlife.history(given_cells, 5, alive=255), 255 * frames)
        assert_array_equal(fastlife.series(given_cells, 5, alive=255)[1:], counts_of(frames))


def test_history_into_other_arrays(here):
    cells = soup((2, 10, 70))
    expected = np.stack([frames_of(board, 5, 2) for board in cells], axis=1)
    mapped = np.lib.format.open_memmap("frames.npy", "w+", np.uint8, expected.shape)
    for out in (mapped, np.ones(expected.shape, float, "F")):
        assert fastlife.history(cells, 5, every=2, out=out) is out
        assert_array_equal(out, expected)
    assert_array_equal(fastlife.history(mapped[0], 5, every=2, out=mapped), expected)
    assert_array_equal(np.load("frames.npy"), expected)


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
    board, start = Board.empty((8, 8)), time.monotonic()
    for call in (fastlife.history, fastlife.series, Board.series):
        with pytest.raises(MemoryError, match=r"(frames|samples).* needs .*B"):
            call(board, generations)
    assert (board.generation, time.monotonic() - start < 5) == (0, True)


def test_random(monkeypatch):
    monkeypatch.setattr(tuning, "BAND_CELLS", 500)
    boards = fastlife.random((2, 3, 10, 70), 0.3, seed=5)
    assert (boards.dtype, boards.shape) == (np.uint8, (2, 3, 10, 70))
    assert_array_equal(boards.reshape(60, 70), Board.random((60, 70), 0.3, seed=5))
    assert_array_equal(fastlife.random((1, 10, 70), 0.3, seed=5), boards[0, :1])
    assert_array_equal(fastlife.random(70, 0.3, seed=5), boards[0, 0, 0])
    assert [fastlife.random(shape, 1).sum() for shape in [(), (0, 3), (3, 0), [2]]] == [1, 0, 0, 2]
    assert (fastlife.random((9, 9)) != fastlife.random((9, 9))).any()
    with pytest.raises(MemoryError, match="needs"):
        fastlife.random((10**6, 10**6, 10**6))


@pytest.mark.parametrize("sliced", [False, True])
@given(seeds, rules, boundaries, st.integers(0, 40))
@settings(max_examples=25)
def test_the_final_boards_of_settle(monkeypatch, sliced, seed, rule, boundary, cap):
    monkeypatch.setattr(stacks, "worth_slicing", lambda *_: sliced)
    boards = soup((12, 5, 6), seed)
    final = boards.copy()
    fates = fastlife.settle(final, cap, rule=rule, boundary=boundary, out=final)
    assert isinstance(fates, fastlife.Fates)
    for board, found in zip(boards, final, strict=True):
        settled, lifetime, _, _ = fate(board, cap, rule, boundary)
        assert_array_equal(found, board_after(board, lifetime if settled else cap, rule, boundary))


@pytest.mark.parametrize("shape", [(20, 20), (300, 300), (1100, 1100)])
def test_ctrl_c_leaves_a_true_generation(monkeypatch, shape):
    monkeypatch.setattr(tuning, "UPDATES_PER_CALL", 1 << 20)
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
