"""The two-pass kernels' work on rows under any rule and edges, where `marks` cannot go by totals.

Each row is read into a line of scratch as triples: for each cell, itself and those on either side
as a number below 8. Three lines then give the index of each neighbourhood. The upper two choose a
byte of the rule's table, sixteen bytes at a time, and the lower one chooses the bit.
"""

import numpy as np

from fastlife._kernels.cells.byte_vectors import (
    WIDTH,
    classified,
    look_up,
    put,
    table_of,
    where_set,
)
from fastlife._kernels.cells.halo_map import halo_map, seen_at
from fastlife._kernels.machine.heap import address_of, bytes_at, words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import LANES, has_any, load, peek, poke, splat, store
from fastlife._model.aliases import Cells, Ints, Shape
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from .by_totals import MARKS, MORE, NEWBORN_MARK, ONE, ONES, Lines, Pointer, row_of

_QUARTERS, _CHOOSERS, _BITS, _FRAME = (MORE + n * LANES for n in (0, 4, 8, 9))


def lookup_settings(rule: Rule, edges: Edges, shape: Shape) -> Ints:
    """What follows the settings of `marks`."""
    quarters = np.frombuffer(rule.table.to_bytes(64, "little"), np.int8).reshape(4, 16).tolist()
    choosers = ([-(triple >> 1 == quarter) for triple in range(8)] for quarter in range(4))
    tables = map(table_of, [*quarters, *choosers, [1, 2, 4, 8, 16, 32, 64, -128]])
    return np.concatenate([*tables, halo_map(edges, shape)])


@helper
def _was_alive(board: Cells, y: int, x: int, settings: Ints) -> int:
    y, x = seen_at(words_at(address_of(settings, _FRAME)), y, x, len(board), board.shape[1])
    if y < 0:
        return x
    cell = peek(row_of(board, y), x)
    return int(cell != 0 and cell != settings[NEWBORN_MARK])


@inline
def read_triples(
    board: Cells, y: int, own: bool, spare: Pointer, line: Pointer, settings: Ints
) -> bool:
    """Read a row, which only if it is not our `own` may have marks. Returns whether it is sound."""
    width, cells, seen = board.shape[1], bytes_at(address_of(spare, 0) + WIDTH), splat(0)
    for x in range(0, width * own, WIDTH):
        alive = classified(row_of(board, y), x, min(WIDTH, width - x), settings[ONE])
        store(cells, x, alive)
        seen |= alive
    for x in range(-1, width + 1, width + 1 if own else 1):
        poke(cells, x, _was_alive(board, y, x, settings))
    for x in range(0, width, WIDTH):
        west, middle, east = load(cells, x - 1), load(cells, x), load(cells, x + 1)
        store(line, x >> 3, west << 2 | middle << 1 | east)
    return not has_any(seen & ~splat(ONES))


@inline
def mark_triples(board: Cells, y: int, lines: Lines, settings: Ints) -> None:
    """Mark the row that the middle line was read from."""
    for x in range(0, board.shape[1], WIDTH):
        above, level = load(lines[0], x >> 3), load(lines[1], x >> 3)
        entry, byte = (above & splat(ONES)) << 3 | level, splat(0)
        for at in range(0, 4 * LANES, LANES):
            chosen = look_up(load(settings, _CHOOSERS + at), above)
            byte |= chosen & look_up(load(settings, _QUARTERS + at), entry)
        bit = byte & look_up(load(settings, _BITS), load(lines[2], x >> 3))
        marks = look_up(load(settings, MARKS), where_set(bit, 6) | level >> 1 & splat(ONES))
        put(row_of(board, y), x, min(WIDTH, board.shape[1] - x), marks)
