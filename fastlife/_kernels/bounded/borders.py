"""The edges of a board in packed rows (see `rows`).

Any edges above and below go into the halo rows, and `shifts` sees to straight ones at the sides.
Twisted sides show cells of other rows, which no shift can bring. So the board is stepped as if
they were dead, and its two outer columns are then worked out again, a cell at a time.
"""

from fastlife._kernels.cells.frame import FRAME_WORDS, ends_at, ends_of, frame_of, seen_at
from fastlife._kernels.circuits.tables import OUTCOMES
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Ints, Shape, Words
from fastlife._model.edges import Edges

from .shifts import MASKS, Buffers, Geometry

# Where these lie in a board's state.
_FRAME = MASKS - FRAME_WORDS
DOWN, _TWISTED_DOWN, _TWISTED_ACROSS = _FRAME - 6, _FRAME - 2, _FRAME - 1


def borders_of(edges: Edges, shape: Shape) -> list[int]:
    """A board's state from `DOWN` to its masks."""
    twisted = not edges.down.is_straight, not edges.across.is_straight
    frame = [0] * FRAME_WORDS if edges.is_straight else frame_of(edges, shape).tolist()
    return [*ends_of(edges.down, shape[0]), *twisted, *frame]


@inline
def _shape(g: Geometry) -> Shape:
    return g.size // g.stride, 64 * (g.stride - 1) + g.last_bit + 1


@inline
def _seen(cells: Words, g: Geometry, state: Ints, y: int, x: int, shape: Shape) -> int:
    y, x = seen_at(words_at(address_of(state, _FRAME)), y, x, *shape)
    return peek(cells, g.origin + y * g.stride + (x >> 6)) >> (x & 63) & 1


@helper
def _gather_halos(cells: Words, g: Geometry, state: Ints) -> None:
    height, width = shape = _shape(g)
    for y in (-1, height):
        for start in range(0, width, 64):
            word = 0
            for x in range(start, min(start + 64, width)):
                word |= _seen(cells, g, state, y, x, shape) << x - start
            poke(cells, g.origin + y * g.stride + (start >> 6), word)


@inline
def fill_halos(cells: Words, g: Geometry, state: Ints) -> None:
    """Put the boundary above and below the cells."""
    if state[_TWISTED_DOWN]:
        _gather_halos(cells, g, state)
        return
    before, after, keep, fill = ends_at(state, DOWN)
    for n in range(g.stride):
        top, alive = g.origin + n, fill & peek(state, MASKS + 2 * g.span + n)
        poke(cells, top - g.stride, peek(cells, top + before * g.stride) & keep | alive)
        poke(cells, top + g.size, peek(cells, top + after * g.stride) & keep | alive)


@helper
def _redo_column(b: Buffers, g: Geometry, x: int, rule: Words) -> None:
    shape, index = _shape(g), 0
    for y in range(-1, shape[0] + 1):
        for across in range(x - 1, x + 2):
            index = (index << 1 | _seen(b.cells, g, b.state, y, across, shape)) & 511
        if y > 0:
            at = g.origin + (y - 1) * g.stride + (x >> 6)
            alive = peek(rule, OUTCOMES + (index >> 6)) >> (index & 63) & 1
            poke(b.result, at, peek(b.result, at) & ~(1 << (x & 63)) | alive << (x & 63))


@inline
def mend_sides(b: Buffers, g: Geometry, rule: Words) -> None:
    """After a generation, put the outer columns right if the sides are twisted."""
    if b.state[_TWISTED_ACROSS]:
        _redo_column(b, g, 0, rule)
        _redo_column(b, g, _shape(g)[1] - 1, rule)
