"""A short run of a Python set of cells, in one compiled call.

Building an engine takes half a millisecond, and stepping a small set takes ten microseconds. So
this works straight on a `tile_table`, which is emptied afterwards and kept for the next call.

The set's cells are painted on the tiles and stepped. Then each is looked up again: a survivor is
erased from the tiles, and one that has died is noted. The cells left on the tiles were born, and
only those become new Python objects.

The kernels know Python objects by their addresses (see `cpython`).
"""

from collections.abc import Set
from typing import Any

import numpy as np

from fastlife._kernels import sleep
from fastlife._kernels.cells import cpython
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import lowest_bit, peek, poke
from fastlife._kernels.machine.threads import ALONE
from fastlife._kernels.machine.vector import LANES, has_any, load, or_lanes, splat, store
from fastlife._model.aliases import Words
from fastlife._model.rule import Rule

from . import tuning
from .blocks import BLOCK_WORDS, WORD_OF_ROW
from .tile_table import (
    FULL,
    LAST_ROW,
    TILE_COUNT,
    TILE_WORDS,
    TileTable,
    current_block,
    new_tile_table,
    out_of_room,
    run_tiles,
    tile_at,
    wake_after_edit,
)
from .tiles import TILE_BYTES

# The outcomes of a kernel.
_DONE = 0
_NO_ROOM = 1  # a larger table is needed
_UNSUITABLE = 2  # an engine is needed

_NO_SET = 0
_PLAIN_TYPES = id(tuple), id(int)
_COORDINATE_LIMIT = 1 << 62  # so that no cell can overflow 64 bits during a run
_ROW_OF_WORD = np.argsort(WORD_OF_ROW).astype(np.int64)

_kept: dict[int, TileTable] = {}  # empty tables, by their capacity


@inline
def _is_out_of_range(coordinate: int) -> bool:
    return not -_COORDINATE_LIMIT <= coordinate < _COORDINATE_LIMIT


@helper
def _toggle(table: TileTable, set_address: int, types: tuple[int, int], died: int) -> int:
    """Toggle each cell of a set on the tiles: paint it before a run, or erase it afterwards.

    Afterwards `died` is a set, and takes each cell that is no longer there to be erased.
    """
    outcome = _DONE
    items = cpython.iterator(set_address)
    item = cpython.next_item(items) if items else 0
    while item:
        is_plain, row, column = cpython.read_pair(item, types)
        cpython.let_go(item)  # its set still holds it
        is_too_far = _is_out_of_range(row) or _is_out_of_range(column)
        if not is_plain or is_too_far or out_of_room(table):
            outcome = _NO_ROOM if table.counters[FULL] else _UNSUITABLE
            break
        tile = tile_at(table, row >> 6, column >> 6)
        at = current_block(table, tile) + peek(WORD_OF_ROW, row & 63)
        word = peek(table.words, at)
        bit = 1 << (column & 63)
        if (word & bit) or died == _NO_SET:
            poke(table.words, at, word ^ bit)
        elif cpython.add_to_set(died, item):  # which is an error code
            break
        item = cpython.next_item(items)
    cpython.let_go(items)
    return _UNSUITABLE if cpython.went_wrong() else outcome


@helper
def _wake_all(table: TileTable) -> int:
    """Wake every tile that can see a live cell."""
    for tile in range(1, table.counters[TILE_COUNT]):
        if out_of_room(table):
            return _NO_ROOM
        start = TILE_WORDS * tile
        columns = splat(0)
        for at in range(start, start + BLOCK_WORDS, LANES):
            columns |= load(table.words, at)
        top = peek(table.words, start)
        bottom = peek(table.words, start + LAST_ROW)
        wake_after_edit(table, tile, sleep.sides_of(or_lanes(columns), top, bottom))
    return _DONE


@helper
def _add_live_cells(table: TileTable, set_address: int) -> int:
    """Add each live cell on the tiles to a set."""
    for tile in range(1, table.counters[TILE_COUNT]):
        start = current_block(table, tile)
        y, x = table.positions[tile]
        for vector in range(0, BLOCK_WORDS, LANES):
            if not has_any(load(table.words, start + vector)):
                continue
            for lane in range(LANES):
                word = peek(table.words, start + vector + lane)
                row = 64 * y + peek(_ROW_OF_WORD, vector + lane)
                while word:
                    if not cpython.add_pair(set_address, row, 64 * x + lowest_bit(word)):
                        return _UNSUITABLE
                    word &= word - 1
    return _DONE


@inline
def _empty(table: TileTable) -> None:
    """Make a table as good as new."""
    used = table.counters[TILE_COUNT]
    for at in range(0, TILE_WORDS * used, LANES):
        store(table.words, at, splat(0))
    sleep.clear(table.active_list, used)
    table.slots[:] = 0
    table.counters[TILE_COUNT] = 1
    table.counters[FULL] = False


@cpython.with_gil
def _flip(
    table: TileTable,
    set_address: int,
    flipped: int,
    types: tuple[int, int],
    generations: int,
    tile_steps: int,
    rule: Words,
) -> int:
    """Run a set, and add those that die or are born to the set `flipped`."""
    outcome = _toggle(table, set_address, types, _NO_SET)
    if outcome == _DONE:
        outcome = _wake_all(table)
    if outcome == _DONE and run_tiles(ALONE, table, generations, tile_steps, rule) < generations:
        outcome = _NO_ROOM if table.counters[FULL] else _UNSUITABLE
    if outcome == _DONE:
        outcome = _toggle(table, set_address, types, flipped)
    if outcome == _DONE:
        outcome = _add_live_cells(table, flipped)
    _empty(table)
    return outcome


def flips(cells: Set[Any], generations: int, rule: Rule) -> set[tuple[int, int]] | None:
    """The cells that differ after a run, under a rule that the plane can follow.

    Returns None if the run is long, or if the cells are not plain tuples of plain ints.
    """
    if generations > tuning.SET_GENERATIONS or not cpython.USABLE:
        return None
    flipped: set[tuple[int, int]] = set()
    tile_steps = tuning.SET_TILE_STEPS + 16 * len(cells)
    # Capacities go up fourfold, so that few are kept. The first to try has a tile for each cell.
    capacity = tuning.FIRST_TILES
    while capacity <= len(cells):
        capacity *= 4
    while capacity <= tuning.KEPT_TILES or capacity * TILE_BYTES <= host.default_budget():
        table = _kept.pop(capacity, None) or new_tile_table(capacity)
        outcome = _flip(
            table, id(cells), id(flipped), _PLAIN_TYPES, generations, tile_steps, rule_table(rule)
        )
        if capacity <= tuning.KEPT_TILES:
            _kept[capacity] = table
        if outcome == _DONE:
            return flipped
        if outcome == _UNSUITABLE:
            return None
        capacity *= 4
    return None
