"""`step` inside users' own compiled functions."""

import itertools

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels.families import tuning
from tests.reference import board_after
from tests.support import LOPSIDED, beside_locked_pages, python, soup

SHAPES = [*itertools.product([1, 2, 3, 5], repeat=2), (9, 64), (7, 131), (3, 1100)]
AROUND_VECTORS = [whole + more for whole in (16, 32, 48, 64, 96, 128, 192) for more in (-1, 0, 1)]


@numba.njit(nogil=True)
def advance(board, generations):
    fastlife.step(board, generations)


def compiled(rule, boundary, alive):
    return numba.njit(
        lambda board: fastlife.step(board, 3, rule=rule, boundary=boundary, alive=alive)
    )


def test_boards_of_any_shape():
    for shape, generations in itertools.product(SHAPES, (0, 1, 4)):
        board = soup(shape)
        advance(board, generations)
        assert_array_equal(board, board_after(soup(shape), generations))
    advance(soup((0, 5)), 1)
    advance(soup((5, 0)), 1)


def test_bytes_of_every_width_around_whole_vectors():
    for height, width in itertools.product((4, 5), AROUND_VECTORS):
        for board in beside_locked_pages((height, width), np.uint8):
            board[:] = soup(board.shape)
            advance(board, 2)
            advance(board, 1)
            assert_array_equal(board, board_after(soup(board.shape), 3))


def test_a_bad_byte_is_found_wherever_it_is():
    for place in np.ndindex(5, 131):
        board = soup((5, 131))
        board[place] = 128
        with pytest.raises(ValueError, match=rf"cell \({place[0]}, {place[1]}\) is 128"):
            advance(board, 1)
        board[place] = soup((5, 131))[place]
        assert_array_equal(board, soup((5, 131)))


@pytest.mark.parametrize("generations", [1, 2])
@pytest.mark.parametrize("width", [5, 64, 300])
def test_a_bad_byte_is_found_at_any_alignment(width, generations):
    for start, column in itertools.product(range(64), range(width)):
        memory = np.zeros(start + width, np.uint8)
        board = memory[start:].reshape(1, width)
        board[0, column] = 2
        with pytest.raises(ValueError, match=rf"cell \(0, {column}\) is 2"):
            advance(board, generations)


@pytest.mark.parametrize("generations", [0, 1, 5])
def test_a_bad_cell_is_named_and_nothing_changes(generations):
    for place in (0, 0), (4, 33), (8, 69):
        board = soup((9, 70))
        board[place] = 2
        before = board.copy()
        with pytest.raises(ValueError, match=rf"cell \({place[0]}, {place[1]}\) is 2, but cells"):
            advance(board, generations)
        assert_array_equal(board, before)
    with pytest.raises(ValueError, match="generations must be 0 or more"):
        advance(soup((3, 3)), -1)


@pytest.mark.slow
@pytest.mark.parametrize("boundary", ["dead", "wrap", "alive"])
@pytest.mark.parametrize("shape", [(1, 1 << 22), (2049, 2111), (65536, 65)])
def test_a_board_that_is_checked_as_it_is_stepped(boundary, shape):
    step = numba.njit(lambda board: fastlife.step(board, boundary=boundary))
    whole = np.pad(soup(shape), 1, constant_values=7)
    board = whole[1:-1, 1:-1]
    assert board.size >= tuning.UNDO_LOG_MIN_CELLS
    height, width = shape
    places = [(0, 0), (height // 2, width - 20), (height - 1, width - 1)]
    for (y, x), bad in itertools.product(places, (2, 3, 255)):
        good, board[y, x] = board[y, x], bad
        before = whole.copy()
        with pytest.raises(ValueError, match=rf"cell \({y}, {x}\) is {bad}"):
            step(board)
        assert_array_equal(whole, before)
        board[y, x] = good
    step(board)
    expected = board_after(soup(shape), 1, boundary=boundary)
    assert_array_equal(whole, np.pad(expected, 1, constant_values=7))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "boundary", "alive", "dtype"),
    [
        ("HighLife", ("mirror", "wrap"), 255, np.uint8),
        ("B03/S23", "alive,reflect", 1, np.int64),
        ("B03/S238", "alive,reflect", 1, np.uint8),
        ("B3678/S034678", "wrap", 1, bool),
        ("HighLife", "mirror,alive", 1, np.int8),
        ("B2/S", "reflect,mirror", 1, np.uint8),
        (LOPSIDED, "klein", 1, bool),
        (LOPSIDED, "alive,mirror", 1, np.int16),
    ],
)
def test_rules_edges_and_dtypes(rule, boundary, alive, dtype):
    step = compiled(rule, boundary, alive)
    named = fastlife.Board.empty((1, 1), rule=rule).rule
    sides = tuple(boundary.split(",")) if "," in boundary else boundary
    for shape in SHAPES:
        board = (soup(shape) * alive).astype(dtype)
        step(board)
        assert_array_equal(board, alive * board_after(soup(shape), 3, named, sides))


@pytest.mark.slow
def test_a_window_of_bytes_is_checked_apart_from_its_border():
    whole = np.pad(soup((9, 70)), 1, constant_values=7)
    advance(whole[1:-1, 1:-1], 2)
    assert_array_equal(whole, np.pad(board_after(soup((9, 70)), 2), 1, constant_values=7))
    with pytest.raises(ValueError, match=r"cell \(0, 70\) is 7"):
        advance(whole[1:-1, 1:], 2)


@pytest.mark.slow
def test_views_and_negative_zeros():
    for view in np.s_[1:-1, 2:-2], np.s_[::-1, ::2], np.s_[::2, ::-1]:
        whole = np.where(soup((20, 90)), 1.0, -0.0)
        expected = whole.copy()
        expected[view] = board_after(soup((20, 90))[view], 2)
        advance(whole[view], 2)
        assert_array_equal(whole, expected)
    whole[2, 2] = np.nan
    before = whole.tobytes()
    with pytest.raises(ValueError, match=r"cell \(2, 1\) is nan"):
        advance(whole[:, ::2], 1)
    assert whole.tobytes() == before


@pytest.mark.slow
def test_in_a_parallel_loop_that_is_cached_and_is_the_first_to_name_step(tmp_path):
    (tmp_path / "mine.py").write_text("""
import numba, fastlife

@numba.njit(parallel=True, nogil=True, cache=True)
def each(stack):
    for n in numba.prange(len(stack)):
        fastlife.step(stack[n], 5, rule="B36/S23", boundary="wrap")
""")
    script = f"""
        import sys; sys.path.insert(0, {str(tmp_path)!r})
        from mine import each
        from tests.reference import board_after
        from tests.support import soup
        stack = soup((40, 9, 70))
        expected = [board_after(board, 5, "B36/S23", "wrap") for board in stack]
        each(stack)
        print((stack == expected).all(), len(each.stats.cache_hits))
    """
    assert [python(script, PYTHONWARNINGS="error") for _ in range(2)] == ["True 0", "True 1"]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda board, _: fastlife.step(board[0]), "takes a 2-D array"),
        (lambda board, _: fastlife.step(board, 1.5), "generations must be an integer"),
        (lambda board, rule: fastlife.step(board, rule=rule), "needs a constant for rule"),
        (lambda board, _: fastlife.step(board, rule="/2/3"), "only two-state rules"),
        (lambda board, _: fastlife.step(board, rule="B9/S23"), "B9/S23"),
        (lambda board, _: fastlife.step(board, boundary=":T3,3"), "no grid of Golly's"),
        (lambda board, _: fastlife.step(board, threads=2), "caller's thread"),
    ],
)
def test_what_it_cannot_do_is_refused_while_compiling(function, cause):
    with pytest.raises((numba.TypingError, ValueError), match=cause):
        numba.njit(function)(soup((3, 3)), "B3/S23")
