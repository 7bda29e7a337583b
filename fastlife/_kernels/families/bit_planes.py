"""Generations on bit planes, for long runs of a busy board.

One plane has the cells in state 1. It is a `ring`, which the two-state rule's own circuit steps.
The others are a bit-sliced counter of each cell's **age**: its state less one, or 0 for states 0
and 1. They are grids of the same shape, and have no use for halos.

Each new row of the ring is then put right, while it is still in the cache. A cell that has an age
cannot be born, and one that had an age or has just died grows older.
"""

from collections.abc import Sequence

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.bounded.conversion import convert, new_grids
from fastlife._kernels.bounded.grid import step_two_rows
from fastlife._kernels.bounded.partition import Partition, fill_halo_cells, partition_of, row_at
from fastlife._kernels.bounded.ring import HALO_ROWS, fill_halo_rows, four_rows, rotate, rotation_of
from fastlife._kernels.bounded.slabs import cut_into_slabs
from fastlife._kernels.cells.bits import pack_bits, unpack_bits, words_for
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._kernels.machine.vector import LANES, load, splat, store
from fastlife._model.aliases import Bytes, Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.generations import Generations
from fastlife._model.rule import Rule

_NEW_ROWS = 2  # of scratch after the ring, for what the circuit gives


def plane_count(states: int) -> int:
    """The live plane, and enough for the greatest age."""
    return 1 + (states - 2).bit_length()


@inline
def _age_row(
    live: Words,
    rows: tuple[int, int, int],
    ages: Sequence[int] | Ints,
    at: int,
    width: int,
    bits: int,
    oldest: int,
) -> None:
    """`rows` are the old row, what the circuit made of it, and the place for the new one.

    `at` is that row in each of the planes whose addresses are `ages`.
    """
    old, stepped, new = rows
    for x in range(0, width * LANES, LANES):
        has_age = splat(0)
        is_oldest = splat(-1)
        for bit in range(bits):
            digit = load(words_at(ages[bit]), at + x)
            has_age |= digit
            is_oldest = is_oldest & (digit | splat(((oldest >> bit) & 1) - 1))
        lives = load(live, stepped + x) & ~has_age
        carry = has_age | (load(live, old + x) & ~lives)
        store(live, new + x, lives)
        for bit in range(bits):
            digit = load(words_at(ages[bit]), at + x)
            store(words_at(ages[bit]), at + x, (digit ^ carry) & ~is_oldest)
            carry = carry & digit


@helper
def _age(
    live: Words, rows: tuple[int, int, int], ages: Ints, at: int, partition: Partition, oldest: int
) -> None:
    """The commonest counters get loops of their own, which keep the digits in registers."""
    if oldest == 1:
        _age_row(live, rows, (ages[0],), at, partition.width, 1, 1)
    elif len(ages) == 2:
        _age_row(live, rows, (ages[0], ages[1]), at, partition.width, 2, oldest)
    else:
        _age_row(live, rows, ages, at, partition.width, len(ages), oldest)
    fill_halo_cells(live, rows[2], partition)


@typed_once
def _run(generations: int, live: Words, ages: Ints, oldest: int, rule: Words, clock: Ints) -> None:
    partition = partition_of(live)
    ring_rows = partition.height + HALO_ROWS
    stepped = row_at(partition, ring_rows), row_at(partition, ring_rows + 1)
    for _ in range(generations):
        rotation = rotation_of(live)
        fill_halo_rows(live, rotation, partition)
        for y in range(0, partition.height, 2):
            rows = four_rows(partition, rotation, y)
            step_two_rows(rule, live, rows, stepped[0], stepped[1], partition.width)
            for n in range(2):
                places = rows[n + 1], stepped[n], rows[n]
                _age(live, places, ages, row_at(partition, y + n), partition, oldest)
        rotate(live, partition)
        clock[0] += 1


class BitPlanes:
    """A copy of some cells. The edges are straight, and the board large enough to partition."""

    def __init__(self, cells: Bytes, rule: Generations, edges: Edges) -> None:
        height, width = cells.shape
        self._rule = Rule.of_table(rule.truth_table)
        self._oldest = rule.states - 2
        self._cut = cut_into_slabs(height, width, edges, count=1)
        self._clock = np.zeros(1, np.int64)
        self._live = self._sliced(cells == 1)
        ages = cells - (cells != 0).view(np.uint8)
        self._ages = [self._sliced(ages & (1 << bit)) for bit in range(self._oldest.bit_length())]
        self._addresses = np.array([plane.ctypes.data for plane in self._ages], np.int64)
        self._cells = cells.size

    @property
    def elapsed(self) -> int:
        """The generations run so far."""
        return self._clock.item()

    def _sliced(self, bits: Bytes) -> Words:
        grids = new_grids(self._cut, HALO_ROWS + _NEW_ROWS, threads=1)
        convert(pack_bits(bits), grids, self._cut, threads=1, to_rows=False)
        return grids.ravel()

    def copy_to(self, cells: Bytes) -> None:
        """Write the cells as they stand."""
        height, width = cells.shape
        packed = np.empty((height, words_for(width)), np.uint64)

        def unsliced(grid: Words) -> Bytes:
            convert(packed, grid[np.newaxis], self._cut, threads=1, to_rows=True)
            return unpack_bits(packed)[:, :width]

        ages = np.zeros(cells.shape, np.uint8)
        for plane in reversed(self._ages):
            ages += ages
            ages += unsliced(plane)
        ages += ages != 0
        np.add(ages, unsliced(self._live), out=cells)

    def advance(self, generations: int) -> None:
        """Work briefly towards a count of generations."""
        cost = self._cells * (slowness(self._rule, loops.GRID) + len(self._ages))
        batch = pacing.steps_per_call(cost, generations)
        table = rule_table(self._rule, loops.GRID, batch * self._cells)
        _run(batch, self._live, self._addresses, self._oldest, table, self._clock)
