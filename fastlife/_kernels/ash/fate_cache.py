"""The fate cache: the fate of each shape that has been seen, so that it is worked out only once.

Each shape has an *entry*, which is an index into `fates` and `spans`. The cells of all the shapes
lie one after another in `store`, and a hash table with linear probing finds a shape's entry.
Entries are never removed singly: a cache that fills up is cleared.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.scalars import multiply, peek, poke, popcount
from fastlife._model.aliases import Array, Ints, Words

from .cells import FATE, find_fate, same_shape

NO_ENTRY = 0  # this entry is never used, so its fate stays blank
ADD_IF_NEW = True  # for `look_up`
SMALL_SHIP = 40  # only spaceships with fewer cells than this are noted in `ship_widths`
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D

# Where an entry's data lies in the store.
_SPAN = np.dtype(
    [
        ("start", np.int64),  # of its cells
        ("stop", np.int64),
        ("islands", np.int64),  # the start of a list of its islands, which `search` makes
    ],
    align=True,
)

# The indices of the counters.
ENTRIES_USED = 0
STORE_USED = 1


class FateCache(NamedTuple):
    """The arrays of a cache."""

    fates: Array  # a FATE record for each entry
    spans: Array  # a _SPAN record for each entry
    store: Ints  # each shape's cells are measured from its first cell
    table: NDArray[np.int32]  # the hash table, which holds entries and is never over half full
    counters: Ints
    scratch: Ints  # room for two generations of a shape
    # Bit w of `ship_widths[n]` says that a spaceship with n cells in w columns has been seen.
    # Testing it rules out most patterns without listing their cells.
    ship_widths: Ints


def new_cache(entries: int, store_size: int, largest_population: int) -> FateCache:
    """An empty cache, which can follow shapes until they outgrow some population."""
    counters = np.zeros(2, np.int64)
    counters[ENTRIES_USED] = NO_ENTRY + 1
    return FateCache(
        fates=np.zeros(entries, FATE),
        spans=np.zeros(entries, _SPAN),
        store=np.empty(store_size, np.int64),
        table=np.zeros(2 << entries.bit_length(), np.int32),
        counters=counters,
        scratch=np.empty(2 * (largest_population + 1), np.int64),
        ship_widths=np.zeros(SMALL_SHIP, np.int64),
    )


def clear(cache: FateCache) -> None:
    """Remove every entry. The widths of ships stay, since they are only hints."""
    cache.fates[:] = 0
    cache.spans[:] = 0
    cache.table[:] = NO_ENTRY
    cache.counters[ENTRIES_USED] = NO_ENTRY + 1
    cache.counters[STORE_USED] = 0


def is_nearly_full(cache: FateCache) -> bool:
    """Whether over three quarters of the entries, or over half of the store, is in use."""
    few_entries = 4 * cache.counters[ENTRIES_USED] > 3 * len(cache.fates)
    little_store = 2 * cache.counters[STORE_USED] > len(cache.store)
    return bool(few_entries or little_store)


def shape_of(cache: FateCache, entry: int) -> Ints:
    """An entry's cells, as a view of the store."""
    span = cache.spans[entry]
    return cache.store[span["start"] : span["stop"]]


@inline
def shape_span(cache: FateCache, entry: int) -> slice:
    """Where an entry's cells are in the store. Compiled functions cannot return a view."""
    span = cache.spans[entry]
    return slice(span.start, span.stop)


@inline
def look_up(cache: FateCache, cells: Ints, add: bool) -> int:
    """The entry for a shape, or NO_ENTRY. With `add`, a new shape gets one if there is room."""
    hashed = 0
    for n in range(len(cells)):
        offset = peek(cells, n) - peek(cells, 0)
        hashed = multiply(hashed ^ offset, _HASH_MULTIPLIER) + 1

    slot_mask = len(cache.table) - 1
    slot = draw(hashed, 0) & slot_mask
    while peek(cache.table, slot) != NO_ENTRY:
        entry = peek(cache.table, slot)
        if same_shape(cache.store[shape_span(cache, entry)], cells):
            return entry
        slot = (slot + 1) & slot_mask

    entry = cache.counters[ENTRIES_USED]
    start = cache.counters[STORE_USED]
    stop = start + len(cells)
    if not add or entry == len(cache.fates) or stop > len(cache.store):
        return NO_ENTRY
    for n in range(len(cells)):
        poke(cache.store, start + n, peek(cells, n) - peek(cells, 0))
    span = cache.spans[entry]
    span.start = start
    span.stop = stop
    cache.table[slot] = entry
    cache.counters[ENTRIES_USED] = entry + 1
    cache.counters[STORE_USED] = stop
    return entry


@inline
def update_fate(
    cache: FateCache, entry: int, rule: Words, most_generations: int, most_work: int
) -> int:
    """Run an entry's shape, unless its fate is already known that far. Returns the work done."""
    fate = cache.fates[entry]
    if fate.period or fate.generations >= most_generations:
        return 0
    cells = cache.store[shape_span(cache, entry)]
    find_fate(cells, rule, most_generations, most_work, cache.scratch, fate)
    if fate.displacement and len(cells) < SMALL_SHIP:
        columns = 0
        for cell in cells:
            columns |= 1 << (cell & 31)
        cache.ship_widths[len(cells)] |= 1 << popcount(columns)
    return fate.work
