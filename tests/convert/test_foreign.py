"""Other libraries' arrays."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastlife import Board, Universe, evolve, history, settle, step
from tests.reference import board_after
from tests.support import CELLS, NEXT, live_cells

pytestmark = pytest.mark.filterwarnings("error")


class Tensor:
    """Shares its memory by DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Unversioned(Tensor):
    """Has the DLPack of before 1.0, which cannot say that memory is immutable, as JAX's is."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class OldTorch(Unversioned):
    def __array__(self, dtype=None, copy=None):
        return self.array


class Copying(Unversioned):
    def __array__(self, dtype=None, copy=None):
        return self.array.copy()


needs_dlpack_1 = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="this NumPy never writes by DLPack"
)


@needs_dlpack_1
def test_shared_memory_is_stepped_in_place():
    c_array = (ctypes.c_float * 70 * 9)()
    for wrap in (memoryview, Tensor, OldTorch, lambda a: Tensor(a.T), lambda _: c_array):
        array = np.asarray(c_array)
        array[:] = CELLS
        for expected in (NEXT, board_after(NEXT), board_after(NEXT, 2)):
            step(wrap(array))
            assert_array_equal(array, expected)


@needs_dlpack_1
@pytest.mark.parametrize(
    ("wrap", "writeable"),
    [(memoryview, False), (Tensor, False), (Unversioned, True), (Copying, True)],
)
def test_memory_that_is_not_ours_to_write_is_refused(wrap, writeable):
    cells = CELLS.copy()
    cells.flags.writeable = writeable
    with pytest.raises(ValueError, match=r"read-only.* use evolve"):
        step(wrap(cells))
    assert_array_equal(cells, CELLS)


@pytest.mark.parametrize("wrap", [memoryview, Tensor, Unversioned])
def test_whatever_reads_cells_takes_shared_memory(wrap):
    cells = wrap(CELLS.copy())
    assert_array_equal(evolve(cells), NEXT)
    assert_array_equal(Board(cells), CELLS)
    assert Universe.from_array(cells).cells() == live_cells(CELLS)
    assert_array_equal(history(cells, 1), [CELLS, NEXT])
    assert_array_equal(history([cells, cells], 1)[1], [NEXT, NEXT])
    assert settle([cells], 1).population == [NEXT.sum()]
    board = Board.empty(CELLS.shape)
    board[:, :] = cells
    assert_array_equal(board, CELLS)


def test_memory_that_is_not_shared_is_refused():
    (frozen := CELLS.copy()).flags.writeable = False
    with pytest.raises(TypeError, match="Unversioned does not share its memory"):
        step(Unversioned(frozen))
