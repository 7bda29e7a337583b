"""The memory that the two-pass kernels use."""

import tracemalloc

import pytest

import fastlife
from tests.support import soup


@pytest.mark.parametrize("kernel", ["serial", "parallel"])
def test_two_pass_kernels_need_no_second_board(kernel):
    board = fastlife.evolve(soup((999, 999)), kernel=kernel)
    tracemalloc.start()
    fastlife.step(board, kernel=kernel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 999
