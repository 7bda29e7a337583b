"""The edges of a board in packed rows (see `rows`).

Any edges above and below go into the halo rows, and `shifts` sees to straight ones at the sides.
Twisted sides show cells of other rows, which no shift can bring. So before a piece is stepped, the
two cells beside each of its rows are gathered into scratch, and `shifts` is told to look there.
"""

from typing import NamedTuple

from fastlife._kernels.cells.halo_map import HALO_MAP_WORDS, ends_at, ends_of, halo_map, seen_at
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Ints, Shape, Words
from fastlife._model.edges import Edges

from .shifts import MASKS, OPEN, Buffers, Geometry, Piece

# Where these lie in a board's state.
_FRAME = MASKS - HALO_MAP_WORDS
DOWN, _TWISTED_DOWN, _TWISTED_ACROSS = _FRAME - 6, _FRAME - 2, _FRAME - 1


def borders_of(edges: Edges, shape: Shape) -> list[int]:
    """A board's state from `DOWN` to its masks."""
    twisted = not edges.down.is_straight, not edges.across.is_straight
    frame = [0] * HALO_MAP_WORDS if edges.is_straight else halo_map(edges, shape).tolist()
    return [*ends_of(edges.down, shape[0]), *twisted, *frame]


@inline
def _shape(g: Geometry) -> Shape:
    return g.size // g.stride, 64 * (g.stride - 1) + g.last_bit + 1


@inline
def _place(g: Geometry, state: Ints, y: int, x: int, shape: Shape) -> int:
    """The number of the bit that is seen at a place on the board or next to it."""
    y, x = seen_at(words_at(address_of(state, _FRAME)), y, x, *shape)
    return 64 * (g.origin + y * g.stride) + x


class _Run(NamedTuple):
    """Bits that are evenly spaced."""

    first: int
    step: int
    length: int


@inline
def _run_from(g: Geometry, state: Ints, y: int, x: int, down: int, most: int) -> _Run:
    """The bits seen down or along a side. A shifted one wraps round, which cuts the run short."""
    shape, along = _shape(g), 1 - down
    first, last = _place(g, state, y, x, shape), most - 1
    step = _place(g, state, y + down, x + along, shape) - first if last else 0
    while _place(g, state, y + last * down, x + last * along, shape) != first + last * step:
        last //= 2
    return _Run(first, step, last + 1)


@inline
def _nth(cells: Words, run: _Run, n: int) -> int:
    at = run.first + n * run.step
    return peek(cells, at >> 6) >> (at & 63) & 1


@helper
def _gather_halo(cells: Words, g: Geometry, state: Ints, y: int) -> None:
    x, word, width = 0, 0, _shape(g)[1]
    while x < width:
        run = _run_from(g, state, y, x, 0, width - x)
        for n in range(run.length):
            word = (word if x & 63 else 0) | _nth(cells, run, n) << (x & 63)
            poke(cells, g.origin + y * g.stride + (x >> 6), word)
            x += 1


@inline
def fill_halos(cells: Words, g: Geometry, state: Ints) -> None:
    """Put the boundary above and below the cells."""
    if state[_TWISTED_DOWN]:
        _gather_halo(cells, g, state, -1)
        _gather_halo(cells, g, state, _shape(g)[0])
        return
    before, after, keep, fill = ends_at(state, DOWN)
    for n in range(g.stride):
        top, alive = g.origin + n, fill & peek(state, MASKS + 2 * g.span + n)
        poke(cells, top - g.stride, peek(cells, top + before * g.stride) & keep | alive)
        poke(cells, top + g.size, peek(cells, top + after * g.stride) & keep | alive)


@helper
def _gather_sides(b: Buffers, g: Geometry, y: int, stop: int, at: int) -> None:
    """Write a word for each of some rows, a row apart: its western cell, then its eastern."""
    height, width = _shape(g)
    while y < stop:
        most = min(stop, height) - y if 0 <= y < height else 1
        west = _run_from(g, b.state, y, -1, 1, most)
        east = _run_from(g, b.state, y, width, 1, most)
        for n in range(min(west.length, east.length)):
            poke(b.sums, at, _nth(b.cells, west, n) | _nth(b.cells, east, n) << 1)
            y, at = y + 1, at + g.stride


@inline
def with_sides(b: Buffers, g: Geometry, piece: Piece) -> Geometry:
    """The geometry to step a piece with. Twisted sides take the array after its sums."""
    if not b.state[_TWISTED_ACROSS]:
        return g
    top, at = piece.start // g.stride - 1, piece.at + 2 * g.sums
    _gather_sides(b, g, top, (min(piece.stop, g.size) - 1) // g.stride + 2, at)
    west = 8 * (address_of(b.sums, at) - address_of(b.cells, g.origin + top * g.stride))
    return Geometry(*g[:4], OPEN, west, west + 1, 0, *g[8:])
