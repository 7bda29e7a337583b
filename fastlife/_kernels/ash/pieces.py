"""Cutting a sorted list of cells into pieces, by union-find.

A *piece* is a group of cells that have been united, for whatever reason the caller has. The steps
are `find_runs`, which unites cells along rows; `link_runs`, once for each other direction; and
`gather`, which numbers the pieces and collects each one's cells. After that, `unite` and `gather`
can be repeated to merge pieces.

A cell's parent always comes earlier in the list than it does. So the root of a piece is its first
cell, and one pass in order is enough to number every cell.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._model.aliases import Array, Ints

from .tracks import TRACK


class Pieces(NamedTuple):
    """The arrays. Pieces are numbered in the order of their first cells."""

    # For each cell:
    parents: Ints  # the index of an earlier cell of its piece, or else its own
    labels: Ints  # the number of its piece
    gathered: Ints  # the cells again, piece by piece
    # For each piece:
    roots: Ints  # the index of its first cell
    starts: Ints  # where its cells start in `gathered`
    entries: Ints  # its entry in the fate cache, which the proof fills in
    tracks: Array  # a TRACK record, which the proof fills in too


class _Runs(NamedTuple):
    """Runs of cells along rows. They borrow three arrays of `Pieces` until `gather` is called."""

    roots: Ints  # the index of each run's first cell
    first_cells: Ints
    last_cells: Ints


def new_pieces(cells: int, *, tracks: bool = True) -> Pieces:
    """Room for cutting up so many cells. Only the proof needs `tracks`."""
    parents, labels, gathered, roots, starts, entries = np.empty((6, cells + 2), np.int64)
    records = np.empty(cells if tracks else 0, TRACK)
    return Pieces(parents, labels, gathered, roots, starts, entries, records)


@inline
def _runs_in(pieces: Pieces) -> _Runs:
    return _Runs(pieces.roots, pieces.starts, pieces.labels)


@inline
def find_runs(pieces: Pieces, cells: Ints, reach: int) -> int:
    """Unite each cell with the one before it, if that is within reach. Returns how many runs."""
    runs = _runs_in(pieces)
    run = -1
    root = 0
    for n in range(len(cells)):
        gap = peek(cells, n) - peek(cells, max(n - 1, 0))
        starts_run = (n == 0) | (gap > reach)
        run += int(starts_run)
        root = n if starts_run else root
        # To avoid a branch, the run is written afresh for each of its cells.
        poke(pieces.parents, n, root)
        poke(runs.roots, run, root)
        poke(runs.first_cells, run, peek(cells, root))
        poke(runs.last_cells, run, peek(cells, n))
    return run + 1


@inline
def _root(parents: Ints, n: int) -> int:
    """The index of the first cell of a cell's piece. The path to it is halved on the way."""
    while peek(parents, n) != n:
        grandparent = peek(parents, peek(parents, n))
        poke(parents, n, grandparent)
        n = grandparent
    return n


@inline
def unite(parents: Ints, a: int, b: int) -> None:
    """Put the cells at two indices into one piece."""
    root_a = _root(parents, a)
    root_b = _root(parents, b)
    poke(parents, max(root_a, root_b), min(root_a, root_b))


@inline
def link_runs(pieces: Pieces, run_count: int, offset: int, reach: int) -> None:
    """Unite each run with those that would be within reach if it were moved back by `offset`.

    The reach has to be the one that made the runs. Both `run` and `other` go through the runs in
    order, as in a merge, and whichever ends first moves on.
    """
    runs = _runs_in(pieces)
    run = 0
    other = 0
    while run < run_count:
        first = peek(runs.first_cells, run) - offset
        last = peek(runs.last_cells, run) - offset
        other_last = peek(runs.last_cells, other)
        gap = max(peek(runs.first_cells, other) - last, first - other_last)
        if gap <= reach:
            unite(pieces.parents, peek(runs.roots, run), peek(runs.roots, other))
        run += int(last <= other_last)
        other += int(last > other_last)


@helper
def gather(pieces: Pieces, cells: Ints) -> int:
    """Collect each piece's cells with a counting sort, and return how many pieces there are."""
    # Number the pieces, and count their cells. To avoid a branch, each cell is first written as
    # the root of a new piece, and that piece is only kept if it is so.
    sizes = pieces.starts[1:]
    count = 0
    for n in range(len(cells)):
        poke(pieces.labels, n, count)
        poke(pieces.roots, count, n)
        poke(sizes, count, 0)
        count += int(peek(pieces.parents, n) == n)
        piece = peek(pieces.labels, peek(pieces.parents, n))
        poke(pieces.labels, n, piece)
        poke(sizes, piece, peek(sizes, piece) + 1)

    # Replace each size with the place where the piece's next cell goes.
    cursors = sizes
    pieces.starts[0] = 0
    start = 0
    for piece in range(count):
        size = sizes[piece]
        cursors[piece] = start
        start += size

    # Each cursor finishes at the end of its piece, which is the start of the next one.
    for n in range(len(cells)):
        cursor = peek(cursors, peek(pieces.labels, n))
        poke(pieces.gathered, cursor, peek(cells, n))
        poke(cursors, peek(pieces.labels, n), cursor + 1)
    return count


@inline
def piece_span(pieces: Pieces, piece: int) -> slice:
    """Where a piece's cells are in `gathered`."""
    return slice(peek(pieces.starts, piece), peek(pieces.starts, piece + 1))
