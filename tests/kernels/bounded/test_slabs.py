"""A sliced board as a ring for each thread."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.partition import best_partition
from fastlife._kernels.bounded.slabs import cut_into_slabs
from fastlife._kernels.bounded.sliced import Sliced, takes_rings, useful_threads
from fastlife._kernels.cells.bits import pack_bits
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import host
from fastlife._kernels.machine.processor import BITS
from fastlife._model.edges import DEAD_EDGES, Axis, Edges
from fastlife._model.rule import LIFE
from tests.reference import board_after
from tests.support import boundaries, check_series, rules, seeds, soup

# Their slabs have many bands or only one, and strips that fill a lane of a vector or do not.
shapes = st.sampled_from([(513, 257), (701, 333), (2061, 65), (163, 4500), (65, 40_000)])
thread_limits = st.sampled_from([2, 3, 5])


@pytest.fixture
def five_cores(monkeypatch):
    monkeypatch.setattr(host, "cores", functools.cache(lambda: 5))


@pytest.fixture
def slabs_used(eager_threads, eager_slicing, five_cores, spy):
    """A function that says how many slabs the last call of a sliced board had."""
    calls = spy(Sliced, "advance")
    return lambda: len(calls[-1][0]._grids)


@given(st.integers(2, 64), st.integers(0, 5000), st.sampled_from(["dead", "wrap"]))
def test_each_row_has_one_owner_and_each_slab_its_overlaps(count, spare_rows, side):
    height = count * tuning.MIN_SLAB_ROWS + spare_rows
    cut = cut_into_slabs(height, 64, Edges(Axis(side), Axis(side)), count)
    owned = [np.arange(slab.first, slab.stop) + slab.top for slab in cut.slabs]
    assert_array_equal(np.concatenate(owned), np.arange(height))
    slab_height = cut.partition.total_height
    overlaps = [rows for slab in cut.slabs for rows in (slab.first, slab_height - slab.stop)]
    if side == "dead":
        assert (overlaps.pop(0), overlaps.pop()) == (0, 0)
    assert set(overlaps) <= {cut.overlap, cut.overlap + 1}
    assert min(map(len, owned)) > max(overlaps) > 0


@given(shapes, seeds, rules, boundaries, thread_limits, st.permutations([1, 2, 35]))
@settings(max_examples=25)
def test_slabs_step_and_are_read_as_one_board(
    slabs_used, shape, seed, rule, boundary, threads, steps
):
    board = Board(cells := soup(shape, seed), rule=rule, boundary=boundary)
    height, width = shape
    board.step(13, threads=threads)
    for n in steps:
        board.step(n, threads=threads if n > 1 else 1)
    assert slabs_used() == min(threads, height // tuning.MIN_SLAB_ROWS)
    expected = board_after(cells, 13 + sum(steps), rule, boundary)
    assert board.population == expected.sum()
    assert [board[y, seed % width] for y in range(height)] == list(expected[:, seed % width])
    assert_array_equal(board, expected)


@pytest.mark.parametrize("boundary", ["dead", "wrap"])
def test_slabs_may_be_read_however_much_of_their_overlap_is_spoilt(slabs_used, boundary):
    board = Board(cells := soup((701, 333)), boundary=boundary)
    for _ in range(tuning.MAX_OVERLAP + 1):
        board.step(tuning.MAX_OVERLAP + 1, threads=3)
        cells = board_after(cells, tuning.MAX_OVERLAP + 1, boundary=boundary)
        assert board.population == cells.sum()
        assert_array_equal(board, cells)
    assert slabs_used() == 3


@given(shapes, seeds, rules, boundaries, thread_limits, st.sampled_from([1, 2, 7, 21]))
@settings(max_examples=12)
def test_series_counts_the_overlaps_once(slabs_used, shape, seed, rule, boundary, threads, every):
    check_series(Board(soup(shape, seed), rule=rule, boundary=boundary), 42, every, threads)
    assert slabs_used() > 1


@pytest.mark.parametrize("rows", [range(0, 5), range(100, 400), range(233, 234), range(690, 700)])
def test_a_sampler_may_count_only_some_rows(slabs_used, rows):
    cells = soup((700, 640))
    board = Bitboard.holding(pack_bits(cells), 640, DEAD_EDGES)
    sampler = Sampler(every=20, activity=False)
    sampler.rows = rows
    board.step(20, LIFE, 3, sampler)
    assert slabs_used() == 3
    assert sampler.take().tolist() == [[board_after(cells, 20)[rows].sum(), 0]]


@pytest.mark.parametrize("threads", [1, 3])
def test_edited_cells_go_back_into_rings_that_have_rotated(slabs_used, spy, threads):
    cells = soup((700, 700))
    board = Board(cells, boundary="wrap")
    made = spy(Sliced, "__init__")
    for row in (0, 233, 699):
        board.step(21, threads=threads)
        cells = board_after(cells, 21, boundary="wrap")
        assert (slabs_used(), board.population) == (threads, cells.sum())
        board[row] = cells[row] = 1
    assert len(made) == 1
    assert_array_equal(board, cells)


def test_spare_slabs_go_after_a_while_or_with_an_edit(slabs_used, monkeypatch):
    monkeypatch.setattr(tuning, "SPARE_SLAB_GENERATIONS", 30)
    board = Board(cells := soup((700, 700)))
    for threads, slabs in [(3, 3), (1, 3), (3, 3), (1, 3), (1, 1), (2, 2)]:
        board.step(20, threads=threads)
        assert slabs_used() == slabs
    cells = board_after(cells, 120)
    board[7, 7] = cells[7, 7] = 1
    board.step(20, threads=1)
    assert slabs_used() == 1
    assert_array_equal(board, board_after(cells, 20))


@pytest.mark.parametrize(
    ("grid_cells", "generations", "threads", "as_rings"),
    [
        (4096, 256, 1, True),
        (8192, 3, 1, True),
        (8192, 4, 2, True),
        (12_288, 256, 4, True),
        (40_960, 1, 5, True),
        (1 << 18, 256, 5, False),
    ],
)
def test_the_choice_of_threads(five_cores, grid_cells, generations, threads, as_rings):
    partition = best_partition(grid_cells * BITS // 1024, 1024, DEAD_EDGES)
    assert useful_threads(partition, generations, thread_limit=None) == threads
    assert takes_rings(partition, threads) == as_rings
