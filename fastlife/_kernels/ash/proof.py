"""The proof that a pattern has settled.

Cut it into pieces, and run each alone. If each comes back, and no two can ever come close enough to
share a neighbour, then the whole is just those pieces for ever. Pieces that might meet are put
together and tried again, and those that have not come back are given longer, until the proof holds
or its budget is spent. A failure proves nothing: a later generation may pass.
"""

import numpy as np

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek
from fastlife._model.aliases import Ints, Words

from .cells import DIES, PERIOD, ROW, SHIFT, place
from .fate_cache import APART, Catalogue, Track, look_up, may_meet, study, track
from .pieces import Pieces, link, link_rows, part, sort, unite

_FIRST_TRY = 4  # generations
_PAIRS_A_CELL = 8  # comparing so many tracks takes about as long as stepping one cell


@inline
def _track(p: Pieces, piece: int) -> Track:
    row = p.tracks[np.uint64(piece)]
    return row[0], row[1], row[2], row[3], row[4], row[5]


@inline
def _unite_if_meeting(p: Pieces, own: Track, a: int, b: int) -> bool:
    met = may_meet(own, _track(p, b)) and b != a
    if met:
        unite(p.groups, p.leaders[a], p.leaders[b])
    return met


@inline
def _unite_meeting(cells: Ints, c: Catalogue, p: Pieces, count: int) -> tuple[bool, int]:
    """Unite pieces that may meet. Returns whether there were any, and the pairs compared.

    Still lifes cannot, since they were cut apart where they share no neighbour. A ship that is
    clear of the box round all that stays put can only meet another.
    """
    met, pairs, rise, fall, ships = False, 0, 0.0, 0.0, 0
    top, left, bottom, right = np.inf, np.inf, -np.inf, -np.inf
    for piece in range(count):
        own, row = _track(p, piece), place(peek(cells, peek(p.leaders, piece)))[0]
        if own[4] or own[5]:
            p.numbers[ships], ships = piece, ships + 1
        else:
            rise, fall = max(rise, row - own[0]), max(fall, own[2] - row)
            top, left = min(top, own[0]), min(left, own[1])
            bottom, right = max(bottom, own[2]), max(right, own[3])
    for a in range(count):
        own, fate = _track(p, a), c.entries[peek(p.entries, a)]
        if fate[PERIOD] == 1 and not fate[SHIFT]:
            continue
        start, stop = 0, count
        if not fate[SHIFT]:
            start = stop = a
            while start and place(cells[p.leaders[start - 1]])[0] + fall >= own[0] - APART:
                start -= 1
            while stop < count and place(cells[p.leaders[stop]])[0] - rise <= own[2] + APART:
                stop += 1
        elif not may_meet(own, (top, left, bottom, right, 0.0, 0.0)):
            pairs, stop = pairs + ships, 0
            for b in p.numbers[:ships]:
                met |= _unite_if_meeting(p, own, a, b)
        pairs += stop - start
        for b in range(start, stop):
            met |= _unite_if_meeting(p, own, a, b)
    return met, pairs


@helper
def prove(cells: Ints, rule: Words, longest: int, work: int, c: Catalogue, p: Pieces) -> int:
    """How many of `p.entries` a pattern is made of for ever, or -1 if that is not proved.

    No piece is followed for much over `longest` generations, nor all for over `work` cells.
    """
    runs = link_rows(p, cells, 2)
    for rows in (1, 2):
        link(p, runs, rows * ROW, 2)
    generations = _FIRST_TRY
    while work > 0:
        count, all_return = sort(p, cells), True
        for piece in range(count):
            entry = p.entries[piece] = look_up(c, p.sorted[part(p, piece)], True)
            if not entry:
                return -1
            work -= study(c, entry, rule, generations, work)
            all_return &= c.entries[entry, PERIOD] > 0
            # A spark that dies by itself may trail far behind the spaceship that keeps making it.
            slack = generations // 4 * (c.entries[entry, PERIOD] == DIES)
            box = track(c, entry, cells[p.leaders[piece]], 0)
            for n, margin in enumerate((-slack, -slack, slack, slack, 0, 0)):
                p.tracks[piece, n] = box[n] + margin
        met, pairs = _unite_meeting(cells, c, p, count)
        work -= (pairs + len(cells)) // _PAIRS_A_CELL
        if not met:
            if all_return:
                return count
            if generations >= longest:
                break
            generations *= 2
    return -1
