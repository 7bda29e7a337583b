"""What the kernels know about a board in packed rows (see `rows`).

A small board is stepped in less time than it takes to pass a few arguments to a kernel. So all
that a kernel needs is in one NumPy record, of the type `STATE`, which holds other arrays by their
addresses. Python passes an array of that one record. A kernel copies the fields that its inner
loops use into a `Geometry` and `Buffers`, which the compiler can keep in registers.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.threads import Team
from fastlife._model.aliases import Words


class Geometry(NamedTuple):
    """The shape of a board in memory, and what lies beyond its left and right edges."""

    origin: int  # the index of the first cell's word in a buffer
    size: int  # words of cells
    stride: int  # words in a row
    last_bit: int  # the place of a row's last cell in its word
    sides: int  # `shifts.DEAD_SIDES` or `shifts.LIVE_SIDES`
    west: int  # how many bits from a row's start is the cell that is seen beyond its left end
    east: int  # and beyond its right end
    fill: int  # all ones if the cells beyond both ends are always alive, or else 0
    block_words: int  # the most words in a cache block
    mask_words: int  # the length of each of the masks
    sums_words: int  # the length of each array of sums
    in_columns: int  # whether `shifts` goes in column order


class Buffers(NamedTuple):
    """The memory that one generation reads and writes."""

    cells: Words
    result: Words
    sums: Words  # scratch, with `ARRAYS_PER_CHUNK` arrays for each chunk
    masks: Words  # see `shifts.make_masks`


# Two arrays of sums, and one for the twisted sides of a cache block or for its results.
ARRAYS_PER_CHUNK = 3

_FIELDS = [
    "clock",  # generations run, whose parity says which buffer holds the cells
    *Geometry._fields,
    # Addresses.
    "even_cells",
    "odd_cells",
    "sums",
    "masks",
    "rule",  # see `rule_table`
    "halo_map",
    # The `Team` of the last call, and how far it was to go, in the order of `set_call`.
    "chunks",
    "launcher",
    "generations",
    # Whether the top and bottom edges are twisted, and whether the sides are.
    "twisted_down",
    "twisted_across",
    # The `Ends` of straight top and bottom edges.
    "row_above",
    "row_below",
    "keep_down",
    "fill_down",
]
STATE = np.dtype([(name, np.int64) for name in _FIELDS], align=True)

State = Any  # a record of that type
StateArray = NDArray[np.void]  # an array of just one

_CALL_OFFSET = 8 * _FIELDS.index("chunks")


def set_call(state_array: StateArray, team: Team, generations: int) -> None:
    """Write a call's fields at once, since NumPy takes 0.4 µs over each."""
    memory: Any = state_array  # which is typed as a buffer only from Python 3.12
    struct.pack_into("3q", memory, _CALL_OFFSET, *team, generations)


@inline
def geometry_of(state: State) -> Geometry:
    """The geometry in a board's state."""
    return Geometry(
        state.origin,
        state.size,
        state.stride,
        state.last_bit,
        state.sides,
        state.west,
        state.east,
        state.fill,
        state.block_words,
        state.mask_words,
        state.sums_words,
        state.in_columns,
    )


@inline
def buffers_of(state: State) -> Buffers:
    """The buffers for a board's next generation."""
    cells, result = words_at(state.even_cells), words_at(state.odd_cells)
    if state.clock & 1:
        cells, result = result, cells
    return Buffers(cells, result, words_at(state.sums), words_at(state.masks))
