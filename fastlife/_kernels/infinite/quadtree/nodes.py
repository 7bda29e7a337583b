"""HashLife's store: a quadtree with hash-consing, so that equal squares are one and the same.

A square at level k has a side of 2**k cells. One at level 5 is a *leaf*, which is 32 rows of 32
bits. Anything larger is a *node*, which is four quadrants and the results that `jumps` has found
for it. Both live in one array of 32-byte records, where a node takes one record and a leaf four.
A hash table with linear probing finds a square by its content, so that none is stored twice.

A square's *id* is the index of its record: positive for a node, and negated for a leaf. The empty
square of every size has id 0. Records are handed out in order, so quadrants always come before
their parent. Only garbage collection changes an id (see `garbage`).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.heap import sixteen_words
from fastlife._kernels.machine.jit import helper, inline, kernel
from fastlife._kernels.machine.scalars import (
    leading_zeros,
    multiply,
    peek,
    poke,
    prefetch,
    shift_down,
)
from fastlife._kernels.machine.vector import aligned
from fastlife._model.aliases import Ints, Words

Ids = NDArray[np.int32]

EMPTY = 0
LEAF_LEVEL = 5
BLOCK_LEVEL = 6
MAX_LEVEL = 4096
LEAF_SIDE = 1 << LEAF_LEVEL

RECORD_WORDS = 4
LEAF_RECORDS = 4
LEAF_WORDS = LEAF_RECORDS * RECORD_WORDS
RECORD_BYTES = 32 + 4 + 4  # the record, a slot of the hash table, and a new id during collection
SPARE_RECORDS = 64  # enough for one call of a jump, which makes up to 13 leaves and 10 nodes
MAX_RECORDS = 2**31 - SPARE_RECORDS

# A node's fields, which are 32 bits each.
NW = 0
NE = 1
SW = 2
SE = 3
FULL_RESULT = 4  # or `UNKNOWN`
PARTIAL_RESULT = 5
TAG = 6  # says which jump the partial result belongs to
FIELDS = 8

UNKNOWN = -(2**31)
UNTAGGED = 0  # no jump has this tag, so it marks a partial result as rubbish

# The counters.
USED = 0  # records
ENTRIES = 1  # in the hash table

# The fields of the array that `resize` works on.
ROOT_ID = 0
ROOT_LEVEL = 1

_PREFETCH_DISTANCE = 16  # ids; their hashes wait in `sixteen_words`


class Quadrants(NamedTuple):
    """The ids of a node's four quadrants."""

    nw: int
    ne: int
    sw: int
    se: int


class Store(NamedTuple):
    """The records, and the hash table, which has a slot for each."""

    fields: Ids
    words: Words  # the same memory as `fields`
    table: Ids  # an entry is an id, above as many bits of its hash as fit; a free slot is 0
    counters: Ints


def new_store(records: int) -> Store:
    """A store with only the empty square, whose zeros can be read as a leaf or as a node."""
    words = aligned(RECORD_WORDS * records, zeroed=False)
    words[:LEAF_WORDS] = 0
    counters = np.array([LEAF_RECORDS, 0], np.int64)
    return Store(words.view(np.int32), words, np.zeros(records, np.int32), counters)


def grown(old: Store, records: int) -> Store:
    """A larger store in which every id still holds."""
    new = new_store(records)
    used_words = RECORD_WORDS * old.counters[USED]
    new.words[:used_words] = old.words[:used_words]
    new.counters[:] = old.counters
    _rehash(old.table, new, np.zeros(old.counters[USED], np.int32))
    return new


@inline
def has_room(store: Store) -> bool:
    """Whether there are `SPARE_RECORDS`, and the hash table is less than three quarters full."""
    size = store.table.size
    return bool(
        store.counters[USED] + SPARE_RECORDS < size and 4 * store.counters[ENTRIES] < 3 * size
    )


# Reading nodes


@inline
def field(store: Store, node: int, index: int) -> int:
    """One field of a node."""
    return peek(store.fields, FIELDS * node + index)


@inline
def quadrants_of(store: Store, node: int) -> Quadrants:
    """A node's four quadrants."""
    return Quadrants(
        field(store, node, NW),
        field(store, node, NE),
        field(store, node, SW),
        field(store, node, SE),
    )


@inline
def centre_of(store: Store, quadrants: Quadrants) -> Quadrants:
    """The quadrants of the square that lies at the centre of four nodes."""
    return Quadrants(
        field(store, quadrants.nw, SE),
        field(store, quadrants.ne, SW),
        field(store, quadrants.sw, NE),
        field(store, quadrants.se, NW),
    )


@inline
def is_empty(quadrants: Quadrants) -> bool:
    """Whether all four are empty."""
    return (quadrants.nw | quadrants.ne | quadrants.sw | quadrants.se) == EMPTY


# The hash table. A hash has 32 bits.


@inline
def _first_slot(table: Ids, hashed: int) -> int:
    return shift_down(hashed * table.size, 32)


@inline
def _next_slot(table: Ids, slot: int) -> int:
    return slot + 1 if slot + 1 < table.size else 0


@inline
def _hash_bits(table: Ids) -> int:
    """How many of an entry's 32 bits are left over by an id and its sign."""
    return leading_zeros(table.size) - 33


@inline
def _entry(table: Ids, hashed: int, square: int) -> int:
    bits = _hash_bits(table)
    return (square << bits) | (hashed & ((1 << bits) - 1))


@inline
def _candidate(table: Ids, slot: int, hashed: int) -> int:
    """The id in a slot if its part of the hash matches, and otherwise 0."""
    square = peek(table, slot) >> _hash_bits(table)
    return square if _entry(table, hashed, square) == peek(table, slot) else 0


@inline
def _as_words(quadrants: Quadrants) -> tuple[int, int]:
    """The first two words of the record of the node that has these quadrants."""
    north = (quadrants.ne << 32) | (quadrants.nw & 0xFFFFFFFF)
    south = (quadrants.se << 32) | (quadrants.sw & 0xFFFFFFFF)
    return north, south


@inline
def _hash_node(quadrants: Quadrants) -> int:
    north, south = _as_words(quadrants)
    return shift_down(multiply(north, 0x2545F4914F6CDD1D) ^ multiply(south, 0x5851F42D4C957F2D), 32)


@inline
def _hash_leaf(words: Words, at: int) -> int:
    hashed = 0
    for n in range(LEAF_WORDS):
        word = peek(words, at + n)
        hashed ^= multiply(word ^ shift_down(word, 29), draw(0, n) | 1)
    return shift_down(hashed, 32)


@helper
def fill_table(store: Store, ids: Ids) -> None:
    """Enter some ids in an empty hash table, skipping any that are 0.

    Each slot is prefetched a few ids before it is needed.
    """
    table = store.table
    hashes = sixteen_words()
    store.counters[ENTRIES] = 0
    for n in range(len(ids) + _PREFETCH_DISTANCE):
        waiting = n & (_PREFETCH_DISTANCE - 1)
        behind = n - _PREFETCH_DISTANCE
        if behind >= 0 and peek(ids, behind):
            hashed = peek(hashes, waiting)
            slot = _first_slot(table, hashed)
            while peek(table, slot):
                slot = _next_slot(table, slot)
            poke(table, slot, _entry(table, hashed, peek(ids, behind)))
            store.counters[ENTRIES] += 1
        if n < len(ids) and peek(ids, n):
            square = peek(ids, n)
            if square > 0:
                hashed = _hash_node(quadrants_of(store, square))
            else:
                hashed = _hash_leaf(store.words, -RECORD_WORDS * square)
            poke(hashes, waiting, hashed)
            prefetch(table, _first_slot(table, hashed))


@kernel
def _rehash(old_table: Ids, new: Store, ids: Ids) -> None:
    """Enter an old table's ids in a new store. `ids` starts as a zero for each record."""
    for slot in range(len(old_table)):
        square = peek(old_table, slot) >> _hash_bits(old_table)
        poke(ids, abs(square), square)  # sorted, so that the records are read in order
    fill_table(new, ids)


# Hash-consing. The caller of each of these has checked `has_room`.


@inline
def prefetch_join(store: Store, quadrants: Quadrants) -> None:
    """Start fetching the slot that `join` will need."""
    prefetch(store.table, _first_slot(store.table, _hash_node(quadrants)))


@inline
def join(store: Store, quadrants: Quadrants) -> int:
    """The node with these quadrants, which is made if it is new."""
    if is_empty(quadrants):
        return EMPTY
    fields, words, table, counters = store
    hashed = _hash_node(quadrants)
    north, south = _as_words(quadrants)
    slot = _first_slot(table, hashed)
    while peek(table, slot):
        node = _candidate(table, slot, hashed)
        at = RECORD_WORDS * node
        if node > 0 and peek(words, at) == north and peek(words, at + 1) == south:
            return node
        slot = _next_slot(table, slot)

    node = counters[USED]
    counters[USED] += 1
    counters[ENTRIES] += 1
    poke(table, slot, _entry(table, hashed, node))
    poke(words, RECORD_WORDS * node, north)
    poke(words, RECORD_WORDS * node + 1, south)
    poke(fields, FIELDS * node + FULL_RESULT, UNKNOWN)
    poke(fields, FIELDS * node + TAG, UNTAGGED)
    return node


@inline
def next_record(store: Store) -> int:
    """The first free record, where a leaf's rows are written before calling `intern_leaf`."""
    return store.counters[USED]


@inline
def intern_leaf(store: Store) -> int:
    """The leaf with the rows that were just written at `next_record`."""
    _, words, table, counters = store
    at = RECORD_WORDS * next_record(store)
    cells = 0
    for n in range(LEAF_WORDS):
        cells |= peek(words, at + n)
    if not cells:
        return EMPTY

    hashed = _hash_leaf(words, at)
    slot = _first_slot(table, hashed)
    while peek(table, slot):
        leaf = _candidate(table, slot, hashed)
        if leaf < 0:
            difference = 0
            for n in range(LEAF_WORDS):
                difference |= peek(words, at + n) ^ peek(words, -RECORD_WORDS * leaf + n)
            if not difference:
                return leaf
        slot = _next_slot(table, slot)

    leaf = -next_record(store)
    counters[USED] += LEAF_RECORDS
    counters[ENTRIES] += 1
    poke(table, slot, _entry(table, hashed, leaf))
    return leaf


# Kernels for `mutable`


@kernel
def intern(store: Store, contents: Ids, ids: Ids, start: int) -> int:
    """Write the id of each square from `start` on, while there is room. Returns how far it got.

    A row of `contents` is a node's four quadrants, or a leaf's 32 rows.
    """
    for n in range(start, len(ids)):
        if not has_room(store):
            return n
        if contents.shape[1] == LEAF_SIDE:
            for row in range(LEAF_SIDE):
                poke(store.fields, FIELDS * next_record(store) + row, contents[n, row])
            ids[n] = intern_leaf(store)
        else:
            quadrants = Quadrants(
                peek(contents, 4 * n + NW),
                peek(contents, 4 * n + NE),
                peek(contents, 4 * n + SW),
                peek(contents, 4 * n + SE),
            )
            ids[n] = join(store, quadrants)
    return len(ids)


@kernel
def resize(store: Store, root: Ints, wanted: int) -> bool:
    """Add or strip empty space around a root, to bring it as near to a level as it can be.

    Returns False if room ran out, and can then be called again.
    """
    node = root[ROOT_ID]
    level = root[ROOT_LEVEL]
    while level < wanted and has_room(store):
        old = quadrants_of(store, node)
        nw = join(store, Quadrants(EMPTY, EMPTY, EMPTY, old.nw))
        ne = join(store, Quadrants(EMPTY, EMPTY, old.ne, EMPTY))
        sw = join(store, Quadrants(EMPTY, old.sw, EMPTY, EMPTY))
        se = join(store, Quadrants(old.se, EMPTY, EMPTY, EMPTY))
        node = join(store, Quadrants(nw, ne, sw, se))
        level += 1
    while level > wanted and has_room(store):
        old = quadrants_of(store, node)
        outside_centre = EMPTY
        for quadrant in range(4):
            inward = SE - quadrant  # the opposite corner
            for part in range(4):
                if part != inward:
                    outside_centre |= field(store, old[quadrant], part)
        if outside_centre:
            break
        node = join(store, centre_of(store, old))
        level -= 1
    root[ROOT_ID] = node
    root[ROOT_LEVEL] = level
    return level == wanted or has_room(store)


@kernel
def tabulate(store: Store, root: int, places: Ids, ids: Ids, table: Ids, starts: Ints) -> None:
    """List the `ids` of a root's squares, a level at a time, and note where each level `starts`.

    A level is the empty square and then the others, in order of appearance. `table` gets each
    node's quadrants, by their places in the next level. `places` starts as a zero for each record.
    """
    ids[0] = EMPTY
    ids[1] = root
    starts[0] = 0
    starts[1] = 1 if root == EMPTY else 2
    for depth in range(1, len(starts) - 1):
        start = starts[depth]
        count = 0
        poke(ids, start, EMPTY)
        for n in range(4 * starts[depth - 1], 4 * start):  # each quadrant of the level above
            square = field(store, peek(ids, n >> 2), n & 3)
            if square and not peek(places, abs(square)):
                count += 1
                poke(places, abs(square), count)
                poke(ids, start + count, square)
            poke(table, n, peek(places, abs(square)))
        starts[depth + 1] = start + count + 1
