"""Stepping a folded board (see `fold`) that outgrows the cache.

A trip carries the grid through several generations in one pass over memory. Each thread moves a
wavefront down its own rows: two rows enter at generation 0, every later generation advances by
the two rows that this makes possible, and two rows leave finished. The rows in flight live in a
small ring, each generation overwriting the one before, a row higher. A thread starts from a copy
of the `depth` rows on either side of its own, so it needs nobody else until the trip is over.
"""

from fastlife._kernels.counting import Sampling
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._kernels.machine.threads import Team, chunk_range, for_teams, in_parallel
from fastlife._kernels.machine.vector import LANES, prefetch, splat, store
from fastlife._model.aliases import Ints, Words

from .grid import copy_vectors, step_two_rows
from .partition import Fold, close_edges, count_row, fill_ghosts, gather_row, row_at


@inline
def _own_rows(part: int, parts: int, depth: int, fold: Fold) -> tuple[int, int, int]:
    """A thread's range of grid rows, and the number of its first row of scratch."""
    first, stop = chunk_range(fold.height // 2, part, parts)
    return 2 * first, 2 * stop, fold.height + part * (4 * depth + 4)


@helper
def _copy_halos(part: int, parts: int, depth: int, words: Words, fold: Fold) -> None:
    top, bottom, scratch = _own_rows(part, parts, depth, fold)
    for n in range(2 * depth):
        row = row_at(fold, scratch + n)
        for x in range(row - LANES, row + (fold.width + 1) * LANES, LANES):
            store(words, x, splat(0))
        gather_row(words, row, top - depth + n if n < depth else bottom - depth + n, fold)


@inline
def _entering(n: int, top: int, bottom: int, scratch: int, depth: int, fold: Fold) -> int:
    """The nth row that a thread reads: its upper halo, its own rows, then its lower halo."""
    if n < depth:
        return row_at(fold, scratch + n)
    if n < depth + bottom - top:
        return row_at(fold, top + n - depth)
    return row_at(fold, scratch + n - (bottom - top))


@helper
def _trip(
    part: int,
    parts: int,
    start: int,
    depth: int,
    words: Words,
    fold: Fold,
    rule: Words,
    w: Sampling,
) -> None:
    top, bottom, scratch = _own_rows(part, parts, depth, fold)
    for y in range(top, bottom if w.fresh and not start else top):
        count_row(words, row_at(fold, y), y, fold, w, part, 0)
    stride = (fold.width + 2) * LANES
    ring = row_at(fold, scratch + 2 * depth)
    ring_end = ring + (2 * depth + 2) * stride
    lines_ahead = stride // (4 * depth) + 1
    head = ring
    for n in range(0, bottom - top + 2 * depth - 2, 2):
        rows = (
            _entering(n, top, bottom, scratch, depth, fold),
            _entering(n + 1, top, bottom, scratch, depth, fold),
            _entering(n + 2, top, bottom, scratch, depth, fold),
            _entering(n + 3, top, bottom, scratch, depth, fold),
        )
        ahead = rows[3] + stride
        pair, head = head, (head + 2 * stride if head + 2 * stride < ring_end else ring)
        if depth == 1:  # the results would overwrite a row that the next pair still needs
            if n == 0:
                copy_vectors(words, rows[0] - LANES, pair - LANES, fold.width + 2)
            copy_vectors(words, rows[2] - LANES, head - LANES, fold.width + 2)
            rows = (pair, rows[1], rows[2], rows[3])
        for generation in range(1, min(depth, n // 2 + 1) + 1):
            y = top - depth + n - generation + 2
            upper = row_at(fold, y) if generation == depth else pair
            for _ in range(lines_ahead):
                prefetch(words, ahead)
                ahead += 8
            if not fold.wraps_down:
                close_edges(words, rows, y, fold)
            step_two_rows(rule, words, rows, upper, upper + stride, fold.width)
            fill_ghosts(words, upper, fold)
            fill_ghosts(words, upper + stride, fold)
            if w.every and (start + generation) % w.every == 0:
                for own in range(max(y, top), min(y + 2, bottom)):
                    row, sample = upper + (own - y) * stride, (start + generation) // w.every
                    count_row(words, row, own, fold, w, part, sample)
            before = (pair if pair > ring else ring_end) - 2 * stride
            rows, pair = (before, before + stride, pair, pair + stride), before


@for_teams
@typed_once
def run_trips(
    team: Team,
    generations: int,
    deepest: int,
    words: Words,
    clock: Ints,
    fold: Fold,
    rule: Words,
    w: Sampling,
) -> None:
    """Advance by trips of at most `deepest` generations, and count them on the clock."""
    trips = (generations + deepest - 1) // deepest
    for trip in range(trips):
        start, stop = chunk_range(generations, trip, trips)
        depth = stop - start
        if fold.wraps_down:  # the last band carries on into the top of the board
            for y in range(fold.last_height, min(fold.height, fold.last_height + depth)):
                gather_row(words, row_at(fold, y), y, fold)
        in_parallel(team, _copy_halos, (depth, words, fold))
        in_parallel(team, _trip, (start, depth, words, fold, rule, w))
        clock[0] += depth
