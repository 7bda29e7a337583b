"""Every kind of edge, in every engine, under rules that can tell one way from another."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, evolve
from fastlife._kernels.bounded import tuning
from tests.reference import board_after, fate
from tests.support import LOPSIDED, SIDES, TWISTS, fitted, layout, rules, seeds, sides, soup

PAIRS = [f"{down},{across}" for down in SIDES for across in SIDES]
every_kind = st.sampled_from(["klein", *TWISTS]) | st.sampled_from(PAIRS)


@given(every_kind, sides, sides, seeds, rules, st.sampled_from("CF"), st.sampled_from([1, 2, 5]))
@settings(max_examples=300)
def test_the_three_kernels(eager_threads, kind, height, width, seed, rule, order, n):
    shape, boundary = fitted(kind, height, width)
    cells = np.asarray(soup(shape, seed), ["u1", "f8"][seed % 2], order)
    expected = board_after(cells, n, rule, boundary)
    for kernel in ("serial", "parallel", "bitpacked"):
        assert_array_equal(evolve(cells, n, rule=rule, boundary=boundary, kernel=kernel), expected)


@given(every_kind, st.integers(1, 7), st.integers(1, 7), seeds, st.lists(rules, min_size=1))
def test_stacks_with_a_rule_for_each_board(kind, height, width, seed, some):
    shape, boundary = fitted(kind, height, width)
    stack, each = soup((20, 1, *shape), seed), (some * 20)[:20]
    pairs, options = list(zip(stack[:, 0], each, strict=True)), {"rule": each, "boundary": boundary}
    expected = [[board_after(board, 3, rule, boundary)] for board, rule in pairs]
    assert_array_equal(evolve(stack, 3, **options), expected)
    assert_array_equal(fastlife.series(stack, 3, **options)[1][-1], np.sum(expected, (2, 3)))
    fates = np.reshape(fastlife.settle(stack, 9, **options), (4, -1)).T
    assert_array_equal(fates, [fate(board, 9, rule, boundary) for board, rule in pairs])


@pytest.mark.parametrize("boundary", PAIRS)
@pytest.mark.parametrize("ring", [0, 1 << 21], ids=["wavefront", "ring"])
def test_partitions_whose_last_band_and_strip_are_any_size(
    eager_threads, monkeypatch, boundary, ring
):
    monkeypatch.setattr(tuning, "RING_CELLS", ring)
    monkeypatch.setattr(tuning, "THREAD_MIN_GRID_ROWS", 2)
    monkeypatch.setattr(tuning, "CONVERSION_CALLS_COST", 0)
    for shape in [(513, 257), (510, 258), (512, 256), (1, 70_000), (2, 70_001), (4097, 1)]:
        board = Board(cells := soup(shape), rule=LOPSIDED, boundary=boundary)
        board.step(13, threads=1 if ring else 2)
        assert layout(board) == "sliced" or min(shape) < 3
        assert_array_equal(board, board_after(cells, 13, LOPSIDED, boundary))


@pytest.mark.parametrize("kind", TWISTS)
def test_a_long_run_with_twisted_edges(eager_tiles, kind):
    shape, boundary = fitted(kind, 130, 270)
    board = Board(cells := soup(shape), rule=LOPSIDED, boundary=boundary)
    expected = board_after(cells, 14, LOPSIDED, boundary)
    assert board.series(14).population[-1] == expected.sum()
    assert_array_equal(board, expected)


@pytest.mark.parametrize("kind", [":T{w},{h}+5", ":K{w},{h}*+1", ":C{w},{h}", ":S{h}"])
def test_twisted_sides_in_many_chunks(eager_threads, monkeypatch, kind):
    """Threads' shares, and so their chunks, may start inside a row."""
    monkeypatch.setattr(tuning, "CACHE_BLOCK_WORDS", 0)
    for size in [(43, 1), (45, 64), (131, 129), (37, 321), (35, 512), (50, 961), (39, 6209)]:
        shape, boundary = fitted(kind, *size)
        expected = board_after(cells := soup(shape), 3, LOPSIDED, boundary)
        for threads in (1, 2):
            board = Board(cells, rule=LOPSIDED, boundary=boundary)
            board.step(3, threads=threads)
            assert_array_equal(board, expected)


@pytest.mark.parametrize("kind", [":T67+{},66", ":T67,66+{}"])
def test_a_shifted_side_may_wrap_round_anywhere(kind):
    cells = soup((66, 67))
    for boundary in map(kind.format, range(1, 67)):
        board = Board(cells, rule=LOPSIDED, boundary=boundary)
        board.step()
        assert_array_equal(board, board_after(cells, 1, LOPSIDED, boundary))


def test_borrowed_scratch_forgets_the_last_rule():
    cells = soup((20, 30))
    for rule in ("B3/S23", "B3/S23", "B2/S", "B3/S23"):
        later = fastlife.evolve(cells, rule=rule, boundary="klein", kernel="bitpacked")
        assert_array_equal(later, board_after(cells, 1, rule, "klein"))
