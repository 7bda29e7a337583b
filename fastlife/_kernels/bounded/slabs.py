"""Stepping a board that fits in several cores' caches, as a `ring` for each thread.

Threads that shared one small grid would pass a large part of it to and fro as halos. So the board
is cut into slabs, each with a grid of its own, and a slab also holds the nearest rows of its
neighbours. Each generation spoils one row of that **overlap**, from the outside in. Before all of
it is spoilt, the threads stop and exchange those rows.

A row of the board is only one band of a grid's row. So it is sent by way of a buffer after the
ring, which has such a row in every band, and few cache lines go from core to core.
"""

import functools
from typing import NamedTuple

from fastlife._kernels.counting import Sampling
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import Team, chunk_range, in_parallel
from fastlife._model.aliases import Ints, Words

from . import tuning
from .partition import Partition, Slab, copy_bands, partition_of, row_at, slab_of
from .ring import HALO_ROWS, ring_row, step_ring

_Place = tuple[int, int]  # where a row of the board is kept: the index of a stored row, and a band


class Cut(NamedTuple):
    """A board as slabs of equal height."""

    slabs: tuple[Slab, ...]
    height: int  # of each, with its overlaps
    overlap: int  # at least so many rows, on each side that has a neighbour


@functools.lru_cache(maxsize=64)
def cut_into_slabs(height: int, wraps: bool, count: int) -> Cut:
    """If the board wraps, the first of several slabs starts above it and the last ends below it."""
    if count == 1:
        return Cut((Slab(top=0, first=0, stop=height),), height, overlap=0)
    overlap = min(height // (count * tuning.ROWS_PER_OVERLAP), tuning.MAX_OVERLAP)
    margin = overlap if wraps else 0
    with_margins = height + 2 * margin
    slab_height = -(-(with_margins + 2 * overlap * (count - 1)) // count)
    tops = [(with_margins - slab_height) * n // (count - 1) - margin for n in range(count)]
    borders = [0, *(top + overlap for top in tops[1:]), height]
    slabs = (Slab(top, borders[n] - top, borders[n + 1] - top) for n, top in enumerate(tops))
    return Cut(tuple(slabs), slab_height, overlap)


def buffer_rows(partition: Partition, overlap: int) -> int:
    """The stored rows that a slab's buffer takes."""
    return -(-2 * overlap // partition.bands)


@inline
def _in_ring(partition: Partition, rotation: int, y: int) -> _Place:
    band, y = divmod(y, partition.height)
    return ring_row(partition, rotation, y), band


@inline
def _in_buffer(partition: Partition, n: int) -> _Place:
    """Its even rows are for the slab above, and its odd rows for the slab below."""
    number, band = divmod(n, partition.bands)
    return row_at(partition, partition.height + HALO_ROWS + number), band


@helper
def _copy(source: Words, old: _Place, target: Words, new: _Place, partition: Partition) -> None:
    old_row, old_band = old
    new_row, new_band = new
    bands = new_band, new_band + 1
    copy_bands(source, old_row, old_band - new_band, target, new_row, bands, partition)


@inline
def _for_slab(sampling: Sampling | None, grids: Words, number: int) -> Sampling | None:
    """The part of a sampling that falls to one slab, in the slab's own rows."""
    if sampling is None:
        return None
    partition, slab = partition_of(grids[number]), slab_of(grids[number])
    copy_bytes = partition.height * partition.width * BITS // 8
    seen = sampling.seen + number * copy_bytes if sampling.seen else 0
    top = min(max(sampling.top - slab.top, slab.first), slab.stop)
    bottom = min(max(sampling.bottom - slab.top, top), slab.stop)
    every, fresh, _, counts, samples, _, _ = sampling
    return Sampling(every, fresh, seen, counts, samples, top, bottom)


@helper
def _step_and_send_chunk(
    chunk: int,
    chunks: int,
    done: int,
    depth: int,
    grids: Words,
    age: int,
    rule: Words,
    sampling: Sampling | None,
) -> None:
    """Advance some slabs, and put in their buffers the rows that their neighbours have spoilt."""
    start, stop = chunk_range(len(grids), chunk, chunks)
    for number in range(start, stop):
        words = grids[number]
        partition, slab = partition_of(words), slab_of(words)
        own_sampling = _for_slab(sampling, grids, number)
        rotation = step_ring(done, done + depth, words, age, rule, own_sampling, chunk)

        above, below = slab_of(grids[number - 1]), slab_of(grids[(number + 1) % len(grids)])
        above_ends_at = slab.first + partition.board_height - above.stop
        below_starts_at = slab.stop - below.first
        for n in range(depth):
            if slab.first > 0:
                row = _in_ring(partition, rotation, above_ends_at - 1 - n)
                _copy(words, row, words, _in_buffer(partition, 2 * n), partition)
            if slab.stop < partition.board_height:
                row = _in_ring(partition, rotation, below_starts_at + n)
                _copy(words, row, words, _in_buffer(partition, 2 * n + 1), partition)


@helper
def _receive_chunk(chunk: int, chunks: int, depth: int, grids: Words, age: int) -> None:
    """Put right the outermost rows of some slabs, from their neighbours' buffers."""
    start, stop = chunk_range(len(grids), chunk, chunks)
    for number in range(start, stop):
        words = grids[number]
        partition, slab = partition_of(words), slab_of(words)
        rotation = age % (partition.height + HALO_ROWS)
        above, below = grids[number - 1], grids[(number + 1) % len(grids)]
        for n in range(depth):
            if slab.first > 0:
                row = _in_ring(partition, rotation, n)
                _copy(above, _in_buffer(partition, 2 * n + 1), words, row, partition)
            if slab.stop < partition.board_height:
                row = _in_ring(partition, rotation, partition.board_height - 1 - n)
                _copy(below, _in_buffer(partition, 2 * n), words, row, partition)


def run_slabs(
    team: Team,
    generations: int,
    overlap: int,
    grids: Words,
    clock: Ints,
    unrotated_at: int,
    rule: Words,
    sampling: Sampling | None,
) -> None:
    """As `run_ring`, for a grid in each row of an array."""
    exchanges = (generations + overlap - 1) // overlap
    for n in range(exchanges):
        done, stop = chunk_range(generations, n, exchanges)
        depth = stop - done
        age = clock[0] - unrotated_at
        in_parallel(team, _step_and_send_chunk, (done, depth, grids, age, rule, sampling))
        in_parallel(team, _receive_chunk, (depth, grids, age + depth))
        clock[0] += depth
