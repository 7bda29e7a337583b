"""The compiled loops that read and write lists of lists."""

import sys

from fastlife._kernels.cells import pylists
from tests.support import needs_structs, soup


@needs_structs
def test_writing_lists_counts_references_exactly():
    # 0, 1, False and True are immortal from Python 3.12, so other objects stand in for them.
    dead, alive = object(), object()
    board = [[dead] * 30 for _ in range(30)]
    dead_references = sys.getrefcount(dead)
    alive_references = sys.getrefcount(alive)

    for seed in range(5):
        cells = soup((30, 30), seed).view("i1")
        pylists.write_lists(id(board), id(dead), id(alive), cells)

    population = int(cells.sum())
    assert sys.getrefcount(dead) == dead_references - population
    assert sys.getrefcount(alive) == alive_references + population
