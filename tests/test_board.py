"""`Board`: making, comparing and copying one."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest

from fastlife import Board

pytestmark = pytest.mark.usefixtures("eager_slicing")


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
