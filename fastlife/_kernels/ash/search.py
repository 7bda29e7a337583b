"""The soup search: from a range of seeds to counts of their ash, with no Python in between.

Each soup is painted into the tile array and run until it is proved to have settled. The proof
leaves a list of pieces, as entries of the fate cache, and those entries are counted. Python later
turns each counted entry into apgcodes, which is slow but happens only once for each shape.

Most pieces that are new are just familiar objects side by side. So a piece whose islands do not
depend on each other is counted as those islands, and Python never sees it.

The few soups that pass a limit of the compiled code are handed back, so no limit changes a result.
"""

from fastlife._kernels.infinite import tile_array
from fastlife._kernels.infinite.tile_array import VISITS
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._model.aliases import Bytes, Ints, Words

from .cells import ROW
from .fate_cache import (
    ADD_IF_NEW,
    ENTRIES_USED,
    NO_ENTRY,
    STORE_USED,
    is_nearly_full,
    look_up,
    shape_span,
)
from .islands import are_independent, find_islands
from .pieces import piece_span
from .proof import NOT_PROVED
from .seeding import paint_soup
from .settling import settle
from .workspace import MOST_CELLS, NO_SOUP, SAMPLES, Workspace

# Time is measured in visits, each of which steps a tile by two generations.
_VISITS_PER_CALL = 1 << 18  # some milliseconds, after which Python can answer Ctrl-C
_VISITS_PER_SOUP = 400  # stands for hashing, proving and counting

# An entry's `islands` is where its list starts in the cache's store, or else one of these.
_NOT_TRIED = 0
_KEEP_WHOLE = -1

_is_nearly_full = inline(is_nearly_full)


@helper
def _list_islands(space: Workspace, entry: int, rule: Words) -> int:
    """Store a list of the entries of an entry's islands, ending in NO_ENTRY. Returns its start.

    Returns _KEEP_WHOLE if the islands depend on each other, or if there is no room.
    """
    cache = space.cache
    pieces = space.pieces
    fate = cache.fates[entry]
    if fate.work >= MOST_CELLS:
        return _KEEP_WHOLE
    # This leaves `pieces.entries` alone, which `search` is still reading.
    count = find_islands(cache.store[shape_span(cache, entry)], fate, rule, space.cells, pieces)
    if not are_independent(pieces, count, rule, cache.scratch):
        return _KEEP_WHOLE

    # There has to be room for the list, and for every island to be a new shape.
    start = cache.counters[STORE_USED]
    stop = start + count + 1
    if stop + fate.work > len(cache.store):
        return _KEEP_WHOLE
    if cache.counters[ENTRIES_USED] + count > len(cache.fates):
        return _KEEP_WHOLE
    cache.counters[STORE_USED] = stop
    cache.store[stop - 1] = NO_ENTRY

    # An island has the cells of all its phases, and is looked up by those of the first.
    end_of_first_phase = (fate.bottom + 1) * ROW + ROW // 2
    for island in range(count):
        cells = pieces.gathered[piece_span(pieces, island)]
        population = 0
        while population < len(cells) and cells[population] < end_of_first_phase:
            population += 1
        cache.store[start + island] = look_up(cache, cells[:population], ADD_IF_NEW)
    return start


@inline
def _count_entry(space: Workspace, entry: int, soup: int) -> None:
    """Count one copy of a shape, and note the soup if it is among the first to have it."""
    space.counts[entry] += 1
    for n in range(SAMPLES):
        if space.samples[entry, n] == NO_SOUP or space.samples[entry, n] == soup:
            space.samples[entry, n] = soup
            break


@inline
def _count_piece(space: Workspace, entry: int, soup: int, rule: Words) -> None:
    """Count one piece of a soup's ash, as its islands if they are independent."""
    span = space.cache.spans[entry]
    if span.islands == _NOT_TRIED:
        span.islands = _list_islands(space, entry, rule)
    if span.islands == _KEEP_WHOLE:
        _count_entry(space, entry, soup)
        return
    index = span.islands
    while space.cache.store[index] != NO_ENTRY:
        _count_entry(space, space.cache.store[index], soup)
        index += 1


@typed_once
def search(
    space: Workspace, seed: Bytes, images: Ints, start: int, stop: int, rule: Words
) -> tuple[int, bool, int]:
    """Count the ash of the soups from `start` on, of which there has to be at least one.

    It ends early after some milliseconds, when the cache needs clearing, or at a soup that it
    cannot settle. Returns the number of the next soup, whether the last one was left uncounted,
    and the visits made.
    """
    visits = 0
    for soup in range(start, stop):
        paint_soup(space.tiles, seed, images, soup, space.digest)
        piece_count = settle(space, rule)
        visits += space.tiles.counters[VISITS] + _VISITS_PER_SOUP
        tile_array.clear(space.tiles)
        if piece_count == NOT_PROVED:
            return soup + 1, True, visits
        for entry in space.pieces.entries[:piece_count]:
            _count_piece(space, entry, soup, rule)
        if visits > _VISITS_PER_CALL or _is_nearly_full(space.cache):
            break
    return soup + 1, False, visits
