"""Stepping a board that fits in several cores' caches, as a `ring` for each thread.

Threads that shared one small grid would pass a large part of it to and fro as halos. So the board
is cut into slabs, each with a grid of its own, and a slab also holds the nearest rows of its
neighbours. Each generation spoils one row of that **overlap**, from the outside in. The threads
exchange those rows before the first generation, and again whenever all of them are spoilt, which
in a short call is seldom.

A row of the board is only one band of a grid's row. So it is sent by way of a buffer after the
ring, which has such a row in every band, and few cache lines go from core to core. The buffer has
two pages, which are used in turn, so that one barrier is enough for an exchange.
"""

import functools
from typing import NamedTuple

from fastlife._kernels.counting import Sampling
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import Team, chunk_range, in_parallel
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges

from . import tuning
from .partition import Partition, Slab, best_partition, copy_bands, partition_of, row_at, slab_of
from .ring import HALO_ROWS, ring_row, rotation_of, step_ring

_Place = tuple[int, int]  # where a row of the board is kept: the index of a stored row, and a band

_PAGES = 2


class Cut(NamedTuple):
    """A board as slabs of equal height."""

    slabs: tuple[Slab, ...]
    partition: Partition  # of each, with its overlaps
    overlap: int  # at least so many rows, on each side that has a neighbour


@functools.lru_cache(maxsize=64)
def cut_into_slabs(height: int, width: int, edges: Edges, count: int) -> Cut:
    """If the board wraps, the first of several slabs starts above it and the last ends below it."""
    if count == 1:
        whole = Slab(top=0, first=0, stop=height)
        return Cut((whole,), best_partition(height, width, edges), overlap=0)
    overlap = min(height // (count * tuning.ROWS_PER_OVERLAP), tuning.MAX_OVERLAP)
    margin = overlap if edges.down.wraps else 0
    with_margins = height + 2 * margin
    slab_height = -(-(with_margins + 2 * overlap * (count - 1)) // count)
    tops = [(with_margins - slab_height) * n // (count - 1) - margin for n in range(count)]
    borders = [0, *(top + overlap for top in tops[1:]), height]
    slabs = (Slab(top, borders[n] - top, borders[n + 1] - top) for n, top in enumerate(tops))
    return Cut(tuple(slabs), best_partition(slab_height, width, edges), overlap)


def buffer_rows(cut: Cut) -> int:
    """The stored rows that a slab's buffer takes."""
    return _PAGES * -(-2 * cut.overlap // cut.partition.bands)


@inline
def _in_ring(partition: Partition, rotation: int, y: int) -> _Place:
    band, y = divmod(y, partition.height)
    return ring_row(partition, rotation, y), band


@inline
def _page(elapsed: int, overlap: int) -> int:
    """The page for the exchange that comes after so many generations."""
    return (elapsed // overlap) % _PAGES


@inline
def _in_buffer(partition: Partition, page: int, n: int) -> _Place:
    """A page's even rows are for the slab above, and its odd rows for the slab below."""
    number, band = divmod(n, partition.bands)
    return row_at(partition, partition.height + HALO_ROWS + _PAGES * number + page), band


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
def _send_chunk(chunk: int, chunks: int, grids: Words, elapsed: int, overlap: int) -> None:
    """Put the outermost of some slabs' own rows in their buffers."""
    page = _page(elapsed, overlap)
    start, stop = chunk_range(len(grids), chunk, chunks)
    for words in grids[start:stop]:
        partition, slab = partition_of(words), slab_of(words)
        rotation = rotation_of(words)
        for n in range(overlap):
            if slab.first > 0:
                row = _in_ring(partition, rotation, slab.first + n)
                _copy(words, row, words, _in_buffer(partition, page, 2 * n), partition)
            if slab.stop < partition.total_height:
                row = _in_ring(partition, rotation, slab.stop - 1 - n)
                _copy(words, row, words, _in_buffer(partition, page, 2 * n + 1), partition)


@inline
def _receive(grids: Words, number: int, page: int, overlap: int) -> None:
    """Fill a slab's overlaps from its neighbours' buffers."""
    above, words, below = grids[number - 1], grids[number], grids[(number + 1) % len(grids)]
    partition, slab = partition_of(words), slab_of(words)
    rotation = rotation_of(words)
    for n in range(overlap):
        if slab.first > 0:
            row = _in_ring(partition, rotation, slab.first - 1 - n)
            _copy(above, _in_buffer(partition, page, 2 * n + 1), words, row, partition)
        if slab.stop < partition.total_height:
            row = _in_ring(partition, rotation, slab.stop + n)
            _copy(below, _in_buffer(partition, page, 2 * n), words, row, partition)


@helper
def _step_chunk(
    chunk: int,
    chunks: int,
    done: int,
    until: int,
    grids: Words,
    elapsed: int,
    overlap: int,
    rule: Words,
    sampling: Sampling | None,
) -> None:
    """Take some slabs from `done` to `until`. An exchange may be due at either end."""
    start, stop = chunk_range(len(grids), chunk, chunks)
    for number in range(start, stop):
        if elapsed % overlap == 0:
            _receive(grids, number, _page(elapsed, overlap), overlap)
        own_sampling = _for_slab(sampling, grids, number)
        step_ring(done, until, grids[number], rule, own_sampling, chunk)
    elapsed += until - done
    if elapsed % overlap == 0:
        _send_chunk(chunk, chunks, grids, elapsed, overlap)


def run_slabs(
    team: Team,
    generations: int,
    overlap: int,
    grids: Words,
    clock: Ints,
    sliced_at: int,
    rule: Words,
    sampling: Sampling | None,
) -> None:
    """As `run_ring`, for a grid in each row of an array. Exchanges are timed from `sliced_at`."""
    done = 0
    while done < generations:
        elapsed = clock[0] - sliced_at
        if elapsed == 0:
            in_parallel(team, _send_chunk, (grids, elapsed, overlap))
        next_exchange = done + overlap - elapsed % overlap
        until = min(generations, next_exchange)
        in_parallel(team, _step_chunk, (done, until, grids, elapsed, overlap, rule, sampling))
        clock[0] += until - done
        done = until
