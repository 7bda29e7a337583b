"""How one large board is partitioned into a bit-sliced grid, and what lies beyond the grid's edges.

The board is cut into `bands` × `strips` rectangles of `height` × `width` cells, and rectangle
(band, strip) lives in bit `band * strips + strip` of a grid (see `grid`) of that size:

    the board, in 2 bands of 3 strips          the grid
    +-------+-------+-------+                  +-------+
    | 0   x | 1   x | 2   x |                  |     X |   X is one vector. Its bit n is
    +-------+-------+-------+        =>        +-------+   the cell x of rectangle n.
    | 3   x | 4   x | 5   x |
    +-------+-------+-------+

Inside a rectangle, a cell's neighbours are the vectors around it. Across an edge they are the
grid's opposite edge, moved by one bit (the next strip) or by `strips` bits (the next band). So only
halo cells and halo rows are ever shifted.

The last strip and the last band may reach past the board. What lies there is rubbish, but does no
harm, because the first column and the first row outside the board are put right every generation.
"""

import functools
import math
from typing import NamedTuple

from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.cells.halo_map import ends_of
from fastlife._kernels.counting import Sampling, count_run, record, run_of
from fastlife._kernels.machine.argument_structs import struct_reader
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    bits_below,
    blend,
    load,
    load_bits,
    load_shifted_down,
    load_shifted_up,
    splat,
    store,
)
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges

from . import tuning


class Partition(NamedTuple):
    """How a board is cut up, and what is seen beyond its edges."""

    total_height: int  # of the board, or of one slab of it
    bands: int
    strips: int
    height: int  # of a rectangle; always even
    width: int  # always a multiple of 64
    last_height: int  # the rows of the last band that are on the board
    last_width: int  # the columns of the last strip that are on the board
    wraps_down: int
    # Beyond an edge is `(cell & keep) | fill`, for some cell of the board (see `Ends`).
    keep_down: int
    fill_down: int
    keep_across: int
    fill_across: int
    inward: int  # unless the board wraps, how far that cell is from the top or bottom row
    west: int  # that cell's column in its strip, for the west side
    west_strip: int  # and how many strips on from the first that is
    east: int
    east_strip: int  # counted from the last strip


class Slab(NamedTuple):
    """Which rows of a board a grid holds. That is all of them, unless it is one of some `slabs`."""

    top: int  # the board's row that is its row 0
    first: int  # the first of its rows that is its own, and not a copy of a neighbour's
    stop: int  # and the row after the last


# One array holds a header, the grid's rows, and then rows of scratch. These are indices in it. A
# kernel would take longer to be passed all that is in the header than to read it there.
FIRST_STRIPS = 0  # a mask of the bits that hold each band's first strip
LAST_STRIPS = LANES  # and its last
PARTITION = 2 * LANES
SLAB = PARTITION + len(Partition._fields)
ROTATION = SLAB + len(Slab._fields)  # which stays 0 unless the grid is stepped as a `ring`
_HEADER_VECTORS = ROTATION // LANES + 1
GRID = (_HEADER_VECTORS + 2) * LANES  # a shifted load may start before its row

_read_partition = struct_reader([Partition])
_read_slab = struct_reader([Slab])


@inline
def partition_of(words: Words) -> Partition:
    """The partition that such an array holds."""
    partition: Partition = _read_partition(address_of(words, PARTITION))[0]
    return partition


@inline
def slab_of(words: Words) -> Slab:
    """The slab that such an array holds."""
    slab: Slab = _read_slab(address_of(words, SLAB))[0]
    return slab


def _partition(height: int, width: int, edges: Edges, strip_words: int) -> Partition:
    """The partition with strips so many words wide, and as many bands as a vector has room for."""
    columns = 64 * strip_words
    strips = -(-width // columns)
    rows = -(-height // (BITS // strips))
    rows += rows % 2  # since they are stepped in pairs
    bands = -(-height // rows)
    down = ends_of(edges.down, height)
    across = ends_of(edges.across, width)
    west_strip, west = divmod(across.before, columns)
    east_strip, east = divmod(across.after, columns)
    return Partition(
        total_height=height,
        bands=bands,
        strips=strips,
        height=rows,
        width=columns,
        last_height=height - (bands - 1) * rows,
        last_width=width - (strips - 1) * columns,
        wraps_down=int(edges.down.wraps),
        keep_down=down.keep,
        fill_down=down.fill,
        keep_across=across.keep,
        fill_across=across.fill,
        inward=down.before,
        west=west,
        west_strip=west_strip,
        east=east,
        east_strip=east_strip - (strips - 1),
    )


def _cost(partition: Partition) -> float:
    halo_rows = min(tuning.MAX_DEPTH, math.sqrt(partition.height))
    cache_misses = 1 + partition.width / tuning.CACHED_WIDTH
    cells = (partition.height + halo_rows) * (partition.width + tuning.HALO_CELLS_COST)
    return cells * cache_misses


@functools.lru_cache(maxsize=64)
def best_partition(height: int, width: int, edges: Edges) -> Partition:
    """The partition that wastes least on unused bits, halos and cache misses."""
    narrowest = -(-words_for(width) // BITS)
    strip_words = range(narrowest, narrowest + tuning.PARTITIONS_TRIED)
    return min((_partition(height, width, edges, words) for words in strip_words), key=_cost)


@inline
def row_at(partition: Partition, number: int) -> int:
    """The index of a stored row's first cell. Its west halo cell comes just before."""
    return GRID + (number * (partition.width + 2) + 1) * LANES


@inline
def band_bits(partition: Partition, first: int, stop: int) -> Vector:
    """A mask of the bits that hold a range of bands."""
    return bits_below(stop * partition.strips) & ~bits_below(first * partition.strips)


@inline
def bands_within(partition: Partition, y: int, top: int, bottom: int) -> Vector:
    """A mask of the bands in which the grid's row y is among a range of the board's rows."""
    top_band, top_y = divmod(top, partition.height)
    bottom_band, bottom_y = divmod(bottom, partition.height)
    return band_bits(partition, top_band + (y < top_y), bottom_band + (y < bottom_y))


@inline
def copy_bands(
    source: Words,
    source_row: int,
    bands_on: int,
    target: Words,
    row: int,
    bands: tuple[int, int],
    partition: Partition,
) -> None:
    """Fill a range of a row's bands, from those so many bands further on in a source row."""
    wanted = band_bits(partition, *bands)
    for x in range(-LANES, (partition.width + 1) * LANES, LANES):
        cells = load_bits(source, source_row + x, bands_on * partition.strips)
        store(target, row + x, blend(wanted, cells, load(target, row + x)))


@inline
def fill_halo_cells(words: Words, row: int, partition: Partition) -> None:
    """Join each strip of a row to its neighbours, and the outer strips to the board's edges."""
    beyond_west = beyond_east = splat(partition.fill_across)
    if partition.keep_across:
        beyond_west = load_bits(words, row + partition.west * LANES, partition.west_strip)
        beyond_east = load_bits(words, row + partition.east * LANES, partition.east_strip)
    end = row + partition.width * LANES
    # Each is the cell at the row's other end, with the whole vector shifted by one bit.
    west = load_shifted_up(words, end - LANES, 1)
    east = load_shifted_down(words, row, 1)
    store(words, row - LANES, blend(load(words, FIRST_STRIPS), beyond_west, west))
    store(words, end, east)
    outside = row + partition.last_width * LANES  # the first column that is off the board
    store(words, outside, blend(load(words, LAST_STRIPS), beyond_east, load(words, outside)))


@helper
def fill_beyond_edge(words: Words, row: int, shown: int, band: int, partition: Partition) -> None:
    """Make one band of a row what is seen beyond a top or bottom edge that does not wrap.

    `shown` is the row that the edge shows, if it is of a kind that shows one.
    """
    bits = band_bits(partition, band, band + 1)
    keep, fill = splat(partition.keep_down), splat(partition.fill_down)
    for x in range(0, partition.width * LANES, LANES):
        beyond = (load(words, shown + x) & keep) | fill
        store(words, row + x, blend(bits, beyond, load(words, row + x)))
    fill_halo_cells(words, row, partition)


@helper
def count_row(
    words: Words,
    row: int,
    y: int,
    partition: Partition,
    sampling: Sampling,
    chunk: int,
    sample: int,
) -> None:
    """Add row y of the grid to a sample, leaving out what is not on the rows that count."""
    bottom = min(sampling.bottom, partition.total_height)
    mask = bands_within(partition, y, sampling.top, bottom)
    in_every_strip = 0, partition.last_width
    beyond_last_strip = partition.last_width, partition.width
    for start, stop in (in_every_strip, beyond_last_strip):
        if start < stop:
            cells = address_of(words, row + start * LANES)
            copy_at = (y * partition.width + start) * LANES
            run = run_of(sampling, cells, copy_at, copy_at, LANES, stop - start)
            record(sampling, chunk, sample, count_run(run, mask))
        mask = mask & ~load(words, LAST_STRIPS)
