"""HashLife's store: a quadtree in which equal squares are one and the same node.

A square at level k has a side of 2**k. Level 5 is a leaf: 32 rows of 32 bits. Anything larger is
four quarters. Both live in one array of 32-byte records, a node taking one and a leaf four, and a
hash table finds a square by its content, so that none is stored twice.

A square is named by its record's index: positive for a node, negative for a leaf, and 0 for the
empty square of any size. Records are handed out in order, so quarters always come before their
parent. Collection marks what is reachable and slides it down, which keeps that order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.heap import sixteen_words
from fastlife._kernels.machine.jit import helper, inline, kernel
from fastlife._kernels.machine.vector import (
    aligned,
    leading_zeros,
    multiply,
    peek,
    poke,
    prefetch,
    shift_down,
)
from fastlife._model.aliases import Ints, Words

Ids = NDArray[np.int32]
Quarters = tuple[int, int, int, int]  # north-west, north-east, south-west, south-east

LEAF_LEVEL, BLOCK_LEVEL, MAX_LEVEL = 5, 6, 4096
RECORD_BYTES = 32 + 4 + 4  # itself, a table slot, and a forwarding address during collection
MAX_RECORDS = 2**31 - 64
SPARE = 64  # records, enough for one frame of a jump: thirteen leaves and ten nodes

# A node's fields after its quarters: its two remembered futures (see `jumps`), and a tag that
# says which jump the partial one belongs to.
FULL, PARTIAL, TAG, FIELDS = 4, 5, 6, 8
UNKNOWN = -(2**31)
UNTAGGED = 0  # no jump has this tag, since the partial future beside it is rubbish
USED, ENTRIES = 0, 1  # the counters


class Store(NamedTuple):
    """The arrays. A table entry is a name above as many bits of its hash as fit, or 0."""

    fields: Ids
    words: Words  # the same memory, two rows of a leaf to a word
    table: Ids
    counters: Ints


def new_store(records: int) -> Store:
    """An empty store. Record 0 is the empty square, whose quarters and future are empty too."""
    words = aligned(4 * records, zeroed=False)
    words[:16] = 0
    counters = np.array([4, 0], np.int64)
    return Store(words.view(np.int32), words, np.zeros(records, np.int32), counters)


def grown(old: Store, records: int) -> Store:
    """A larger store in which every name still holds."""
    new = new_store(records)
    used = 4 * old.counters[USED]
    new.words[:used], new.counters[:] = old.words[:used], old.counters
    _rehash(old.table, new, np.zeros(old.counters[USED], np.int32))
    return new


@inline
def has_room(s: Store) -> bool:
    """Whether there are `SPARE` records, with the table no more than three quarters full."""
    size = s.table.size
    return bool(s.counters[USED] + SPARE < size and 4 * s.counters[ENTRIES] < 3 * size)


@inline
def field(s: Store, node: int, index: int) -> int:
    """One field of a node."""
    return peek(s.fields, FIELDS * node + index)


@inline
def quarters(s: Store, node: int) -> Quarters:
    """A node's four quarters."""
    return field(s, node, 0), field(s, node, 1), field(s, node, 2), field(s, node, 3)


@inline
def inner(s: Store, q: Quarters) -> Quarters:
    """The four sixteenths that meet at the centre of four nodes."""
    return field(s, q[0], 3), field(s, q[1], 2), field(s, q[2], 1), field(s, q[3], 0)


@inline
def _home(table: Ids, hashed: int) -> int:
    return shift_down(hashed * table.size, 32)


@inline
def _after(table: Ids, slot: int) -> int:
    return slot + 1 if slot + 1 < table.size else 0


@inline
def _spare_bits(table: Ids) -> int:
    return leading_zeros(table.size) - 33


@inline
def _entry(table: Ids, hashed: int, name: int) -> int:
    return name << _spare_bits(table) | hashed & (1 << _spare_bits(table)) - 1


@inline
def _candidate(table: Ids, slot: int, hashed: int) -> int:
    """The name in a slot, if its hash matches, and otherwise 0."""
    name = peek(table, slot) >> _spare_bits(table)
    return name if _entry(table, hashed, name) == peek(table, slot) else 0


@inline
def _halves(q: Quarters) -> tuple[int, int]:
    return q[1] << 32 | q[0] & 0xFFFFFFFF, q[3] << 32 | q[2] & 0xFFFFFFFF


@inline
def _hash_node(q: Quarters) -> int:
    north, south = _halves(q)
    return shift_down(multiply(north, 0x2545F4914F6CDD1D) ^ multiply(south, 0x5851F42D4C957F2D), 32)


@inline
def _hash_leaf(words: Words, at: int) -> int:
    hashed = 0
    for n in range(16):
        word = peek(words, at + n)
        hashed ^= multiply(word ^ shift_down(word, 29), draw(0, n) | 1)
    return shift_down(hashed, 32)


@inline
def expect(s: Store, q: Quarters) -> None:
    """Start fetching what `join` will need."""
    prefetch(s.table, _home(s.table, _hash_node(q)))


@inline
def join(s: Store, q: Quarters) -> int:
    """The node with these quarters."""
    if not q[0] | q[1] | q[2] | q[3]:
        return 0
    fields, words, table, counters = s
    hashed, (north, south) = _hash_node(q), _halves(q)
    slot = _home(table, hashed)
    while peek(table, slot):
        node = _candidate(table, slot, hashed)
        if node > 0 and peek(words, 4 * node) == north and peek(words, 4 * node + 1) == south:
            return node
        slot = _after(table, slot)
    node = counters[USED]
    counters[USED] += 1
    counters[ENTRIES] += 1
    poke(table, slot, _entry(table, hashed, node))
    poke(words, 4 * node, north)
    poke(words, 4 * node + 1, south)
    poke(fields, FIELDS * node + FULL, UNKNOWN)
    poke(fields, FIELDS * node + TAG, UNTAGGED)
    return node


@inline
def next_leaf(s: Store) -> int:
    """The record in which to write a leaf's rows before calling `adopt`."""
    return s.counters[USED]


@inline
def adopt(s: Store) -> int:
    """The leaf with the rows just written at `next_leaf`."""
    at, cells = 4 * next_leaf(s), 0
    for n in range(16):
        cells |= peek(s.words, at + n)
    if not cells:
        return 0
    hashed = _hash_leaf(s.words, at)
    slot = _home(s.table, hashed)
    while peek(s.table, slot):
        leaf = _candidate(s.table, slot, hashed)
        if leaf < 0:
            difference = 0
            for n in range(16):
                difference |= peek(s.words, at + n) ^ peek(s.words, n - 4 * leaf)
            if not difference:
                return leaf
        slot = _after(s.table, slot)
    leaf = -next_leaf(s)
    s.counters[USED] += 4
    s.counters[ENTRIES] += 1
    poke(s.table, slot, _entry(s.table, hashed, leaf))
    return leaf


@kernel
def intern(s: Store, contents: Ids, names: Ids, start: int) -> int:
    """Name each row of quarters, or of leaf rows, while there is room. Returns how far it got."""
    for n in range(start, len(names)):
        if not has_room(s):
            return n
        if contents.shape[1] == 4:
            at = 4 * n
            q = (
                peek(contents, at),
                peek(contents, at + 1),
                peek(contents, at + 2),
                peek(contents, at + 3),
            )
            names[n] = join(s, q)
        else:
            for row in range(32):
                poke(s.fields, FIELDS * next_leaf(s) + row, contents[n, row])
            names[n] = adopt(s)
    return len(names)


@kernel
def resize(s: Store, square: Ints, wanted: int) -> bool:
    """Add or strip empty borders to bring a (name, level) to a level. False if out of room."""
    root, level = square[0], square[1]
    while level < wanted and has_room(s):
        a, b, c, d = quarters(s, root)
        north = join(s, (0, 0, 0, a)), join(s, (0, 0, b, 0))
        root, level = join(s, (*north, join(s, (0, c, 0, 0)), join(s, (d, 0, 0, 0)))), level + 1
    while level > wanted and has_room(s):
        q, border = quarters(s, root), 0
        for outer in range(16):
            if outer % 4 != 3 - outer // 4:
                border |= field(s, q[outer // 4], outer % 4)
        if border:
            break
        root, level = join(s, inner(s, q)), level - 1
    square[0], square[1] = root, level
    return level == wanted or has_room(s)


@kernel
def tabulate(s: Store, root: int, seen: Ids, names: Ids, table: Ids, starts: Ints) -> None:
    """List the `names` of a root's squares, a level at a time, and note where each level `starts`.

    A level is the empty square and then the others, in order of appearance. `table` gets each
    node's quarters, by their places in the next level. `seen` starts as a zero for each record.
    """
    names[0], names[1], starts[0], starts[1] = 0, root, 0, 1 + (root != 0)
    for level in range(2, len(starts)):
        start, count = starts[level - 1], 0
        poke(names, start, 0)
        for n in range(4 * starts[level - 2], 4 * start):
            name = field(s, peek(names, n >> 2), n & 3)
            if name and not peek(seen, abs(name)):
                count += 1
                poke(seen, abs(name), count)
                poke(names, start + count, name)
            poke(table, n, peek(seen, abs(name)))
        starts[level] = start + count + 1


@helper
def _enter(s: Store, names: Ids) -> None:
    """Fill an empty table with those of some names that are not 0."""
    hashes, s.counters[ENTRIES] = sixteen_words(), 0
    for n in range(len(names) + 16):  # each slot is fetched sixteen names before it is needed
        if n >= 16 and peek(names, n - 16):
            slot = _home(s.table, peek(hashes, n & 15))
            while peek(s.table, slot):
                slot = _after(s.table, slot)
            poke(s.table, slot, _entry(s.table, peek(hashes, n & 15), peek(names, n - 16)))
            s.counters[ENTRIES] += 1
        if n < len(names) and peek(names, n):
            name = peek(names, n)
            hashed = _hash_node(quarters(s, name)) if name > 0 else _hash_leaf(s.words, -4 * name)
            poke(hashes, n & 15, hashed)
            prefetch(s.table, _home(s.table, hashed))


@kernel
def _rehash(old: Ids, new: Store, names: Ids) -> None:
    for slot in range(len(old)):
        name = peek(old, slot) >> _spare_bits(old)
        poke(names, abs(name), name)  # so that the records are read in order
    _enter(new, names)


@inline
def _links(s: Store, node: int, futures: bool, tag: int, link: int) -> bool:
    """Whether collection should follow a node's field."""
    if link == FULL:
        return futures and field(s, node, FULL) != UNKNOWN
    return link < FULL or (futures and field(s, node, TAG) == tag)


@kernel
def collect(s: Store, roots: Ids, futures: bool, tag: int, moved: Ids, pending: Ids) -> None:
    """Keep only what the roots reach, through remembered futures too if asked, and rename them.

    `moved` is a zero for each record, and `pending` is scratch with six places for each level.
    """
    for root in roots:
        pending[0], count = root, 1
        while count:
            count -= 1
            name = peek(pending, count)
            if name and not moved[abs(name)]:
                moved[abs(name)] = name
                for link in range(TAG if name > 0 else 0):
                    if _links(s, name, futures, tag, link):
                        pending[count] = field(s, name, link)
                        count += 1

    end, used = s.counters[USED], 4
    for old in range(4, end):
        if moved[old]:
            moved[old], used = (used, used + 1) if moved[old] > 0 else (-used, used + 4)

    s.table[:], s.counters[USED] = 0, used
    for old in range(4, end):
        name = peek(moved, old)
        if name:
            for n in range(4 if name > 0 else 16):
                poke(s.words, 4 * abs(name) + n, peek(s.words, 4 * old + n))
            if name > 0:
                for link in range(TAG):
                    if _links(s, name, True, tag, link):
                        target = field(s, name, link)
                        if target and not moved[abs(target)]:  # a future that was let go
                            poke(s.fields, FIELDS * name + (FULL if link == FULL else TAG), UNKNOWN)
                        else:
                            poke(s.fields, FIELDS * name + link, moved[abs(target)])
                    elif link == PARTIAL:
                        poke(s.fields, FIELDS * name + TAG, UNTAGGED)
    _enter(s, moved[:end])
    for n in range(len(roots)):
        roots[n] = moved[abs(roots[n])]
