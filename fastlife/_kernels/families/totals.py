"""The stencil for Life-like Generations rules of up to four states, and for WireWorld.

It goes down short columns of vectors, with the totals of the last two rows in registers. The rule
is two tables of 16 bytes, so each is looked up in one instruction:

    by total    what the total of live cells in a 3 × 3 square gives: a birth, a survival or both
    by outcome  the next state, for the sum of that and the cell's own state
"""

from typing import TypeGuard

import numpy as np

from fastlife._kernels.cells.byte_vectors import (
    LOWEST_BITS,
    TABLE_ENTRIES,
    WIDTH,
    look_up,
    table_of,
)
from fastlife._kernels.cells.strides import Pointer
from fastlife._kernels.machine.heap import bytes_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import Vector, load, splat, store
from fastlife._model.aliases import Array
from fastlife._model.family import Family
from fastlife._model.generations import Generations
from fastlife._model.rule import Rule, by_neighbours

from .lanes import add, equal, subtract
from .window import Window

Tables = tuple[Vector, Vector]

_MOST_STATES = 4
_BIRTH = _MOST_STATES
_SURVIVAL = 2 * _MOST_STATES

_COLUMN_ROWS = 8  # the processor prefetches for so many rows at once, but not for many more


def supports(rule: Family | None) -> TypeGuard[Generations]:
    """Whether a rule fits in the tables."""
    if not isinstance(rule, Generations):
        return False
    return rule.states <= _MOST_STATES and Rule.of_table(rule.truth_table).is_life_like


def as_generations(rule: Rule) -> Generations:
    """A rule that it supports. A Life-like rule is one with two states."""
    family = rule.family or Generations(rule.truth_table, states=2)
    assert supports(family)
    return family


def encoded(rule: Generations) -> Array:
    """The two tables."""
    births, survivals = by_neighbours([Rule.of_table(rule.truth_table)])[..., 0]
    # A live cell's total is one more than its neighbours.
    by_total = _BIRTH * np.pad(births, (0, 1)) + _SURVIVAL * np.pad(survivals, (1, 0))
    by_outcome = [rule.aged(n % _MOST_STATES) for n in range(TABLE_ENTRIES)]
    for both in (0, _BIRTH + _SURVIVAL):
        by_outcome[(_BIRTH | both) + rule.born_from] = 1
        by_outcome[(_SURVIVAL | both) + 1] = 1
    return np.concatenate([table_of(by_total.tolist()), table_of(by_outcome)])


@inline
def tables_at(address: int) -> Tables:
    """What `encoded` gave."""
    rule = bytes_at(address)
    return load(rule, 0), load(rule, WIDTH)


@inline
def next_states(like: Pointer, tables: Tables, states: Vector, total: Vector) -> Vector:
    """The next generation of a vector of cells."""
    by_total, by_outcome = tables
    return look_up(by_outcome, add(like, look_up(by_total, total), states))


@inline
def _minus_live(cells: Pointer, at: int) -> Vector:
    """For each cell, -1 for each live one among itself and the two beside it."""
    live = splat(LOWEST_BITS)
    west = equal(cells, load(cells, at - 1), live)
    middle = equal(cells, load(cells, at), live)
    east = equal(cells, load(cells, at + 1), live)
    return add(cells, add(cells, west, middle), east)


@helper
def step(window: Window, rule: int) -> None:
    """Advance a window, given the address of what `encoded` gave."""
    cells = bytes_at(window.source)
    later = bytes_at(window.target)
    tables = tables_at(rule)
    for top in range(0, window.height, _COLUMN_ROWS):
        for x in range(0, window.width, WIDTH):
            above = _minus_live(cells, (top - 1) * window.source_stride + x)
            own = _minus_live(cells, top * window.source_stride + x)
            for y in range(top, min(top + _COLUMN_ROWS, window.height)):
                at = y * window.source_stride + x
                below = _minus_live(cells, at + window.source_stride)
                total = subtract(cells, splat(0), add(cells, add(cells, above, own), below))
                next_state = next_states(cells, tables, load(cells, at), total)
                store(later, y * window.target_stride + x, next_state)
                above, own = own, below
