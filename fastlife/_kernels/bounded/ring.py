"""Stepping a partitioned board (see `partition`) that fits in one core's cache.

Its grid has so few rows that a `wavefront`'s halos would outnumber them, so it goes a generation at
a time, in place. The rows, and a halo row on either side, form a ring buffer. Each generation
overwrites the one before it, a row higher, and the two rows that it leaves free take the next
halos. So the ring's **rotation** grows by a row for each generation.
"""

from fastlife._kernels.cells.cpython import drop_gil, retake_gil
from fastlife._kernels.counting import Sampling
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.vector import (
    LANES,
    blend,
    load_shifted_down,
    load_shifted_up,
    splat,
    store,
)
from fastlife._model.aliases import Ints, Words

from . import tuning
from .grid import FourRows, step_two_rows
from .partition import (
    ROTATION,
    Partition,
    band_bits,
    count_row,
    fill_beyond_edge,
    fill_halo_cells,
    partition_of,
    row_at,
)

HALO_ROWS = 2

# For `_copy_row`.
_ABOVE = True
_BELOW = False


@inline
def rotation_of(words: Words) -> int:
    """The rotation of the ring in an array."""
    return peek(words, ROTATION)


@inline
def rotate(words: Words, partition: Partition) -> None:
    """Note that the ring in an array has run one more generation."""
    rotation = rotation_of(words) + 1
    if rotation == partition.height + HALO_ROWS:
        rotation = 0
    poke(words, ROTATION, rotation)


@inline
def ring_row(partition: Partition, rotation: int, y: int) -> int:
    """The index of row y, from -1 to the height, for a rotation of less than the ring's length."""
    number = y - rotation
    if number < 0:
        number += partition.height + HALO_ROWS
    return row_at(partition, number)


@inline
def _copy_row(
    words: Words,
    row: int,
    is_above: bool,
    source: int,
    bands_away: int,
    wrapped: int,
    partition: Partition,
) -> None:
    """Give each band of a row the row `source` of a band that is so far above or below it.

    In the first or the last band, that row is off the board. It then comes from `wrapped`, in the
    band at the other end, if the board wraps. Otherwise it is dead.
    """
    last_band = partition.bands - 1
    edge_band = 0 if is_above else last_band
    edge_bits = band_bits(partition, edge_band, edge_band + 1)
    shift = bands_away * partition.strips
    wrapped_shift = last_band * partition.strips
    for x in range(-LANES, (partition.width + 1) * LANES, LANES):
        if is_above:
            cells = load_shifted_up(words, source + x, shift)
            beyond = load_shifted_down(words, wrapped + x, wrapped_shift)
        else:
            cells = load_shifted_down(words, source + x, shift)
            beyond = load_shifted_up(words, wrapped + x, wrapped_shift)
        if not partition.wraps_down:
            beyond = splat(0)
        store(words, row + x, blend(edge_bits, beyond, cells))


@inline
def four_rows(partition: Partition, rotation: int, y: int) -> FourRows:
    """Rows y and y + 1, with the row on either side of them."""
    return (
        ring_row(partition, rotation, y - 1),
        ring_row(partition, rotation, y),
        ring_row(partition, rotation, y + 1),
        ring_row(partition, rotation, y + 2),
    )


@inline
def fill_halo_rows(words: Words, rotation: int, partition: Partition) -> None:
    """Write the rows above and below each band."""
    last_band = partition.bands - 1
    above = ring_row(partition, rotation, -1)
    top = ring_row(partition, rotation, 0)
    bottom = ring_row(partition, rotation, partition.height - 1)
    below = ring_row(partition, rotation, partition.height)
    # In the last band, the board may end before the grid does.
    board_bottom = ring_row(partition, rotation, partition.last_height - 1)
    below_board = ring_row(partition, rotation, partition.last_height)

    _copy_row(words, above, _ABOVE, bottom, 1, board_bottom, partition)
    _copy_row(words, below, _BELOW, top, 1, top, partition)
    if partition.last_height < partition.height:
        _copy_row(words, below_board, _BELOW, below_board, 0, top, partition)
    may_be_alive = partition.keep_down | partition.fill_down | partition.fill_across
    if may_be_alive and not partition.wraps_down:
        shown = ring_row(partition, rotation, partition.inward)
        fill_beyond_edge(words, above, shown, 0, partition)
        shown = ring_row(partition, rotation, partition.last_height - 1 - partition.inward)
        fill_beyond_edge(words, below_board, shown, last_band, partition)


@helper
def step_ring(
    done: int, stop: int, words: Words, rule: Words, sampling: Sampling | None, chunk: int
) -> None:
    """Take a call from `done` generations to `stop`."""
    partition = partition_of(words)
    if sampling is not None and sampling.fresh and done == 0:
        for y in range(partition.height):
            row = ring_row(partition, rotation_of(words), y)
            count_row(words, row, y, partition, sampling, chunk, 0)
    for generation in range(done + 1, stop + 1):
        rotation = rotation_of(words)
        fill_halo_rows(words, rotation, partition)
        for y in range(0, partition.height, 2):
            rows = four_rows(partition, rotation, y)
            step_two_rows(rule, words, rows, rows[0], rows[1], partition.width)
            for n in range(2):
                fill_halo_cells(words, rows[n], partition)
                if sampling is not None and generation % sampling.every == 0:
                    sample = generation // sampling.every
                    count_row(words, rows[n], y + n, partition, sampling, chunk, sample)
        rotate(words, partition)


@inline
def drop_gil_for(grids: Words, passes: int) -> int:
    """As `drop_gil`, before so many passes over one grid or several."""
    cells = 64 * grids.size
    return drop_gil(passes * cells // tuning.SLICED_SPEEDUP)


def run_ring(
    generations: int, words: Words, clock: Ints, rule: Words, sampling: Sampling | None
) -> None:
    """Advance, and count the generations on the clock. It is entered with the GIL held."""
    chunk = 0  # the only one
    gil = drop_gil_for(words, generations)
    step_ring(0, generations, words, rule, sampling, chunk)
    clock[0] += generations
    retake_gil(gil)
