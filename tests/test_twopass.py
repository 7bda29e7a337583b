"""The classic two-pass solution, and its tuned twin in vectors."""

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
    imported = set()
    for node in ast.walk(source):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module)
    assert imported == {"numba", "numpy", "numpy.typing"}


@pytest.mark.parametrize("kernel", ["serial", "parallel"])
def test_two_pass_kernels_need_no_second_board(kernel):
    side = 999
    board = fastlife.evolve(soup((side, side)), kernel=kernel)  # which also loads the kernel
    tracemalloc.start()
    fastlife.step(board, kernel=kernel)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 20 * side
