"""Stepping a partitioned board (see `partition`) that outgrows the cache, by temporal blocking.

One pass over memory carries the grid through `depth` generations. Each thread moves a wavefront
down its own rows. At each move, two rows enter at generation 0, every later generation advances by
the two rows that this makes possible, and two rows leave finished. The rows in flight live in a
small circular buffer, where each generation overwrites the one before it, a row higher.

A thread starts from a copy of the `depth` rows on either side of its own, so it needs no other
thread until the pass is over. Its scratch is rows stored after the grid: those two halos, and then
its circular buffer.
"""

from fastlife._kernels.counting import Sampling
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import CACHE_LINE_WORDS
from fastlife._kernels.machine.scalars import prefetch
from fastlife._kernels.machine.threads import Team, chunk_range, in_parallel
from fastlife._kernels.machine.vector import LANES, splat, store
from fastlife._model.aliases import Ints, Words

from .grid import FourRows, copy_vectors, step_two_rows
from .partition import (
    Partition,
    copy_bands,
    count_row,
    fill_beyond_edge,
    fill_halo_cells,
    partition_of,
    row_at,
)


def scratch_rows(depth: int) -> int:
    """The rows that each thread needs: two halos, its circular buffer, and two of padding."""
    return 2 * depth + (2 * depth + 2) + 2


_scratch_rows = inline(scratch_rows)


@inline
def _own_rows(chunk: int, chunks: int, depth: int, partition: Partition) -> tuple[int, int, int]:
    """A thread's range of grid rows, and the number of its first row of scratch."""
    first_pair, stop_pair = chunk_range(partition.height // 2, chunk, chunks)
    return 2 * first_pair, 2 * stop_pair, partition.height + chunk * _scratch_rows(depth)


@helper
def _gather_row(words: Words, row: int, y: int, partition: Partition) -> None:
    """Write row y of every band, for a y that may be in another band, or wrap round the board."""
    for wrapped in range(-partition.wraps_down, partition.wraps_down + 1):
        bands_on, source_y = divmod(y + wrapped * partition.total_height, partition.height)
        bands_with_row = partition.bands
        if source_y >= partition.last_height:
            bands_with_row -= 1
        first = max(0, -bands_on)
        stop = min(partition.bands, bands_with_row - bands_on)
        if first < stop:
            source = row_at(partition, source_y)
            copy_bands(words, source, bands_on, words, row, (first, stop), partition)


@helper
def _copy_halos(chunk: int, chunks: int, depth: int, words: Words, partition: Partition) -> None:
    top, bottom, scratch = _own_rows(chunk, chunks, depth, partition)
    for n in range(2 * depth):
        row = row_at(partition, scratch + n)
        for x in range(row - LANES, row + (partition.width + 1) * LANES, LANES):
            store(words, x, splat(0))
        y = top - depth + n if n < depth else bottom - depth + n
        _gather_row(words, row, y, partition)


@inline
def _entering(n: int, top: int, bottom: int, scratch: int, depth: int, partition: Partition) -> int:
    """The nth row that a thread reads: its upper halo, its own rows, and then its lower halo."""
    if n < depth:
        return row_at(partition, scratch + n)
    if n < depth + bottom - top:
        return row_at(partition, top + n - depth)
    return row_at(partition, scratch + n - (bottom - top))


@inline
def _fill_beyond_edges(words: Words, rows: FourRows, y: int, partition: Partition) -> None:
    """Before rows y and y + 1 are stepped, put right the row beyond either, if it is at an edge.

    The four rows are y - 1 to y + 2.
    """
    if -1 <= y <= 0:
        top = 1 - y  # the place of the board's top row among the four
        fill_beyond_edge(words, rows[top - 1], rows[top + partition.inward], 0, partition)
    # The board's bottom row is in the last band, and also in the halo of the band before.
    for bands_back in range(2):
        bottom = partition.last_height + bands_back * partition.height - y
        if 1 <= bottom <= 2:
            shown = rows[bottom - partition.inward]
            band = partition.bands - 1 - bands_back
            fill_beyond_edge(words, rows[bottom + 1], shown, band, partition)


@helper
def _pass_chunk(
    chunk: int,
    chunks: int,
    done: int,
    depth: int,
    words: Words,
    partition: Partition,
    rule: Words,
    sampling: Sampling | None,
) -> None:
    """Move a wavefront down one thread's rows, when the call has `done` so many generations."""
    top, bottom, scratch = _own_rows(chunk, chunks, depth, partition)
    if sampling is not None and sampling.fresh and done == 0:
        for y in range(top, bottom):
            count_row(words, row_at(partition, y), y, partition, sampling, chunk, 0)
    stride = (partition.width + 2) * LANES
    buffer_start = row_at(partition, scratch + 2 * depth)
    buffer_end = buffer_start + (2 * depth + 2) * stride
    # The next two rows to enter are prefetched a little at each generation.
    lines_to_prefetch = 2 * stride // (CACHE_LINE_WORDS * depth) + 1
    head = buffer_start
    for n in range(0, bottom - top + 2 * depth - 2, 2):
        rows = (
            _entering(n, top, bottom, scratch, depth, partition),
            _entering(n + 1, top, bottom, scratch, depth, partition),
            _entering(n + 2, top, bottom, scratch, depth, partition),
            _entering(n + 3, top, bottom, scratch, depth, partition),
        )
        ahead = rows[3] + stride
        pair = head  # the two rows of the buffer that the next results go to
        head = head + 2 * stride if head + 2 * stride < buffer_end else buffer_start
        if depth == 1:  # the results would overwrite a row that the next move still needs
            if n == 0:
                copy_vectors(words, rows[0] - LANES, pair - LANES, partition.width + 2)
            copy_vectors(words, rows[2] - LANES, head - LANES, partition.width + 2)
            rows = (pair, rows[1], rows[2], rows[3])
        for generation in range(1, min(depth, n // 2 + 1) + 1):
            y = top - depth + n - generation + 2
            upper = row_at(partition, y) if generation == depth else pair
            for _ in range(lines_to_prefetch):
                prefetch(words, ahead)
                ahead += CACHE_LINE_WORDS
            if not partition.wraps_down:
                _fill_beyond_edges(words, rows, y, partition)
            step_two_rows(rule, words, rows, upper, upper + stride, partition.width)
            fill_halo_cells(words, upper, partition)
            fill_halo_cells(words, upper + stride, partition)
            if sampling is not None and (done + generation) % sampling.every == 0:
                sample = (done + generation) // sampling.every
                for own_y in range(max(y, top), min(y + 2, bottom)):
                    row = upper + (own_y - y) * stride
                    count_row(words, row, own_y, partition, sampling, chunk, sample)
            # The next generation reads these two rows, and the two from the move before.
            before = (pair if pair > buffer_start else buffer_end) - 2 * stride
            rows = (before, before + stride, pair, pair + stride)
            pair = before


def run_wavefronts(
    team: Team,
    generations: int,
    max_depth: int,
    words: Words,
    clock: Ints,
    rule: Words,
    sampling: Sampling | None,
) -> None:
    """Advance in passes of at most `max_depth` generations, and count them on the clock."""
    partition = partition_of(words)
    passes = (generations + max_depth - 1) // max_depth
    for n in range(passes):
        done, stop = chunk_range(generations, n, passes)
        depth = stop - done
        if partition.wraps_down:  # the last band carries on into the top of the board
            stop_y = min(partition.height, partition.last_height + depth)
            for y in range(partition.last_height, stop_y):
                _gather_row(words, row_at(partition, y), y, partition)
        in_parallel(team, _copy_halos, (depth, words, partition))
        in_parallel(team, _pass_chunk, (done, depth, words, partition, rule, sampling))
        clock[0] += depth
