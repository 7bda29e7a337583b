"""Sorting a list of cells into pieces, by uniting those that belong together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Ints


class Pieces(NamedTuple):
    """Pieces are numbered in the order of their first cells."""

    groups: Ints  # for each cell: an earlier one of its piece, or itself,
    numbers: Ints  # and its piece
    sorted: Ints  # the cells, piece by piece
    leaders: Ints  # for each piece: its first cell,
    starts: Ints  # its place in `sorted`,
    entries: Ints  # its entry in a catalogue,
    tracks: NDArray[np.float64]  # and where it goes


def new_pieces(cells: int, *, tracks: bool = True) -> Pieces:
    """Room for so many cells."""
    a, b, c, d, e, f = np.empty((6, cells + 2), np.int64)
    return Pieces(a, b, c, d, e, f, np.empty((cells * tracks, 6), np.float64))


@inline
def link_rows(p: Pieces, cells: Ints, reach: int) -> int:
    """Start with the runs of cells that are within reach along a row. Returns how many there are.

    Until the `sort`, `leaders` has each run's place, and `starts` and `numbers` its end cells.
    """
    run, first = -1, 0
    for n in range(len(cells)):
        new = (n == 0) | (peek(cells, n) - peek(cells, max(n - 1, 0)) > reach)
        run, first = run + new, n if new else first
        poke(p.groups, n, first)
        poke(p.leaders, run, first)
        poke(p.starts, run, peek(cells, first))
        poke(p.numbers, run, peek(cells, n))
    return run + 1


@inline
def _leader(groups: Ints, n: int) -> int:
    while peek(groups, n) != n:
        poke(groups, n, peek(groups, peek(groups, n)))
        n = peek(groups, n)
    return n


@inline
def unite(groups: Ints, a: int, b: int) -> None:
    """Put two cells in one piece."""
    a, b = _leader(groups, a), _leader(groups, b)
    poke(groups, max(a, b), min(a, b))


@inline
def link(p: Pieces, runs: int, move: int, reach: int) -> None:
    """Unite each run with those that are a move back, give or take the reach that made them."""
    run = other = 0
    while run < runs:
        first, last = peek(p.starts, run) - move, peek(p.numbers, run) - move
        end = peek(p.numbers, other)
        if max(peek(p.starts, other) - last, first - end) <= reach:
            unite(p.groups, peek(p.leaders, run), peek(p.leaders, other))
        run, other = run + (last <= end), other + (last > end)


@helper
def sort(p: Pieces, cells: Ints) -> int:
    """Gather each piece's cells, and return how many pieces there are."""
    count, ends = 0, p.starts[1:]
    for n in range(len(cells)):
        poke(p.numbers, n, count)
        poke(p.leaders, count, n)
        poke(ends, count, 0)
        count += peek(p.groups, n) == n
        piece = peek(p.numbers, peek(p.groups, n))
        poke(p.numbers, n, piece)
        poke(ends, piece, peek(ends, piece) + 1)
    start = p.starts[0] = 0
    for piece in range(count):
        ends[piece], start = start, start + ends[piece]
    for n in range(len(cells)):
        end = peek(ends, peek(p.numbers, n))
        poke(p.sorted, end, peek(cells, n))
        poke(ends, peek(p.numbers, n), end + 1)
    return count


@inline
def part(p: Pieces, piece: int) -> slice:
    """Where a piece's cells are in `sorted`."""
    return slice(peek(p.starts, piece), peek(p.starts, piece + 1))
