"""Boards whose live cells are not 1."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastlife import evolve, step
from tests.reference import GLIDER
from tests.support import CELLS, NEXT

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kernel", ["serial", "bitpacked"])
@pytest.mark.parametrize(
    ("dtype", "alive"),
    [("u1", 255), ("i1", -1), (">u2", 65535), ("f4", 0.1), ("f8", -1), ("u8", 2**64 - 1), ("g", 2)],
)
def test_any_value_can_be_alive(kernel, dtype, alive):
    one = np.array([alive], object).astype(dtype)[0]
    for arrange in (np.copy, np.asfortranarray, lambda a: a[::-1], lambda a: np.stack([a, a])):
        board = arrange((CELLS * one).astype(dtype))
        result = evolve(board, alive=alive, kernel=kernel)
        step(board, alive=alive, kernel=kernel)
        assert_array_equal([board, result], [arrange(NEXT * one)] * 2)


@pytest.mark.parametrize("alive", [255, 1000, 0.5])
def test_lists_with_another_live_value(alive):
    board = [[alive if cell else 0 for cell in row] for row in CELLS]
    result = evolve(board, alive=alive)
    step(board, alive=alive)
    assert board == result == (NEXT.astype(int) * alive).tolist()


@pytest.mark.parametrize(
    ("board", "alive", "error", "message"),
    [
        (CELLS * 255, 1, ValueError, "is 255, but cells must be 0 or 1; .* pass alive=255"),
        ((CELLS * 255).tolist(), 1, ValueError, "pass alive=255"),
        (CELLS, 255, ValueError, "is 1, but cells must be 0 or 255$"),
        (CELLS, 256, ValueError, "dtype uint8 cannot hold"),
        (CELLS, 0.5, ValueError, "dtype uint8 cannot hold"),
        (CELLS.astype(bool), 255, ValueError, "dtype bool cannot hold"),
        (CELLS.astype("f2"), 1e9, ValueError, "dtype float16 cannot hold"),
        (CELLS, 0, ValueError, "other than 0"),
        (CELLS, float("nan"), ValueError, "finite"),
        (CELLS, "255", TypeError, "alive must be a number"),
        (set(GLIDER), 255, ValueError, "alive must be 1"),
    ],
)
def test_a_wrong_live_value(board, alive, error, message):
    for use in (step, evolve):
        with pytest.raises(error, match=message):
            use(board, alive=alive)
