"""A short run of a Python set of cells, in one compiled call, on tiles that are kept for the next.

The cells are painted on the tiles and stepped. Then each is looked up: a survivor is rubbed out,
and one that has died is noted. What is left was born, and only those become new Python objects.
"""

from collections.abc import Set
from typing import Any

import numpy as np

from fastlife._kernels import sleep
from fastlife._kernels.cells import cpython
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.threads import ALONE
from fastlife._kernels.machine.vector import (
    LANES,
    has_any,
    load,
    lowest_bit,
    or_lanes,
    peek,
    poke,
    splat,
    store,
)
from fastlife._model.aliases import Words
from fastlife._model.rule import Rule

from . import tuning
from .blocks import PLACES
from .tile_table import (
    FULL,
    TILES,
    Pool,
    current,
    new_pool,
    note_edit,
    out_of_room,
    run_tiles,
    tile_at,
)
from .tiles import TILE_BYTES

_DONE, _NO_ROOM, _UNSUITABLE = range(3)

_kept: dict[int, Pool] = {}  # empty pools, by their capacity


@helper
def _visit(s: Pool, cells: int, kinds: tuple[int, int], dead: int) -> int:
    """Flip each cell of a set. But given a set for them, add to it those that are dead."""
    items, outcome = cpython.iterator(cells), _DONE
    item = cpython.next_item(items) if items else 0
    while item:
        plain, row, column = cpython.read_pair(item, kinds)
        cpython.let_go(item)  # which its set still holds
        if not plain or max(row, column, ~row, ~column) >> 62 or out_of_room(s):
            outcome = _NO_ROOM if s.counters[FULL] else _UNSUITABLE
            break
        at = current(s, tile_at(s, row >> 6, column >> 6)) + peek(PLACES, row & 63)
        word, bit = peek(s.words, at), 1 << (column & 63)
        if word & bit or not dead:
            poke(s.words, at, word ^ bit)
        elif cpython.add_to_set(dead, item):
            break
        item = cpython.next_item(items)
    cpython.let_go(items)
    return _UNSUITABLE if cpython.went_wrong() else outcome


@helper
def _wake_all(s: Pool) -> int:
    for tile in range(1, s.counters[TILES]):
        if out_of_room(s):
            return _NO_ROOM
        columns = splat(0)
        for at in range(128 * tile, 128 * tile + 64, LANES):
            columns |= load(s.words, at)
        top, bottom = peek(s.words, 128 * tile), peek(s.words, 128 * tile + 63)
        note_edit(s, tile, sleep.sides_of(or_lanes(columns), top, bottom))
    return _DONE


@helper
def _list(s: Pool, found: int) -> int:
    """Add each live cell to a set."""
    for tile in range(1, s.counters[TILES]):
        start, (y, x) = current(s, tile), s.positions[tile]
        for vector in range(0, 64, LANES):
            for lane in range(LANES if has_any(load(s.words, start + vector)) else 0):
                word, row = peek(s.words, start + vector + lane), peek(_ROWS, vector + lane)
                while word:
                    if not cpython.add_pair(found, 64 * y + row, 64 * x + lowest_bit(word)):
                        return _UNSUITABLE
                    word &= word - 1
    return _DONE


_ROWS = np.argsort(PLACES).astype(np.int64)


@inline
def _empty(s: Pool) -> None:
    used = s.counters[TILES]
    for at in range(0, 128 * used, LANES):
        store(s.words, at, splat(0))
    sleep.clear(s.active_list, used)
    s.table[:], s.counters[TILES], s.counters[FULL] = 0, 1, False


@cpython.with_gil
def _flip(
    s: Pool,
    cells: int,
    found: int,
    kinds: tuple[int, int],
    generations: int,
    work: int,
    rule: Words,
) -> int:
    outcome = _visit(s, cells, kinds, 0) or _wake_all(s)
    if not outcome and run_tiles(ALONE, s, generations, work, rule) < generations:
        outcome = _NO_ROOM if s.counters[FULL] else _UNSUITABLE
    outcome = outcome or _visit(s, cells, kinds, found) or _list(s, found)
    _empty(s)
    return outcome


_KINDS = id(tuple), id(int)


def flips(cells: Set[Any], generations: int, rule: Rule) -> set[tuple[int, int]] | None:
    """The cells that differ after a run; None if that is long, or the cells are not plain pairs."""
    if generations > tuning.SET_GENERATIONS or rule.has_b0 or not cpython.USABLE:
        return None
    found: set[tuple[int, int]] = set()
    capacity = tuning.FIRST_TILES << 2 * max(0, len(cells).bit_length() - 5 >> 1)
    work = tuning.SET_WORK + 16 * len(cells)
    while capacity <= tuning.KEPT_TILES or capacity * TILE_BYTES <= host.default_budget():
        pool = _kept.pop(capacity, None) or new_pool(capacity)
        outcome = _flip(pool, id(cells), id(found), _KINDS, generations, work, rule_table(rule))
        if capacity <= tuning.KEPT_TILES:
            _kept[capacity] = pool
        if outcome != _NO_ROOM:
            return None if outcome else found
        capacity *= 4
    return None
