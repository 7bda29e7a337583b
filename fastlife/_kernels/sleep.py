"""Stepping only what is awake, for any board that is cut into regions.

A region is kept twice: once for even generations and once for odd ones. A step overwrites the copy
from two generations ago. If a region and the cells just around it are what they were two
generations ago, that copy is already the answer. So a region sleeps, at no cost, until it or a
neighbour's facing edge changes, and empty, still and period-2 regions all sleep.

An engine steps each region in the queue, notes its `changes`, and calls `finish_generation`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._model.aliases import Ints

from .machine.jit import helper, inline
from .machine.vector import lowest_bit, peek, poke

# Following activity.
PRUNE_EVERY = 16  # generations between looks for regions that have gone to sleep
CROWDED = 32  # with one region in so many awake, those looks also sort the queue

# A region links to the 3 × 3 regions around it, row by row, and a set of those sides is 9 bits.
SIDES, EVERY_SIDE = 9, 511
_QUEUED, _EDITED = 1, 2  # a region's flags
AWAKE, CLOCK, WORK, _PRUNES_OWED = range(4)  # the counters


class ActiveList(NamedTuple):
    """Who is awake. Region 0 stands in for every missing neighbour, and is never queued."""

    links: NDArray[np.int32]
    flags: NDArray[np.int32]
    queue: NDArray[np.int32]  # the regions that are awake
    changes: NDArray[np.int32]  # for each of those, the sides that its last step must wake,
    woken: NDArray[np.int32]  # and the sides that are known to be awake already
    counters: Ints


def new_active_list(regions: int) -> ActiveList:
    """A active_list of unlinked sleepers, with region 0 among them."""
    flags, queue, changes, woken = np.zeros((4, regions + 1), np.int32)
    flags[0] = _QUEUED
    links = np.zeros((regions, SIDES), np.int32)
    return ActiveList(links, flags, queue, changes, woken, np.zeros(4, np.int64))


@inline
def clear(r: ActiveList, regions: int) -> None:
    """Make a active_list as new, if only so many of its regions were used."""
    r.links[:regions], r.flags[1:regions], r.counters[:] = 0, 0, 0


@inline
def sides_of(columns: int, top: int, bottom: int) -> int:
    """The regions that can see a change, given its columns overall and in the outer rows.

    In each word the lowest bit is the west edge, and the highest is the east edge.
    """
    sides = 0
    for shift, bits in ((0, top), (3, columns), (6, bottom)):
        sides |= ((bits & 1) | (bits != 0) << 1 | (bits < 0) << 2) << shift
    return sides


@inline
def _wake(r: ActiveList, region: int, sides: int) -> None:
    while sides:
        other = peek(r.links, region * SIDES + lowest_bit(sides))
        sides &= sides - 1
        flags, end = peek(r.flags, other), r.counters[AWAKE]
        poke(r.queue, end, other)
        poke(r.woken, end, 0)
        poke(r.flags, other, flags | _QUEUED)
        r.counters[AWAKE] = end + (~flags & _QUEUED)


@inline
def note_edit(r: ActiveList, region: int, sides: int) -> None:
    """Wake the sides that can see an edit, if there are any."""
    if sides:
        r.flags[region] |= _EDITED
        r.counters[_PRUNES_OWED] = 2
        _wake(r, region, sides)


@inline
def sides_to_wake(r: ActiveList, n: int) -> int:
    """What `finish_generation` will wake around the nth region in the queue."""
    return peek(r.changes, n) & ~peek(r.woken, n)


@inline
def _prune(r: ActiveList, stepped: int) -> None:
    """Drop from the queue those of the first regions that the last step did not wake."""
    for n in range(stepped):
        # An edit breaks the link between a region's two copies, so it takes two steps to sleep.
        region = peek(r.queue, n)
        poke(r.flags, region, _QUEUED if peek(r.flags, region) & _EDITED else 0)
    for n in range(stepped):
        for side in range(SIDES):
            other = peek(r.links, peek(r.queue, n) * SIDES + side)
            poke(r.flags, other, peek(r.flags, other) | peek(r.changes, n) >> side & _QUEUED)
    # Where many are awake they are listed afresh, in order, so that each thread keeps its own.
    afresh, kept = r.counters[AWAKE] * CROWDED >= len(r.links), 0
    for n in range(len(r.links) - 1 if afresh else r.counters[AWAKE]):
        region = n + 1 if afresh else peek(r.queue, n)
        poke(r.queue, kept, region)
        poke(r.woken, kept, 0)
        kept += peek(r.flags, region)
    r.counters[AWAKE] = kept


@helper
def finish_generation(r: ActiveList) -> None:
    """Queue the regions for the next generation.

    Stepping a sleeper is harmless, so sleepers are dropped only now and then. In between, the
    queue just grows, and a region whose neighbours are awake already costs next to nothing here.
    """
    counters = r.counters
    stepped = counters[AWAKE]
    for n in range(stepped):
        sides = sides_to_wake(r, n)
        if sides:
            _wake(r, peek(r.queue, n), sides)
            poke(r.woken, n, peek(r.woken, n) | sides)
    counters[CLOCK] += 1
    counters[WORK] += stepped
    if counters[_PRUNES_OWED] or counters[CLOCK] % PRUNE_EVERY == 0:
        counters[_PRUNES_OWED] >>= 1
        _prune(r, stepped)
