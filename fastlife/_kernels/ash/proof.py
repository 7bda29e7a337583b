"""The proof that a pattern has settled.

Cut it into pieces, and run each alone. If each comes back, and no two can ever come close enough to
share a neighbour, then the whole is just those pieces for ever. Pieces that might meet are put
together and tried again, and those that have not come back are given longer, until the proof holds
or its budget is spent. A failure proves nothing: a later generation may pass.

The budget is in units of *work*: stepping one live cell for one generation.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek
from fastlife._model.aliases import Ints, Words

from .cells import DIES, ROW, row_and_column
from .fate_cache import ADD_IF_NEW, NO_ENTRY, FateCache, look_up, update_fate
from .pieces import Pieces, find_runs, gather, link_runs, piece_span, unite
from .tracks import APART, JUST_NOW, Track, may_meet, track_of

NOT_PROVED = -1

_REACH = 2  # cells that are this close, on both axes, have a neighbour in common
_FIRST_TRY = 4  # generations, which is enough for the glider and the commonest oscillators
_PAIRS_PER_WORK = 8  # comparing so many pairs of tracks takes about as long as stepping one cell


class _Stationary(NamedTuple):
    """Bounds on all the pieces that are not spaceships."""

    box: Track  # holds all their tracks
    rise: float  # the most rows that a track reaches above its piece's first cell
    fall: float  # and below it


@inline
def _load_track(pieces: Pieces, piece: int) -> Track:
    stored = pieces.tracks[np.uint64(piece)]  # an unsigned index needs no check for wrapping round
    return Track(stored.top, stored.left, stored.bottom, stored.right, stored.down, stored.across)


@inline
def _store_track(pieces: Pieces, piece: int, track: Track, margin: int) -> None:
    stored = pieces.tracks[np.uint64(piece)]
    stored.top = track.top - margin
    stored.left = track.left - margin
    stored.bottom = track.bottom + margin
    stored.right = track.right + margin
    stored.down = track.down
    stored.across = track.across


@inline
def _first_row(cells: Ints, pieces: Pieces, piece: int) -> int:
    row, _ = row_and_column(peek(cells, peek(pieces.roots, piece)))
    return row


@inline
def _separate_ships(
    cells: Ints, pieces: Pieces, count: int, ships: Ints
) -> tuple[int, _Stationary]:
    """List the pieces that move in `ships`. Returns how many there are, and bounds on the rest."""
    ship_count = 0
    rise = fall = 0.0
    top = left = np.inf
    bottom = right = -np.inf
    for piece in range(count):
        track = _load_track(pieces, piece)
        if track.down or track.across:
            ships[ship_count] = piece
            ship_count += 1
        else:
            row = _first_row(cells, pieces, piece)
            rise = max(rise, row - track.top)
            fall = max(fall, track.bottom - row)
            top = min(top, track.top)
            left = min(left, track.left)
            bottom = max(bottom, track.bottom)
            right = max(right, track.right)
    return ship_count, _Stationary(Track(top, left, bottom, right, 0.0, 0.0), rise, fall)


@inline
def _unite_if_meeting(pieces: Pieces, piece: int, track: Track, other: int) -> bool:
    meeting = may_meet(track, _load_track(pieces, other)) and other != piece
    if meeting:
        unite(pieces.parents, pieces.roots[piece], pieces.roots[other])
    return meeting


@inline
def _unite_meeting(cells: Ints, cache: FateCache, pieces: Pieces, count: int) -> tuple[bool, int]:
    """Unite pieces that may meet. Returns whether there were any, and the pairs compared."""
    ships = pieces.labels  # which is free until the next `gather`
    ship_count, stationary = _separate_ships(cells, pieces, count, ships)
    any_met = False
    pairs = 0
    for piece in range(count):
        track = _load_track(pieces, piece)
        fate = cache.fates[peek(pieces.entries, piece)]
        if fate.period == 1 and not fate.displacement:
            # Two still lifes cannot meet, since they were cut apart where they share no neighbour.
            continue

        if not fate.displacement:
            # Pieces are in the order of their first rows, so those in range are consecutive.
            highest = track.top - APART
            lowest = track.bottom + APART
            start = stop = piece
            while start and _first_row(cells, pieces, start - 1) + stationary.fall >= highest:
                start -= 1
            while stop < count and _first_row(cells, pieces, stop) - stationary.rise <= lowest:
                stop += 1
        elif may_meet(track, stationary.box):
            start, stop = 0, count
        else:
            # A ship that is clear of all the stationary pieces can only meet another ship.
            pairs += ship_count
            for other in ships[:ship_count]:
                any_met |= _unite_if_meeting(pieces, piece, track, other)
            continue

        pairs += stop - start
        for other in range(start, stop):
            any_met |= _unite_if_meeting(pieces, piece, track, other)
    return any_met, pairs


@helper
def prove(
    cells: Ints, rule: Words, longest_period: int, budget: int, cache: FateCache, pieces: Pieces
) -> int:
    """The number of pieces that a pattern consists of for ever, or else NOT_PROVED.

    Their entries in the cache are left in `pieces.entries`. No piece is run for much more than
    `longest_period` generations, and the work on all of them together is limited by `budget`.
    """
    run_count = find_runs(pieces, cells, _REACH)
    for rows in (1, 2):
        link_runs(pieces, run_count, rows * ROW, _REACH)

    generations = _FIRST_TRY
    while budget > 0:
        count = gather(pieces, cells)
        all_return = True
        for piece in range(count):
            entry = look_up(cache, pieces.gathered[piece_span(pieces, piece)], ADD_IF_NEW)
            pieces.entries[piece] = entry
            if entry == NO_ENTRY:
                return NOT_PROVED
            budget -= update_fate(cache, entry, rule, generations, budget)
            fate = cache.fates[entry]
            all_return &= fate.period > 0
            # A spark that dies by itself may trail far behind the spaceship that keeps making it,
            # so its track is widened until the two are united.
            margin = generations // 4 if fate.period == DIES else 0
            track = track_of(fate, cells[pieces.roots[piece]], JUST_NOW)
            _store_track(pieces, piece, track, margin)

        any_met, pairs = _unite_meeting(cells, cache, pieces, count)
        budget -= (pairs + len(cells)) // _PAIRS_PER_WORK
        if any_met:
            continue
        if all_return:
            return count
        if generations >= longest_period:
            break
        generations *= 2
    return NOT_PROVED
