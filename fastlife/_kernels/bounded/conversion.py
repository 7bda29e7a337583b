"""Making the bit-sliced grid of a `partition`, and converting packed rows to it and back."""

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
    Partition,
    Slab,
    fill_halo_cells,
    partition_of,
    slab_of,
)
from .ring import ring_row


@helper
def _convert_chunk(
    chunk: int,
    chunks: int,
    to_rows: bool,
    packed: Words,
    starts: Ints,
    grids: Words,
    rotation: int,
) -> None:
    partition = partition_of(grids[0])
    stride = (partition.strips - 1) * partition.width // 64 + (partition.last_width + 63) // 64
    start, stop = chunk_range(len(grids) * partition.height, chunk, chunks)
    for n in range(start, stop):
        number, y = divmod(n, partition.height)
        words = grids[number]
        square = words[words.size - (chunk + 1) * SQUARE_WORDS :]
        top = slab_of(words).top - slab_of(grids[0]).top
        row = ring_row(partition, rotation, y)
        past_last_band = np.int64(y >= partition.last_height)
        for x in range(0, partition.width, 64):
            past_last_strip = np.int64(x >= partition.last_width)
            on_board = starts[past_last_band, past_last_strip]
            word = (top + y) * stride + x // 64
            if to_rows:
                unslice_word(packed, on_board, word, words, row + x * LANES, 64, square)
            else:
                slice_word(packed, on_board, word, words, row + x * LANES, 64, square)
        fill_halo_cells(words, row, partition)


@with_team
def _convert(
    team: Team,
    to_rows: bool,
    packed: Words,
    starts: Ints,
    grids: Words,
    rotation: int,
) -> None:
    in_parallel(team, _convert_chunk, (to_rows, packed, starts, grids, rotation))


@functools.lru_cache(maxsize=64)
def _rectangle_starts(partition: Partition, stride: int) -> Ints:
    """The word of the packed rows at which each bit's rectangle starts.

    There are four versions: with and without the last band, and with and without the last strip.
    """
    band, strip = np.divmod(np.arange(BITS, dtype=np.int64), partition.strips)
    start = band * partition.height * stride + strip * partition.width // 64
    starts = np.empty((2, 2, BITS), np.int64)
    for bands_left_out, strips_left_out in np.ndindex(2, 2):
        in_band = band < partition.bands - bands_left_out
        in_strip = strip < partition.strips - strips_left_out
        starts[bands_left_out, strips_left_out] = np.where(in_band & in_strip, start, NO_BOARD)
    return starts


@functools.lru_cache(maxsize=64)
def _headers(partition: Partition, slabs: tuple[Slab, ...]) -> Words:
    """What comes before each slab's grid in its array."""
    strip = np.arange(BITS, dtype=np.int64) % partition.strips
    outer_strips = [strip == 0, strip == partition.strips - 1]
    masks = np.packbits(outer_strips, bitorder="little").view(np.int64)
    headers = np.zeros((len(slabs), GRID), np.int64)
    headers[:, FIRST_STRIPS:PARTITION] = masks
    headers[:, PARTITION:SLAB] = partition
    headers[:, SLAB : SLAB + len(Slab._fields)] = slabs
    return headers.view(np.uint64)


def new_grids(
    partition: Partition, slabs: tuple[Slab, ...], scratch_rows: int, threads: int
) -> Words:
    """An array with a grid of arbitrary cells for each slab, and room for threads to `convert`."""
    stored_rows = partition.height + scratch_rows + 1  # a shifted load may end after its row
    size = GRID + stored_rows * (partition.width + 2) * LANES + threads * SQUARE_WORDS
    grids = aligned(len(slabs) * size, zeroed=False).reshape(len(slabs), size)
    grids[:, :GRID] = _headers(partition, slabs)
    return grids


def convert(
    packed: Words, grids: Words, partition: Partition, rotation: int, threads: int, *, to_rows: bool
) -> None:
    """Move the cells from packed rows into grids, or back. Rows then end in arbitrary bits.

    The first of those rows is the top of the first slab.
    """
    starts = _rectangle_starts(partition, packed.shape[1])
    _convert(threads, to_rows, packed.ravel(), starts, grids, rotation)
