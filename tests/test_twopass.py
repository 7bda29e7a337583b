"""The classic solution, and its twin in vectors."""

import ast
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

import fastlife
from fastlife import _twopass
from tests.reference import board_after
from tests.support import seeds, sides, soup


@given(sides, sides, seeds)
@settings(max_examples=40)
def test_the_twins_agree_with_each_other_and_the_reference(eager_threads, height, width, seed):
    cells = soup((height, width), seed).astype(np.int8)
    classic = cells.copy()
    _twopass.step(classic)
    assert_array_equal(classic, board_after(cells))
    assert_array_equal(classic, fastlife.evolve(cells, kernel="serial"))
    assert_array_equal(classic, fastlife.evolve(cells, kernel="parallel"))


def test_the_classic_needs_only_numpy_and_public_numba():
    source = ast.parse(Path(_twopass.__file__).read_text(encoding="utf-8"))
    imports = [ast.unparse(node) for node in ast.walk(source) if "Import" in type(node).__name__]
    assert {line.split()[1] for line in imports} == {"numba", "numpy", "numpy.typing"}


@pytest.mark.parametrize("kernel", ["serial", "parallel"])
def test_two_pass_kernels_need_no_second_board(kernel):
    board = fastlife.evolve(soup((999, 999)), kernel=kernel)
    tracemalloc.start()
    fastlife.step(board, kernel=kernel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 999
