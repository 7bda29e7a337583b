"""`Board`, and the rows and strips behind it."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board
from fastlife._kernels import tuning
from fastlife._kernels.bounded.bitboard import Bitboard

from .reference import board_after
from .support import boundaries, layout, rules, seeds, sides, soup

# Each of these folds into strips, at every width of vector.
FOLDED = [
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


@pytest.fixture(autouse=True)
def prompt_strips(monkeypatch):
    monkeypatch.setattr(tuning, "CONVERSION_CALLS_COST", 0)


@given(st.sampled_from(FOLDED), seeds, rules, boundaries, st.sampled_from([1, 2]), st.data())
@settings(max_examples=40)
def test_long_runs_of_large_boards(eager_threads, shape, seed, rule, boundary, threads, data):
    cells = soup(shape, seed)
    board = Board(cells, rule=rule, boundary=boundary)
    steps = data.draw(st.permutations([1, 2, 13]))
    for n in steps:
        board.step(n, threads=data.draw(st.sampled_from([1, threads])))
        assert layout(board) == "strips" or n < 13
    expected = board_after(cells, sum(steps), rule, boundary)
    assert_array_equal(board, expected)
    assert (board.generation, board.population) == (sum(steps), expected.sum())


def test_edits_between_long_runs():
    cells = soup((300, 300))
    board = Board(cells)
    for n in (20, 1, 20):
        board.step(n)
        assert layout(board) == ("strips" if n == 20 else "rows")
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
    assert (board.population, layout(board)) == (board_after(cells, 20).sum(), "strips")
    board.step()  # a short run between two looks
    assert layout(board) == "rows"
    assert_array_equal(board, board_after(cells, 21))


def indices(side):
    return st.integers(-side, side - 1) | st.slices(side)


@given(sides, sides, st.data())
def test_indexing_is_numpys(height, width, data):
    cells = soup((height, width))
    board = Board(cells)
    key = data.draw(st.tuples(indices(height), indices(width)) | indices(height))
    assert np.shape(board[key]) == cells[key].shape
    assert_array_equal(board[key], cells[key])
    board[key] = cells[key] = data.draw(st.sampled_from([0, 1, soup(cells[key].shape, 1)]))
    assert_array_equal(board, cells)
    assert board.population == cells.sum()


def test_cells_read_one_at_a_time():
    cells = soup((3, 131), 5)
    board = Board(cells)
    seen = [[board[row, column] for column in range(131)] for row in range(3)]
    assert seen == cells.tolist()
    assert {type(cell) for row in seen for cell in row} == {int}
    for outside in [(3, 0), (0, 131)]:
        with pytest.raises(IndexError, match="is outside a board"):
            board[outside]


@pytest.mark.parametrize(
    ("key", "value", "error", "message"),
    [
        ((4, 0), 1, IndexError, "row 4 is outside"),
        ((0, -6), 1, IndexError, "column -6 is outside"),
        ((0, 0, 0), 1, IndexError, "2 axes"),
        ((0.5, 0), 1, TypeError, "row index"),
        ((0, 0), 2, ValueError, "0 or 1"),
        (np.s_[:2, :2], [[1, 1], [1, 3]], ValueError, r"cell \(1, 1\) is 3"),
        (np.s_[:2, :2], np.ones((3, 3)), ValueError, "cannot assign"),
    ],
)
def test_bad_assignments_change_nothing(key, value, error, message):
    board = Board.empty((4, 5))
    with pytest.raises(error, match=message):
        board[key] = value
    assert board.population == 0


def documented_random_cell(seed, density, row, column):
    def draw(key, n):
        x = (key + (n + 1) * 0x9E3779B97F4A7C15) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    key = draw(draw(draw(seed, 0), row), column // 64)
    number = sum((draw(key, k) >> column % 64 & 1) << 31 - k for k in range(32))
    return int(number < round(density * 2**32))


@pytest.mark.parametrize(
    ("seed", "density"), [(0, 0.5), (7, 0.3), (2**64 - 1, 1), (1, 0), (2, 0.99)]
)
def test_random_cells_follow_the_published_mapping(eager_threads, seed, density):
    expected = [[documented_random_cell(seed, density, r, c) for c in range(70)] for r in range(4)]
    assert Board.random((4, 70), density, seed=seed).to_array().tolist() == expected
    assert Board.random((99, 999), density, seed=seed)[:4, :70].tolist() == expected


def test_random_boards_look_random():
    cells = Board.random((1000, 1000), 0.3, seed=1).to_array()
    for pair in (
        cells[1:] & cells[:-1],
        cells[:, 1:] & cells[:, :-1],
        cells[:, 64:] & cells[:, :-64],
    ):
        assert pair.mean() == pytest.approx(0.09, abs=0.002)
    assert Board.random((9, 99)) != Board.random((9, 99))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Board.random((4, 4), 1.5), ValueError, "density"),
        (lambda: Board.random((4, 4), float("nan")), ValueError, "density"),
        (lambda: Board.random((4, 4), seed=-1), ValueError, "seed"),
        (lambda: Board.random((4, 4), seed=2**64), ValueError, "seed"),
        (lambda: Board.empty(4), TypeError, "shape"),
        (lambda: Board.empty((10**9, 10**9)), MemoryError, "1000000000 × 1000000000"),
        (lambda: Board(np.zeros((2, 2, 2))), ValueError, "2 dimensions"),
        (lambda: Board(None), TypeError, "returns nothing"),
    ],
)
def test_bad_boards(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize("shape", [(0, 0), (0, 7), (7, 0)])
def test_boards_with_no_cells(shape):
    board = Board.random(shape)
    board.step(3)
    assert (board.to_array().shape, board.population, board.generation) == (shape, 0, 3)


@pytest.mark.parametrize("clone", [Board.copy, copy.copy, lambda b: pickle.loads(pickle.dumps(b))])
def test_copies_are_equal_and_independent(clone):
    board = Board.random((300, 270), seed=1, rule="B36/S23", boundary="wrap")
    board.step(20)
    twin = clone(board)
    assert (twin, twin.generation, twin.rule, twin.boundary) == (board, 20, "B36/S23", "wrap")
    twin.step()
    assert twin != board
    assert Board(board) != board  # another rule


def test_a_big_board_is_never_expanded():
    def use(side):
        board = Board.random((side, side), seed=1)
        for n in (1, 20, 1):
            board.step(n, threads=1)
            assert board.population > board[5:50, :].sum() > 0

    use(4096)
    tracemalloc.start()
    use(16384)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 8 * peak / 16384**2 < 2.2
