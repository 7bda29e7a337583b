"""The soup search: from a seed to the catalogue's entries for its ash, with no Python between.

A soup runs in a `tile_array`. Now and then a patrol lifts out escaping ships (see `flyers`) and
counts
the cells. Once all sleep, or the counts repeat, a `proof` is tried. The few soups that pass the
limits here are handed back, so those limits change no result.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.infinite import tile_array
from fastlife._kernels.infinite.tile_array import (
    AT_EDGE,
    CLOCK,
    SIDE,
    USED,
    VISITS,
    TileArray,
    run_tile_array,
)
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._kernels.machine.vector import lowest_bit, peek, poke
from fastlife._model.aliases import Array, Bytes, Ints, Words

from . import escaping as flyers
from . import sha
from .cells import BOTTOM, ROW, WORK, places
from .escaping import DUE
from .fate_cache import ENTRIES, PARTS, STORED, Catalogue, look_up, new_catalogue, span
from .islands import find_islands, stand_alone
from .pieces import Pieces, new_pieces, part
from .proof import prove

# The soup search. Work is counted in visits to plots.
SEARCH_VISITS, SOUP_VISITS = 1 << 18, 400  # between two returns to Python; and a soup's own cost
CATALOGUE_ENTRIES = 1 << 14

NO_CELL = 1 << 62
SAMPLES = 3  # soups noted for each entry
MOST_GENERATIONS, MOST_CELLS = 60_000, 1 << 14
_MOST_VISITS, _MOST_WORK, _MOST_FLYERS, _MOST_AWAKE = 1 << 21, 1 << 19, 256, 256
_PLOTS = 250  # across the tile array
_MIDDLE = _PLOTS // 2 * SIDE + SIDE // 2
_PATROL = 60  # generations, which most periods divide
_LAGS, _REPEATS = 32, 3  # in patrols: the longest period looked for, and the least evidence
_DIGITS = 20


class Workshop(NamedTuple):
    """All that one thread needs."""

    tile_array: TileArray
    catalogue: Catalogue
    pieces: Pieces
    flyers: Ints
    cells: Ints
    populations: Ints  # at each patrol
    digest: Ints
    counts: Ints  # of each entry
    samples: Ints  # the first soups that had it


def new_workshop() -> Workshop:
    """One that knows nothing yet."""
    entries = CATALOGUE_ENTRIES
    return Workshop(
        tile_array.new_tile_array(_PLOTS, _PLOTS),
        new_catalogue(entries, 64 * entries, MOST_CELLS),
        new_pieces(MOST_CELLS),
        np.empty((_MOST_FLYERS, flyers.FLYER), np.int64),
        np.empty(MOST_CELLS + _PLOTS**2, np.int64),
        np.empty(MOST_GENERATIONS // _PATROL, np.int64),
        np.empty(sha.WORDS, np.int64),
        np.zeros(entries, np.int64),
        np.full((entries, SAMPLES), -1, np.int64),
    )


def message_for(root: bytes) -> Bytes:
    """Room for the seeds that start with some bytes."""
    return np.frombuffer(bytearray(root) + bytes(_DIGITS + sha.PADDING), np.uint8)


def centred(images: Ints) -> Ints:
    """The bits of the tile array that put a soup's cells in the middle, with 0 for `NO_CELL`."""
    there = images != NO_CELL
    axes = (a + _MIDDLE - (a.min() + a.max() + 1) // 2 for a in places(images[there]))
    bits = np.zeros_like(images)
    bits[there] = tile_array.bits_of(_PLOTS, *axes)
    return bits


@helper
def _sow(w: Workshop, message: Bytes, images: Ints, number: int) -> None:
    """Paint a soup, given the `centred` cells that each bit of its digest stands for."""
    start = end = len(message) - _DIGITS - sha.PADDING
    rest = number
    while rest or end == start:
        rest, end = rest // 10, end + 1
    for at in range(end - 1, start - 1, -1):
        message[at], number = ord("0") + number % 10, number // 10
    sha.sha256(message, end, w.digest)
    for n in range(8):
        bits = w.digest[n]
        while bits:
            first = (32 * n + 31 - lowest_bit(bits)) * images.shape[1]
            for at in range(first, first + images.shape[1]):
                if peek(images, at):
                    tile_array.paint(w.tile_array, peek(images, at), 1, True)
            bits &= bits - 1


@inline
def _insert(cells: Ints, count: int, new: Array) -> int:
    """Merge a sorted list into the first of some cells. Returns how many there then are."""
    old, left = count, len(new)
    while left:
        if old and peek(cells, old - 1) > peek(new, left - 1):
            poke(cells, old + left - 1, peek(cells, old - 1))
            old -= 1
        else:
            poke(cells, old + left - 1, peek(new, left - 1))
            left -= 1
    return count + len(new)


@helper
def _list_cells(w: Workshop, flying: int, now: int, rule: Words) -> int:
    """Put every cell in `w.cells`, in order. Returns how many, or -1 if there is no room."""
    f, plots, found, count, population = w.tile_array, w.cells[MOST_CELLS:], 0, 0, 0
    for n, plot in enumerate(f.used[: f.counters[USED]]):
        if tile_array.has_cells(f, plot):
            found = _insert(plots, found, f.used[n : n + 1])
            population += tile_array.population(f.words, 32 * plot)
    if population > MOST_CELLS:
        return -1
    start = stop = 0
    while stop < found:
        start, band = stop, plots[stop] // _PLOTS
        while stop < found and plots[stop] // _PLOTS == band:
            stop += 1
        for row in range(band * SIDE, (band + 1) * SIDE):
            for plot in plots[start:stop]:
                bits = tile_array.row_of(f.words, 32 * plot, row) >> 2
                first = row * ROW + (plot - band * _PLOTS) * SIDE
                while bits:
                    poke(w.cells, count, first + lowest_bit(bits))
                    count, bits = count + 1, bits & bits - 1
    for n in range(flying):
        ship = w.catalogue.scratch[flyers.draw(w.catalogue, w.flyers[n], now, rule)]
        if count + len(ship) > MOST_CELLS:
            return -1
        count = _insert(w.cells, count, ship)
    return count


@inline
def _period(populations: Ints) -> int:
    """The least lag at which the last counts repeat, or 0."""
    last = len(populations) - 1
    for lag in range(1, min(_LAGS, len(populations) // 2) + 1):
        same = 0
        while same + lag <= last and populations[last - same] == populations[last - same - lag]:
            same += 1
            if same >= max(lag, _REPEATS):
                return lag
    return 0


@helper
def _settle(w: Workshop, rule: Words) -> int:
    """Run the tile array until it is proved to have settled. Returns as `prove` does."""
    f, c = w.tile_array, w.catalogue
    now = flying = since = failures = 0
    for patrol in range(len(w.populations)):
        while now < _PATROL * (patrol + 1):
            until = _PATROL * (patrol + 1)
            for n in range(flying):
                until = min(until, w.flyers[n, DUE])
            run_tile_array(rule, f, until, _MOST_VISITS)
            if f.counters[CLOCK] < until or tile_array.awake(f) > _MOST_AWAKE:
                return -1
            now, flying = until, flyers.check(f, c, w.flyers, flying, until, rule)
            if not tile_array.awake(f) and not failures:
                break
        if f.counters[AT_EDGE]:
            break
        w.populations[patrol] = 0
        for n in range(tile_array.awake(f)):
            w.populations[patrol] += tile_array.population(f.words, 32 * tile_array.nth_awake(f, n))
        lag = _period(w.populations[since : patrol + 1])
        if lag or not tile_array.awake(f):
            longest = max(flyers.LONGEST, _PATROL * lag << min(failures, 8))
            count = _list_cells(w, flying, now, rule)
            if count < 0:
                break
            pieces = prove(w.cells[:count], rule, longest, _MOST_WORK, c, w.pieces)
            if pieces >= 0:
                return pieces
            since, failures = patrol + 1, failures + 1
        flying = flyers.lift(f, c, w.flyers, flying, now, rule, w.cells)
    return -1


@helper
def _take_apart(w: Workshop, entry: int, rule: Words) -> int:
    """List an entry's islands, if they stand alone. Returns where, or 0 to leave it whole."""
    c, p, fate = w.catalogue, w.pieces, w.catalogue.entries[entry]
    if fate[WORK] >= MOST_CELLS:
        return 0
    islands = find_islands(c.cells[span(c, entry)], fate, rule, w.cells, p)
    if not stand_alone(p, islands, rule, c.scratch):
        return 0
    start, entries = c.counters[STORED], c.counters[ENTRIES]
    if start + islands + 1 + fate[WORK] > len(c.cells) or entries + islands > len(c.entries):
        return 0
    c.counters[STORED], c.cells[start + islands] = start + islands + 1, 0
    for island in range(islands):
        cells, count = p.sorted[part(p, island)], 0
        while count < len(cells) and cells[count] < (fate[BOTTOM] + 1) * ROW + ROW // 2:
            count += 1  # those of the first frame
        c.cells[start + island] = look_up(c, cells[:count], True)
    return start


@inline
def _count(w: Workshop, entry: int, number: int) -> None:
    w.counts[entry] += 1
    for n in range(SAMPLES):
        if w.samples[entry, n] < 0 or w.samples[entry, n] == number:
            w.samples[entry, n] = number
            break


@inline
def _count_parts(w: Workshop, entry: int, number: int, rule: Words) -> None:
    """Count a piece. Most new ones are just familiar objects side by side."""
    c = w.catalogue
    at = c.entries[entry, PARTS] = c.entries[entry, PARTS] or _take_apart(w, entry, rule) or -1
    if at < 0:
        _count(w, entry, number)
    while at > 0 and c.cells[at]:
        _count(w, c.cells[at], number)
        at += 1


def _is_crowded(c: Catalogue) -> bool:
    """Whether a catalogue should forget what it holds."""
    return bool(
        4 * c.counters[ENTRIES] > 3 * len(c.entries) or 2 * c.counters[STORED] > len(c.cells)
    )


is_crowded, _crowded = _is_crowded, inline(_is_crowded)


@typed_once
def search(
    w: Workshop, message: Bytes, images: Ints, first: int, stop: int, rule: Words
) -> tuple[int, bool, int]:
    """Count soups for a moment. Returns the next, whether the last was left out, and the visits."""
    visits = 0
    for number in range(first, stop):
        _sow(w, message, images, number)
        pieces = _settle(w, rule)
        visits += w.tile_array.counters[VISITS] + SOUP_VISITS
        tile_array.clear(w.tile_array)
        for entry in w.pieces.entries[: max(pieces, 0)]:
            _count_parts(w, entry, number, rule)
        if pieces < 0 or visits > SEARCH_VISITS or _crowded(w.catalogue):
            break
    return number + 1, pieces < 0, visits
