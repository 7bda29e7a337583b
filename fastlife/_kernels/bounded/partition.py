"""How one big board is folded into a bit-sliced grid, and what lies beyond the grid's edges.

The board is cut into `bands` × `strips` rectangles of `height` × `width` cells, and rectangle
(band, strip) lives in bit `band * strips + strip` of a grid (see `grid`). Inside a rectangle a
cell's neighbours are the vectors around it. Across an edge they are the grid's opposite edge,
moved by one bit (the next strip) or by `strips` bits (the next band). So only ghost cells and halo
rows are ever shifted. The last strip and the last band may reach past the board. What lies there
is rubbish, and harmless, because the first column and row outside are put right every generation.
"""

import functools
import math
from typing import NamedTuple

from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.cells.halo_map import ends_of
from fastlife._kernels.counting import Sampling, count_run, record, run_of
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    bits_below,
    blend,
    lanes_down,
    lanes_up,
    load,
    load_bits,
    splat,
    store,
)
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges

from . import tuning
from .grid import FourRows

# One array holds two masks, the grid, and each thread's halos and ring, in that order.
FIRST_STRIPS, LAST_STRIPS, GRID = 0, LANES, 4 * LANES


class Fold(NamedTuple):
    """How a board is cut up."""

    bands: int
    strips: int
    height: int
    width: int
    last_height: int  # the rows of the last band that are on the board
    last_width: int  # the columns of the last strip that are on the board
    wraps_down: int
    inward: int  # otherwise, how far in from each edge lies the row that is seen beyond it,
    keep_down: int  # and the masks of its `Ends`
    fill_down: int
    keep_across: int
    fill_across: int
    west: int  # the column that is seen beyond each side: its place in a strip,
    west_strip: int  # and how many strips on from the outer one that is
    east: int
    east_strip: int


@functools.lru_cache(maxsize=64)
def best_fold(height: int, width: int, edges: Edges) -> Fold:
    """The cut that wastes least on spare bits, ghost cells, halos and cache misses."""
    down, across = ends_of(edges.down, height), ends_of(edges.across, width)

    def fold(words: int) -> Fold:
        strips = -(-words_for(width) // words)
        rows = -(-height // (BITS // strips))
        rows += rows & 1
        bands, columns = -(-height // rows), 64 * words
        last = height - (bands - 1) * rows, width - (strips - 1) * columns
        west_strip, west = divmod(across.before, columns)
        east_strip, east = divmod(across.after, columns)
        ends = int(edges.down.wraps), down.before, *down[2:], *across[2:]
        sides = west, west_strip, east, east_strip - strips + 1
        return Fold(bands, strips, rows, columns, *last, *ends, *sides)

    def cost(fold: Fold) -> float:
        halo = min(tuning.MAX_DEPTH, math.sqrt(fold.height))
        misses = 1 + fold.width / tuning.CACHED_WIDTH
        return (fold.height + halo) * (fold.width + tuning.GHOST_COST) * misses

    fewest = -(-words_for(width) // BITS)
    return min(map(fold, range(fewest, fewest + tuning.FOLDS_TRIED)), key=cost)


@inline
def row_at(fold: Fold, number: int) -> int:
    """The index of a stored row's first cell."""
    return GRID + (number * (fold.width + 2) + 1) * LANES


@inline
def band_bits(fold: Fold, first: int, stop: int) -> Vector:
    """The bits that hold a range of bands."""
    return bits_below(stop * fold.strips) & ~bits_below(first * fold.strips)


@inline
def fill_ghosts(words: Words, row: int, fold: Fold) -> None:
    """Join each strip of a row to its neighbours, and the outer strips to the boundary."""
    zero, outside = splat(0), row + fold.last_width * LANES
    west_edge = east_edge = splat(fold.fill_across)
    if fold.keep_across:
        west_edge = load_bits(words, row + fold.west * LANES, fold.west_strip)
        east_edge = load_bits(words, row + fold.east * LANES, fold.east_strip)
    end = row + fold.width * LANES
    first, last = load(words, row), load(words, end - LANES)
    west = last << 1 | lanes_up(last, zero) >> 63
    store(words, row - LANES, blend(load(words, FIRST_STRIPS), west_edge, west))
    store(words, end, first >> 1 | lanes_down(first, zero) << 63)
    store(words, outside, blend(load(words, LAST_STRIPS), east_edge, load(words, outside)))


@helper
def close_band(words: Words, row: int, shown: int, band: int, fold: Fold) -> None:
    """Make one band of a row what lies beyond an edge that does not wrap, and may show a row."""
    bits, keep, fill = band_bits(fold, band, band + 1), splat(fold.keep_down), splat(fold.fill_down)
    for x in range(0, fold.width * LANES, LANES):
        beyond = load(words, shown + x) & keep | fill
        store(words, row + x, blend(bits, beyond, load(words, row + x)))
    fill_ghosts(words, row, fold)


@inline
def close_edges(words: Words, rows: FourRows, y: int, fold: Fold) -> None:
    """Before rows y and y + 1 are stepped, put right the rows beyond any that is at an edge."""
    if -1 <= y <= 0:
        close_band(words, rows[-y], rows[1 - y + fold.inward], 0, fold)
    for back in range(2):  # the last band's last row is also in the halo of the one before
        last = fold.last_height - 1 + back * fold.height - y
        if 0 <= last <= 1:
            shown = rows[1 + last - fold.inward]
            close_band(words, rows[2 + last], shown, fold.bands - 1 - back, fold)


@helper
def gather_row(words: Words, row: int, y: int, fold: Fold) -> None:
    """Write row y of every band, taking it from whichever band really holds those cells."""
    board_height = (fold.bands - 1) * fold.height + fold.last_height
    for turn in range(-fold.wraps_down, fold.wraps_down + 1):
        onward, source_y = divmod(y + turn * board_height, fold.height)
        holders = fold.bands - (source_y >= fold.last_height)
        first, stop = max(0, -onward), min(fold.bands, holders - onward)
        if first < stop:
            wanted, source = band_bits(fold, first, stop), row_at(fold, source_y)
            for x in range(-LANES, (fold.width + 1) * LANES, LANES):
                cells = load_bits(words, source + x, onward * fold.strips)
                store(words, row + x, blend(wanted, cells, load(words, row + x)))


@helper
def count_row(
    words: Words, row: int, y: int, fold: Fold, w: Sampling, part: int, sample: int
) -> None:
    """Add row y of the grid to a sample, leaving out what is not on the rows that count."""
    bottom = min(w.bottom, (fold.bands - 1) * fold.height + fold.last_height)
    up = fold.height - 1 - y
    mask = band_bits(fold, (w.top + up) // fold.height, (bottom + up) // fold.height)
    for start, stop in ((0, fold.last_width), (fold.last_width, fold.width)):
        if start < stop:
            cells, seen = address_of(words, row + start * LANES), (y * fold.width + start) * LANES
            run = run_of(w, cells, seen, seen, LANES, stop - start)
            record(w, part, sample, count_run(run, mask))
        mask = mask & ~load(words, LAST_STRIPS)
