"""Samples at chosen generations, damage, a count for each board, and tables."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels.bounded import pairs
from tests.reference import GLIDER, board_after, states_after, world_after
from tests.support import BRAIN, CELLS, counts_of, frames_of, islands, live_cells, seeds, soup

some_times = st.lists(st.integers(0, 12), min_size=1, max_size=6)
stacks = pytest.mark.parametrize("stack", [(), (2,), (2, 70)])  # the last is bit-sliced


def frames_at(cells, times, **options):
    boards = cells.reshape(-1, *cells.shape[-2:])
    frames = [[board_after(board, time, **options) for board in boards] for time in times]
    return np.reshape(frames, (len(times), *cells.shape))


@stacks
@settings(max_examples=6)
@given(some_times, seeds)
def test_samples_at_chosen_generations(stack, at, seed):
    a, b = soup((2, *stack, 5, 6), seed)
    times = sorted(set(at))
    frames = frames_at(a, times, boundary="wrap")
    options = {"at": at, "boundary": "wrap"}
    assert_array_equal(fastlife.history(a, **options), frames)
    found = fastlife.series(a, **options)
    assert found.generation.tolist() == times
    assert_array_equal(found[1:], counts_of(frames))
    differences = frames != frames_at(b, times, boundary="wrap")
    assert_array_equal(fastlife.damage(a, b, **options), differences.sum(axis=(-2, -1)))


def test_a_method_counts_from_its_call_and_runs_to_the_end():
    board = fastlife.Board(CELLS)
    board.step(2)
    found = board.series(9, at=np.array([5, 1, 2, 5]))
    assert (found.generation.tolist(), board.generation) == ([3, 4, 7], 11)
    assert_array_equal(found[1:], counts_of(frames_at(CELLS, [3, 4, 7])))
    found = fastlife.pattern("R-pentomino").series(at=[0, 10**4, 10**30])
    assert found.generation.tolist() == [0, 10**4, 10**30]
    assert found.population.tolist() == [5, 116, 116]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({}, TypeError, "give the number of generations"),
        ({"at": []}, ValueError, "no generations"),
        ({"at": 5}, TypeError, "at must be a list"),
        ({"at": [1.5]}, TypeError, "must be an integer"),
        ({"at": [-1]}, ValueError, "0 or more"),
        ({"at": [4], "every": 2}, ValueError, "not both"),
        ({"at": [4], "generations": 3}, ValueError, "beyond the 3"),
    ],
)
def test_bad_times(options, error, cause):
    with pytest.raises(error, match=cause):
        fastlife.series(CELLS, **options)


@pytest.mark.parametrize("every", [1, 7, 5000])
def test_damage_broadcasts_and_takes_a_rule_for_each_board(every):
    a, b = soup((8, 9)), soup((301, 8, 9), 1)
    options = {"every": every, "rule": ["B3/S23"] * 300 + ["B36/S23"], "alive": 255}
    frames = [
        fastlife.history(255 * x, 2 * every + 1, **options) for x in np.broadcast_arrays(a, b)
    ]
    found = fastlife.damage(255 * a, 255 * b, 2 * every + 1, **options)
    assert_array_equal(found, np.not_equal(*frames).sum(axis=(2, 3)))


@pytest.mark.parametrize("boundary", ["wrap", "klein"])
@pytest.mark.parametrize("every", [1, 2, 3])
def test_damage_as_boards_fall_asleep_and_wake(monkeypatch, spy, eager_threads, boundary, every):
    monkeypatch.setattr(pairs, "_MOST_SAMPLES", 4)
    answers = itertools.cycle([False] * 8 + [True])
    monkeypatch.setattr(pairs.Tiled, "costs_more_than", lambda *_: next(answers))
    in_tiles, in_rows = spy(pairs, "_compare_tiles"), spy(pairs, "_compare_rows")
    a = islands((160, 1000), seed=1)
    b = a ^ islands(a.shape, seed=2, count=2)
    ours, theirs = (frames_of(cells, 70, every, boundary=boundary) for cells in (a, b))
    found = fastlife.damage(a, b, 70, every=every, boundary=boundary)
    assert_array_equal(found, (ours != theirs).sum(axis=(1, 2)))
    assert in_rows
    assert bool(in_tiles) == (boundary == "wrap")


def test_damage_of_states_and_of_nothing():
    a, b = soup((2, 6, 7)) + soup((2, 6, 7), 1)
    expected = [(states_after(a, n, BRAIN) != states_after(b, n, BRAIN)).sum() for n in range(4)]
    assert fastlife.damage(a.tolist(), b, 3, rule=BRAIN).tolist() == expected
    assert fastlife.damage(soup((0, 4, 4)), soup((4, 4)), 2).shape == (3, 0)
    with pytest.raises(ValueError, match="cannot be compared"):
        fastlife.damage(soup((4, 4)), soup((1, 4)), 2)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 20), min_size=4, max_size=4), st.booleans())
def test_a_count_for_each_board(counts, progress):
    stack, rules = soup((4, 6, 7)).astype(np.float32), ["B3/S23", "B36/S23"] * 2
    expected = list(map(board_after, soup((4, 6, 7)), counts, rules))
    assert_array_equal(fastlife.evolve(stack, counts, rule=rules, progress=progress), expected)
    fastlife.step(stack.reshape(2, 2, 6, 7), np.reshape(counts, (2, 2)), rule=rules)
    assert_array_equal(stack, expected)


def test_counts_may_be_huge_and_boards_may_have_states():
    blinkers = np.array([[[0, 0, 0], [1, 1, 1], [0, 0, 0]]] * 2, np.uint8)
    later = fastlife.evolve(blinkers, [2**70, 2**70 + 1], progress=True)
    assert_array_equal(later, [blinkers[0], blinkers[0].T])
    stack = soup((2, 6, 7)) + soup((2, 6, 7), 1)
    expected = [states_after(board, n, BRAIN) for board, n in zip(stack, (3, 1), strict=True)]
    assert_array_equal(fastlife.evolve(stack, (3, 1), rule=BRAIN), expected)


@pytest.mark.parametrize(
    ("board", "counts", "cause"),
    [
        (soup((3, 5, 5)), [1, 2], "3 boards needs 3 counts"),
        (soup((2, 5, 5)), [1, -2], "0 or more"),
        (soup((2, 5, 5)), [1, 2.0], "must be an integer"),
        (soup((5, 5)), [1, 2], r"history\(board, at="),
        (np.stack([soup((5, 5)), 2 * soup((5, 5))]), [1, 0], r"cell \(1, "),
    ],
)
def test_bad_counts_change_nothing(board, counts, cause):
    before = board.copy()
    with pytest.raises((TypeError, ValueError), match=cause):
        fastlife.step(board, counts)
    assert_array_equal(board, before)


def test_a_history_of_the_plane():
    universe = fastlife.Universe(GLIDER, rule="B36/S23")
    frames = fastlife.history(universe, at=[0, 3, 8], window=(-2, -3, 9, 9), alive=255)
    assert [live_cells(frame == 255, -2, -3) for frame in frames] == [
        world_after(GLIDER, n, "B36/S23") for n in (0, 3, 8)
    ]
    assert universe.generation == 0
    with pytest.raises(TypeError, match="give a window"):
        fastlife.history(universe, 3)
    with pytest.raises(ValueError, match="leave out rule and boundary"):
        fastlife.history(universe, 3, window=(0, 0, 1, 1), boundary="wrap")
    with pytest.raises(ValueError, match="slice the frames"):
        fastlife.history(CELLS, 3, window=(0, 0, 1, 1))


def test_tables_have_a_row_for_each_board_and_sample():
    stack = soup((2, 3, 6, 7))
    frame = pd.DataFrame(fastlife.series(stack, 4, every=2).table())
    assert list(frame) == ["board", "generation", "population", "activity"]
    assert frame.board.tolist() == np.repeat(range(6), 3).tolist()
    one = pd.DataFrame(fastlife.series(stack[1, 1], 4, every=2).table())
    assert one.generation.tolist() == [0, 2, 4]
    assert_array_equal(frame[frame.board == 4].drop(columns="board"), one)

    fates = fastlife.settle(stack)
    frame = pd.DataFrame(fates.table())
    assert list(frame) == ["board", *fates._fields]
    assert frame.iloc[4].tolist() == [4, *(column[1, 1] for column in fates)]
    assert len(fastlife.settle(stack[0, 0]).table()) == 1
