"""Arrays and other containers of any dtype and layout, and those that are refused."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import fastlife
from fastlife import evolve, step
from tests.reference import board_after
from tests.support import every_kernel, soup

LAYOUTS = {
    "plain": lambda a: a,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda a: np.ndarray(a.shape, a.dtype, bytearray(b"." + a.tobytes()), 1),
}


@pytest.mark.parametrize("kernel", ["serial", "bitpacked"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_dtypes_and_layouts(kernel, layout):
    for dtype in "? i1 u1 i2 >u2 f2 >f2 u4 >i4 f4 >f4 i8 >u8 f8 >f8 g".split():
        board = LAYOUTS[layout](soup((9, 70)).astype(dtype))
        before = board.copy()
        expected = board_after(board, 3)
        result = evolve(board, 3, kernel=kernel, threads=1)
        assert result.dtype == board.dtype
        assert_array_equal(result, expected)
        assert_array_equal(board, before)
        step(board, 3, kernel=kernel, threads=1)
        assert_array_equal(board, expected)


@every_kernel
def test_other_spellings_of_0_and_1(kernel):
    cells = soup((12, 80))
    assert_array_equal(evolve((cells * 255).view(bool), kernel=kernel), board_after(cells))
    if kernel != "parallel":
        assert_array_equal(evolve(np.where(cells, 1.0, -0.0), kernel=kernel), board_after(cells))


def test_a_memory_map_is_stepped_in_its_file(tmp_path):
    np.save(tmp_path / "b.npy", soup((400, 400)))
    step(np.load(tmp_path / "b.npy", mmap_mode="r+"), 2)
    assert_array_equal(np.load(tmp_path / "b.npy"), board_after(soup((400, 400)), 2))


def test_other_containers():
    cells = soup((5, 8)).astype(np.int64)
    expected = board_after(cells)

    class Frame:
        def __array__(self, dtype=None, copy=None):
            return cells

    assert_array_equal(evolve(Frame()), expected)
    assert evolve(tuple(map(tuple, cells.tolist()))) == tuple(map(tuple, expected.tolist()))
    assert evolve([[1, 1, 1]] * 3) == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
    assert_array_equal(evolve(np.broadcast_to(cells, (5, 8))), expected)
    step(list(cells))
    assert_array_equal(cells, expected)


@pytest.mark.parametrize("shape", [(0,), (0, 0), (0, 5), (5, 0), (0, 3, 3), (2, 0, 3)])
def test_empty_arrays_are_left_alone(shape):
    step(np.zeros(shape))
    assert evolve(np.zeros(shape)).shape == shape


@every_kernel
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("dtype", "value"), [("u1", 2), ("u1", 255), ("i1", -1)])
@pytest.mark.parametrize("place", [(0, 0), (7, 64), (29, 69)])
def test_a_bad_cell_is_named(kernel, order, dtype, value, place):
    board = soup((30, 70)).astype(dtype, order)
    board[place] = value
    before = board.copy()
    with pytest.raises(ValueError, match=rf"cell \({place[0]}, {place[1]}\) is {value},"):
        step(board, kernel=kernel)
    assert_array_equal(board, before)


@pytest.mark.parametrize(
    ("board", "error", "message"),
    [
        ([[0, 1], [1, 2]], ValueError, r"cell \(1, 1\) is 2"),
        ([[0, 256]], ValueError, r"cell \(0, 1\) is 256"),
        ([[0, 0.5]], ValueError, "is 0.5"),
        ([[0, "1"]], TypeError, "is '1'"),
        ([[0, None]], TypeError, "is None"),
        ([[0, 1], [1]], ValueError, "ragged: row 1"),
        ([[0] * 3] * 3, ValueError, "rows 0 and 1 are the same object"),
        ([[0], 1], TypeError, "row 1 must be a list"),
        ([[0], (1,)], TypeError, "row 1 is a tuple"),
        ([0, 1], TypeError, "row 0 must be a list"),
        (["01"], TypeError, "row 0 must be a list"),
        ([(0, 1)], TypeError, "tuple"),
        (((0, 1),), TypeError, "not tuple"),
        (None, TypeError, "step works in place and returns nothing"),
        (np.array([[0, 256]]), ValueError, "is 256"),
        (np.array([[0, np.nan]]), ValueError, "is nan"),
        (np.zeros(3), ValueError, "2 dimensions"),
        (np.array([["0"]]), TypeError, "dtype"),
        (np.zeros((2, 2), complex), TypeError, "dtype"),
        (np.frombuffer(bytes(4), "u1").reshape(2, 2), ValueError, "read-only"),
        (as_strided(np.ones(9, "u1"), (3, 3), (1, 1)), ValueError, "overlaps itself"),
        (as_strided(np.ones(99, "u1"), (3, 3), (8, 16)), ValueError, "overlaps itself"),
    ],
)
def test_bad_boards(board, error, message):
    before = repr(board)
    with pytest.raises(error, match=message):
        step(board)
    assert repr(board) == before


def test_interleaved_axes_that_do_not_overlap_are_fine():
    board = as_strided(np.ones(99, "u1"), (3, 3), (3, 4))
    step(board)
    assert board.tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]


@pytest.mark.parametrize(
    "use",
    [
        step,
        evolve,
        fastlife.settle,
        fastlife.Board,
        fastlife.Universe.from_array,
        lambda cells: step(list(cells)),
        lambda cells: fastlife.Board.empty((3, 3)).__setitem__(slice(None), cells),
    ],
)
def test_masked_cells_are_refused(use):
    cells = np.ma.array(np.ones((3, 3), np.uint8), mask=np.arange(9) == 5)
    with pytest.raises((ValueError, TypeError), match=r"cell \(1, 2\) is masked"):
        use(cells)
    assert cells.data.all()
    cells.mask = False
    use(cells)
