"""Garbage collection for a store of nodes, by marking and compacting.

Whatever the roots reach is slid down to the start of the store. That keeps quadrants before their
parents, but changes every id, so the hash table is built again.

One array, `new_ids`, has an element for each record. It is 0 for garbage. Marking sets it to the
square's present id, which is then replaced by its new one.
"""

import numpy as np

from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.scalars import peek, poke

from .nodes import (
    FIELDS,
    FULL_RESULT,
    LEAF_RECORDS,
    LEAF_WORDS,
    MAX_LEVEL,
    PARTIAL_RESULT,
    RECORD_WORDS,
    TAG,
    UNKNOWN,
    UNTAGGED,
    USED,
    Ids,
    Store,
    field,
    fill_table,
)

_LINKS = PARTIAL_RESULT + 1  # the fields that may hold an id: four quadrants and two results


def collect(store: Store, roots: Ids, *, keep_results: bool, tag: int) -> None:
    """Keep only what some roots reach, and replace the roots by their new ids.

    With `keep_results`, a node also reaches its full result, and a partial one that has this tag.
    """
    new_ids = np.zeros(store.table.size, np.int32)
    pending = np.empty(_LINKS * MAX_LEVEL, np.int32)
    _collect(store, roots, keep_results, tag, new_ids, pending)


@kernel
def _collect(
    store: Store, roots: Ids, keep_results: bool, tag: int, new_ids: Ids, pending: Ids
) -> None:
    for root in roots:
        _mark(store, root, keep_results, tag, new_ids, pending)

    # Give each marked square the next free record. The empty square stays where it is.
    end = store.counters[USED]
    used = LEAF_RECORDS
    for old in range(LEAF_RECORDS, end):
        if new_ids[old] > 0:
            new_ids[old] = used
            used += 1
        elif new_ids[old] < 0:
            new_ids[old] = -used
            used += LEAF_RECORDS
    store.counters[USED] = used

    for old in range(LEAF_RECORDS, end):
        square = peek(new_ids, old)
        if square:
            for n in range(RECORD_WORDS if square > 0 else LEAF_WORDS):
                word = peek(store.words, RECORD_WORDS * old + n)
                poke(store.words, RECORD_WORDS * abs(square) + n, word)
            if square > 0:
                _relink(store, square, tag, new_ids)

    store.table[:] = 0
    fill_table(store, new_ids[:end])
    for n in range(len(roots)):
        roots[n] = new_ids[abs(roots[n])]


@inline
def _holds_id(store: Store, node: int, link: int, tag: int) -> bool:
    """Whether a node's field holds an id. A result may be unknown, or belong to another jump."""
    if link == FULL_RESULT:
        return field(store, node, FULL_RESULT) != UNKNOWN
    return link != PARTIAL_RESULT or field(store, node, TAG) == tag


@inline
def _mark(
    store: Store, root: int, keep_results: bool, tag: int, new_ids: Ids, pending: Ids
) -> None:
    """Mark all that a root reaches, depth first."""
    links = _LINKS if keep_results else FULL_RESULT
    pending[0] = root
    count = 1
    while count:
        count -= 1
        square = peek(pending, count)
        if not square or new_ids[abs(square)]:
            continue
        new_ids[abs(square)] = square
        if square > 0:
            for link in range(links):
                if _holds_id(store, square, link, tag):
                    pending[count] = field(store, square, link)
                    count += 1


@inline
def _relink(store: Store, node: int, tag: int, new_ids: Ids) -> None:
    """Put the new ids in a node's fields, and forget any result that was not kept."""
    for link in range(_LINKS):
        if _holds_id(store, node, link, tag):
            old = field(store, node, link)
            new = peek(new_ids, abs(old))
            if new or not old:
                poke(store.fields, FIELDS * node + link, new)
                continue
        if link == FULL_RESULT:
            poke(store.fields, FIELDS * node + FULL_RESULT, UNKNOWN)
        else:
            poke(store.fields, FIELDS * node + TAG, UNTAGGED)
