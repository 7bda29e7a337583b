"""Stepping only what is awake, for any board that is cut into tiles, of whatever size.

A tile is kept twice: once for even generations and once for odd ones. A step overwrites the copy
from two generations ago. If a tile and the cells just around it are what they were two generations
ago, that copy is already the answer. So a tile sleeps, at no cost, until it or a neighbour's facing
edge changes, and empty, still and period-2 tiles all sleep.

An engine steps each tile in the active list's queue, notes its `changes`, and then calls
`finish_generation`. A tile has nine sides, which are itself and the eight tiles around it. A set of
sides has these bits:

    0 1 2
    3 4 5
    6 7 8
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._model.aliases import Ints

from .machine.jit import helper, inline
from .machine.scalars import lowest_bit, peek, poke

PRUNE_EVERY = 16  # generations between two checks for tiles that have gone to sleep
CROWDED = 32  # with at least one tile in this many awake, those checks also sort the queue

SIDES = 9
EVERY_SIDE = (1 << SIDES) - 1

# A tile's flags. `_QUEUED` is 1 so that it can be added to the length of the queue.
_QUEUED = 1
_EDITED = 2

# The counters of an active list.
AWAKE = 0  # the length of the queue
CLOCK = 1  # the generations so far
WORK = 2  # the steps of single tiles so far
_PRUNES_OWED = 3  # how many of the next generations must prune, because of an edit
_COUNTERS = 4

# An edit breaks the link between a tile's two copies, so the tile takes two steps to sleep again.
_STEPS_AFTER_EDIT = 2


class ActiveList(NamedTuple):
    """Which tiles are awake. Tile 0 stands in for every missing neighbour, and is never stepped."""

    # For each tile.
    links: NDArray[np.int32]  # the tile on each of its sides
    flags: NDArray[np.int32]
    # For each place in the queue.
    queue: NDArray[np.int32]  # a tile that is awake
    changes: NDArray[np.int32]  # the sides that can see what its last step changed
    woken: NDArray[np.int32]  # the sides that are known to be awake already

    counters: Ints


def new_active_list(tiles: int) -> ActiveList:
    """An active list for this many tiles, counting tile 0. They start unlinked and asleep."""
    links = np.zeros((tiles, SIDES), np.int32)
    flags, queue, changes, woken = np.zeros((4, tiles + 1), np.int32)
    flags[0] = _QUEUED  # which keeps it from ever joining the queue
    return ActiveList(links, flags, queue, changes, woken, np.zeros(_COUNTERS, np.int64))


@inline
def clear(active: ActiveList, tiles: int) -> None:
    """Make an active list as good as new, given that only its first `tiles` were used."""
    active.links[:tiles] = 0
    active.flags[1:tiles] = 0
    active.counters[:] = 0


@inline
def sides_of(columns: int, top: int, bottom: int) -> int:
    """The sides that can see a change, given its columns in any row, the top row and the bottom.

    In each word the lowest bit is the west edge, and the highest, or sign bit, is the east edge.
    """
    sides = 0
    for first_side, changed in ((0, top), (3, columns), (6, bottom)):
        west = changed & 1
        middle = changed != 0
        east = changed < 0
        sides |= (west | (middle << 1) | (east << 2)) << first_side
    return sides


@inline
def _wake(active: ActiveList, tile: int, sides: int) -> None:
    """Queue the tiles on these sides of a tile, unless they are queued already."""
    while sides:
        neighbour = peek(active.links, tile * SIDES + lowest_bit(sides))
        sides &= sides - 1
        flags = peek(active.flags, neighbour)
        end = active.counters[AWAKE]
        # To save a branch it is always written, and the queue grows over it only if it is new.
        poke(active.queue, end, neighbour)
        poke(active.woken, end, 0)
        poke(active.flags, neighbour, flags | _QUEUED)
        active.counters[AWAKE] = end + (~flags & _QUEUED)


@inline
def note_edit(active: ActiveList, tile: int, sides: int) -> None:
    """Wake the sides that can see an edit to a tile, if there are any."""
    if sides:
        active.flags[tile] |= _EDITED
        active.counters[_PRUNES_OWED] = _STEPS_AFTER_EDIT
        _wake(active, tile, sides)


@inline
def sides_to_wake(active: ActiveList, n: int) -> int:
    """The sides that `finish_generation` will wake around the nth tile in the queue."""
    return peek(active.changes, n) & ~peek(active.woken, n)


@inline
def _prune(active: ActiveList, stepped: int) -> None:
    """Of the first `stepped` tiles in the queue, drop those that have no reason to stay awake."""
    # Assume that each has gone to sleep, unless it was edited.
    for n in range(stepped):
        tile = peek(active.queue, n)
        was_edited = peek(active.flags, tile) & _EDITED
        poke(active.flags, tile, _QUEUED if was_edited else 0)

    # Flag again every tile that can see a change.
    for n in range(stepped):
        for side in range(SIDES):
            neighbour = peek(active.links, peek(active.queue, n) * SIDES + side)
            flags = peek(active.flags, neighbour)
            sees_change = (peek(active.changes, n) >> side) & _QUEUED
            poke(active.flags, neighbour, flags | sees_change)

    # Keep the flagged tiles. If many are awake, they are listed afresh in numerical order, so that
    # each thread gets much the same tiles from one generation to the next.
    tiles = len(active.links)
    in_order = active.counters[AWAKE] * CROWDED >= tiles
    candidates = tiles - 1 if in_order else active.counters[AWAKE]
    kept = 0
    for n in range(candidates):
        tile = n + 1 if in_order else peek(active.queue, n)
        poke(active.queue, kept, tile)
        poke(active.woken, kept, 0)
        kept += peek(active.flags, tile)  # which by now is `_QUEUED` or 0
    active.counters[AWAKE] = kept


@helper
def finish_generation(active: ActiveList) -> None:
    """Queue the tiles for the next generation.

    Stepping a tile that could sleep is harmless, so tiles are dropped only now and then. In between
    the queue just grows, and a tile whose neighbours are awake already costs next to nothing here.
    """
    counters = active.counters
    stepped = counters[AWAKE]
    for n in range(stepped):
        sides = sides_to_wake(active, n)
        if sides:
            _wake(active, peek(active.queue, n), sides)
            poke(active.woken, n, peek(active.woken, n) | sides)
    counters[CLOCK] += 1
    counters[WORK] += stepped
    if counters[_PRUNES_OWED] or counters[CLOCK] % PRUNE_EVERY == 0:
        counters[_PRUNES_OWED] = max(0, counters[_PRUNES_OWED] - 1)
        _prune(active, stepped)
