"""Stepping a folded board (see `fold`) that fits in one core's cache, a generation at a time.

Its grid has so few rows that the halos of `trips` would outnumber them. Here the rows and a halo on
either side are copied to a ring. Each generation overwrites the one before, a row higher, and the
two rows that it leaves free take the next halos.
"""

from fastlife._kernels.machine.jit import helper, inline, monotyped
from fastlife._kernels.machine.vector import LANES, blend, load_bits, splat, store
from fastlife._kernels.tally import Watch
from fastlife._model.aliases import Ints, Words

from .fold import Fold, band_bits, count_row, fill_ghosts, row_at
from .grid import copy_vectors, step_two_rows

Shifted = tuple[int, int]  # a row, and how many bands on from each of its bits to look


def ring_rows(fold: Fold) -> int:
    """The rows of scratch that a ring takes."""
    return fold.height + 2


@inline
def _place(fold: Fold, head: int, y: int) -> int:
    """Where row y is, when row -1 is the ring's row `head`."""
    n = head + y + 1
    return row_at(fold, fold.height + (n if n < fold.height + 2 else n - fold.height - 2))


@helper
def _join(words: Words, row: int, inner: Shifted, band: int, outer: Shifted, fold: Fold) -> None:
    """Copy `inner` to a row. But one band is beyond the board's edge, where `outer` wraps to."""
    edge = band_bits(fold, band, band + 1)
    for x in range(-LANES, (fold.width + 1) * LANES, LANES):
        cells, beyond = load_bits(words, inner[0] + x, inner[1] * fold.strips), splat(0)
        if fold.wraps_down:
            beyond = load_bits(words, outer[0] + x, outer[1] * fold.strips)
        store(words, row + x, blend(edge, beyond, cells))


@inline
def _fill_halos(words: Words, head: int, fold: Fold) -> None:
    height, last = fold.height, fold.bands - 1
    top, bottom = _place(fold, head, 0), _place(fold, head, height - 1)
    board_bottom = _place(fold, head, fold.last_height - 1)
    _join(words, _place(fold, head, -1), (bottom, -1), 0, (board_bottom, last), fold)
    _join(words, _place(fold, head, height), (top, 1), last, (top, -last), fold)
    if fold.last_height < height:
        outside = _place(fold, head, fold.last_height)
        _join(words, outside, (outside, 0), last, (top, -last), fold)


@monotyped
def run_ring(
    generations: int, words: Words, clock: Ints, fold: Fold, rule: Words, w: Watch
) -> None:
    """Advance, and count the generations on the clock."""
    head, sample, wait = 0, 0, w.every
    for y in range(fold.height):
        copy_vectors(words, row_at(fold, y) - LANES, _place(fold, 0, y) - LANES, fold.width + 2)
        if w.fresh:
            count_row(words, row_at(fold, y), y, fold, w, 0, 0)
    for _ in range(generations):
        _fill_halos(words, head, fold)
        wait -= 1
        for y in range(0, fold.height, 2):
            upper, lower = _place(fold, head, y - 1), _place(fold, head, y)
            rows = upper, lower, _place(fold, head, y + 1), _place(fold, head, y + 2)
            step_two_rows(rule, words, rows, upper, lower, fold.width)
            for n in range(2):
                fill_ghosts(words, rows[n], fold)
                if wait == 0:
                    count_row(words, rows[n], y + n, fold, w, 0, sample + 1)
        head = head - 1 if head else fold.height + 1
        if wait == 0:
            sample, wait = sample + 1, w.every
    for y in range(fold.height):
        copy_vectors(words, _place(fold, head, y) - LANES, row_at(fold, y) - LANES, fold.width + 2)
    clock[0] += generations
