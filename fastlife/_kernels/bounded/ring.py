"""Stepping a folded board (see `fold`) that fits in one core's cache, a generation at a time.

Its grid has so few rows that the halos of `trips` would outnumber them. Here the rows and a halo on
either side form a ring. Each generation overwrites the one before, a row higher, and the two rows
that it leaves free take the next halos. So the ring turns, by a row for each generation.
"""

from fastlife._kernels.counting import Sampling
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._kernels.machine.vector import LANES, blend, load_bits, splat, store
from fastlife._model.aliases import Ints, Words

from .grid import step_two_rows
from .partition import Fold, band_bits, close_band, count_row, fill_ghosts, row_at

HALOS = 2

Shifted = tuple[int, int]  # a row, and how many bands on from each of its bits to look


@inline
def place(fold: Fold, turn: int, y: int) -> int:
    """Where row y is, from -1 to the height, in a ring that has turned by less than its length."""
    return row_at(fold, y - turn if y >= turn else y - turn + fold.height + HALOS)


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
def _fill_halos(words: Words, turn: int, fold: Fold) -> None:
    height, last = fold.height, fold.bands - 1
    top, bottom = place(fold, turn, 0), place(fold, turn, height - 1)
    board_bottom = place(fold, turn, fold.last_height - 1)
    _join(words, place(fold, turn, -1), (bottom, -1), 0, (board_bottom, last), fold)
    _join(words, place(fold, turn, height), (top, 1), last, (top, -last), fold)
    outside = place(fold, turn, fold.last_height)
    if fold.last_height < height:
        _join(words, outside, (outside, 0), last, (top, -last), fold)
    if not fold.wraps_down and fold.keep_down | fold.fill_down | fold.fill_across:
        close_band(words, place(fold, turn, -1), place(fold, turn, fold.inward), 0, fold)
        shown = place(fold, turn, fold.last_height - 1 - fold.inward)
        close_band(words, outside, shown, last, fold)


@typed_once
def run_ring(
    generations: int, words: Words, clock: Ints, start: int, fold: Fold, rule: Words, w: Sampling
) -> None:
    """Advance, and count the generations on the clock, which was at `start` before any turn."""
    turn, sample, wait = (clock[0] - start) % (fold.height + HALOS), 0, w.every
    for y in range(fold.height * w.fresh):
        count_row(words, place(fold, turn, y), y, fold, w, 0, 0)
    for _ in range(generations):
        _fill_halos(words, turn, fold)
        wait -= 1
        for y in range(0, fold.height, 2):
            upper, lower = place(fold, turn, y - 1), place(fold, turn, y)
            rows = upper, lower, place(fold, turn, y + 1), place(fold, turn, y + 2)
            step_two_rows(rule, words, rows, upper, lower, fold.width)
            for n in range(2):
                fill_ghosts(words, rows[n], fold)
                if wait == 0:
                    count_row(words, rows[n], y + n, fold, w, 0, sample + 1)
        turn = turn + 1 if turn + 1 < fold.height + HALOS else 0
        if wait == 0:
            sample, wait = sample + 1, w.every
    clock[0] += generations
