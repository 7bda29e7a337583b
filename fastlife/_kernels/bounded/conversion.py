"""Making a bit-sliced grid for each of a board's `slabs`, and converting rows to them and back."""

import functools

import numpy as np

from fastlife._kernels.machine.jit import helper
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import Team, chunk_range, in_parallel, with_team
from fastlife._kernels.machine.vector import LANES, aligned
from fastlife._model.aliases import Ints, Words

from .grid import NO_BOARD, SQUARE_WORDS, slice_word, unslice_word
from .partition import (
    FIRST_STRIPS,
    GRID,
    PARTITION,
    SLAB,
    Slab,
    fill_halo_cells,
    partition_of,
    slab_of,
)
from .ring import ring_row, rotation_of
from .slabs import Cut


@helper
def _convert_chunk(
    chunk: int, chunks: int, to_rows: bool, packed: Words, starts: Ints, grids: Words
) -> None:
    partition = partition_of(grids[0])
    stride = (partition.strips - 1) * partition.width // 64 + (partition.last_width + 63) // 64
    start, stop = chunk_range(len(grids) * partition.height, chunk, chunks)
    for n in range(start, stop):
        number, y = divmod(n, partition.height)
        words = grids[number]
        square = words[words.size - (chunk + 1) * SQUARE_WORDS :]
        slab = slab_of(words)
        row = ring_row(partition, rotation_of(words), y)
        # As in `bands_within`: which bands of this row are the slab's own depends on y.
        above_first = np.int64(y < slab.first % partition.height)
        above_stop = np.int64(y < slab.stop % partition.height)
        for x in range(0, partition.width, 64):
            past_last_strip = np.int64(x >= partition.last_width)
            owned = starts[number, above_first, above_stop, past_last_strip]
            word = (slab.top + y) * stride + x // 64
            if to_rows:
                unslice_word(packed, owned, word, words, row + x * LANES, 64, square)
            else:
                slice_word(packed, owned, word, words, row + x * LANES, 64, square)
        fill_halo_cells(words, row, partition)


@with_team
def _convert(team: Team, to_rows: bool, packed: Words, starts: Ints, grids: Words) -> None:
    in_parallel(team, _convert_chunk, (to_rows, packed, starts, grids))


@functools.lru_cache(maxsize=64)
def _rectangle_starts(cut: Cut, stride: int) -> Ints:
    """For each slab, the word of its packed rows at which each bit's rectangle starts.

    Bits that do not hold the slab's own cells are left out. Those depend on the place in the grid,
    so there are eight versions: from either of two bands, up to either of two, and with or without
    the last strip.
    """
    partition = cut.partition
    band, strip = np.divmod(np.arange(BITS, dtype=np.int64), partition.strips)
    start = band * partition.height * stride + strip * partition.width // 64
    starts = np.empty((len(cut.slabs), 2, 2, 2, BITS), np.int64)
    for version in np.ndindex(starts.shape[:-1]):
        number, above_first, above_stop, past_last_strip = version
        first_band = cut.slabs[number].first // partition.height + above_first
        stop_band = cut.slabs[number].stop // partition.height + above_stop
        in_band = (first_band <= band) & (band < stop_band)
        in_strip = strip < partition.strips - past_last_strip
        starts[version] = np.where(in_band & in_strip, start, NO_BOARD)
    return starts


@functools.lru_cache(maxsize=64)
def _headers(cut: Cut) -> Words:
    """What comes before each slab's grid in its array."""
    slabs, partition, _ = cut
    strip = np.arange(BITS, dtype=np.int64) % partition.strips
    outer_strips = [strip == 0, strip == partition.strips - 1]
    masks = np.packbits(outer_strips, bitorder="little").view(np.int64)
    headers = np.zeros((len(slabs), GRID), np.int64)
    headers[:, FIRST_STRIPS:PARTITION] = masks
    headers[:, PARTITION:SLAB] = partition
    headers[:, SLAB : SLAB + len(Slab._fields)] = slabs
    return headers.view(np.uint64)


def new_grids(cut: Cut, scratch_rows: int, threads: int) -> Words:
    """An array with a grid of arbitrary cells for each slab, and room for threads to `convert`."""
    slabs, partition, _ = cut
    stored_rows = partition.height + scratch_rows + 1  # a shifted load may end after its row
    size = GRID + stored_rows * (partition.width + 2) * LANES + threads * SQUARE_WORDS
    grids = aligned(len(slabs) * size, zeroed=False).reshape(len(slabs), size)
    grids[:, :GRID] = _headers(cut)
    return grids


def convert(packed: Words, grids: Words, cut: Cut, threads: int, *, to_rows: bool) -> None:
    """Move the cells from packed rows into grids, or back. Rows then end in arbitrary bits.

    Overlaps are left out, so new slabs start with an exchange.
    """
    starts = _rectangle_starts(cut, packed.shape[1])
    _convert(threads, to_rows, packed.ravel(), starts, grids)
