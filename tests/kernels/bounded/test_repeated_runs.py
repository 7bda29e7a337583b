"""Short runs of a `Board` that repeat the last kernel call."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board, Noise
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.circuits import loops, tables
from tests.reference import board_after
from tests.support import boundaries, layout, seeds, soup


@pytest.mark.parametrize(("shape", "name"), [((20, 20), "banded"), ((700, 700), "sliced")])
def test_short_runs_of_one_length_seldom_choose(spy, shape, name):
    board, slow_calls = Board(cells := soup(shape)), spy(Bitboard, "advance")
    for _ in range(12):
        board.step(5)
    assert len(slow_calls) <= 4
    assert (board.generation, layout(board)) == (60, name)
    assert_array_equal(board, board_after(cells, 60))


@given(
    st.sampled_from([(9, 9), (70, 300), (400, 400)]),
    seeds,
    boundaries,
    st.lists(st.tuples(st.sampled_from([0, 1, 2, 7]), st.booleans()), min_size=3, max_size=5),
)
@settings(max_examples=20)
def test_repeated_runs_follow_changes_of_length_and_edits(shape, seed, boundary, runs):
    board = Board(cells := soup(shape, seed), boundary=boundary)
    for length, then_edit in runs:
        for _ in range(3):
            board.step(length)
        cells = board_after(cells, 3 * length, boundary=boundary)
        assert board.population == cells.sum()
        if then_edit:
            board[4, 2:7] = cells[4, 2:7] = 1
    assert board.generation == 3 * sum(length for length, _ in runs)
    assert_array_equal(board, cells)


def test_repeated_runs_in_tiles_go_all_the_way_while_tiles_wake():
    board = Board.empty((2048, 2048))
    board.step(400)
    for _ in range(2):
        board.step(10)
    board[1000, 100:1900] = 1
    for _ in range(5):
        board.step(10)
    assert (board.generation, layout(board)) == (470, "tiled")


def test_repeated_runs_between_reads_count_towards_a_rules_own_gates():
    board = Board(soup((512, 512)), rule="B357/S238")
    updates_left = tables._kept(board._pattern.rule).updates_left
    before = updates_left[loops.GRID]
    for _ in range(6):
        board.step(30)
    board.to_array()
    board.step(30)
    assert before - updates_left[loops.GRID] >= 210 * 512 * 512


def test_generations_with_noise_are_not_taken_for_repeated_runs():
    board = Board(soup((512, 512)), rule="B357/S237")
    updates_left = tables._kept(board._pattern.rule).updates_left
    for _ in range(3):
        board.step(30)
    board.step(200, noise=Noise(birth=0.01, seed=1))
    before = updates_left[loops.GRID]
    board.step(30)
    assert before - updates_left[loops.GRID] < 200 * 512 * 512


@pytest.mark.parametrize("generations", [True, 1.0])
def test_a_repeated_run_still_refuses_a_bad_length(generations):
    board = Board(soup((9, 9)))
    for _ in range(3):
        board.step()
    with pytest.raises(TypeError, match="generations"):
        board.step(generations)
    assert board.generation == 3


def test_a_repeated_run_still_shows_its_bar(capsys):
    board = Board(soup((9, 9)))
    for _ in range(3):
        board.step(5)
    board.step(5, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("interruption", [lambda board: board.step(3), Board.to_array])
def test_steps_that_go_out_of_date_while_a_thread_waits_for_the_lock_are_gone(interruption):
    board = Board(soup((512, 512)))
    for _ in range(4):
        board.step(30)
    seen_before_waiting = board._pattern.storage.repeats
    assert len(list(itertools.islice(seen_before_waiting.steps, 1))) == 1
    interruption(board)
    assert not list(seen_before_waiting.steps)
