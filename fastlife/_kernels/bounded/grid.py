"""Bit-sliced grids: one vector a cell, and a separate board in each bit.

A cell's eight neighbours are simply the eight vectors around it, so stepping a grid needs no
shifts, and every load is aligned. Each row has a ghost cell at either end, which its owner fills
in. Big boards, stacks of small ones and `settle` all step such grids with `step_two_rows`.

Slicing is a transposition: word j of each of `BITS` ordinary rows becomes cells 64j to 64j + 63.
"""

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import EAST, WEST, Circuit, Line, add3, next_state
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import LANES, Vector, load, peek, poke, splat, store
from fastlife._model.aliases import Ints, Words

FourRows = tuple[int, int, int, int]
SQUARE = 64 * LANES  # the words of scratch that slicing needs


@inline
def _column(words: Words, rows: FourRows, x: int) -> tuple[Line, Line]:
    """At one column of four rows: the upper three, and the lower three."""
    above, upper = load(words, rows[0] + x), load(words, rows[1] + x)
    lower, below = load(words, rows[2] + x), load(words, rows[3] + x)
    up, down = add3(above, upper, lower), add3(below, upper, lower)
    return (up, (above, upper, lower)), (down, (upper, lower, below))


@per_circuit(loops.GRID)
def step_two_rows(
    circuit: Circuit, words: Words, rows: FourRows, upper: int, lower: int, width: int
) -> None:
    """Write the next generation of the middle two of four rows, two columns at a time.

    A row is the index of its first cell. The results may overwrite the first two source rows.
    With an odd width, the right ghost cells are overwritten with rubbish.
    """
    # The sums stay in registers. Centres are loaded again, as keeping them would spill on AVX2.
    (up0, down0), (up1, down1) = _column(words, rows, -LANES), _column(words, rows, 0)
    x, end = 0, width * LANES
    while x < end:
        up2, down2 = _column(words, rows, x + LANES)
        cells = next_state(circuit, WEST, up0, up1, up2, load(words, rows[1] + x))
        store(words, upper + x, cells)
        cells = next_state(circuit, WEST, down0, down1, down2, load(words, rows[2] + x))
        store(words, lower + x, cells)
        x += LANES
        up3, down3 = _column(words, rows, x + LANES)
        cells = next_state(circuit, EAST, up3, up1, up2, load(words, rows[1] + x))
        store(words, upper + x, cells)
        cells = next_state(circuit, EAST, down3, down1, down2, load(words, rows[2] + x))
        store(words, lower + x, cells)
        x += LANES
        up0, down0, up1, down1 = up2, down2, up3, down3


@inline
def copy_vectors(words: Words, source: int, target: int, count: int) -> None:
    """Copy a run of vectors within an array."""
    for x in range(0, count * LANES, LANES):
        store(words, target + x, load(words, source + x))


@inline
def _trade(a: Vector, b: Vector, span: int) -> tuple[Vector, Vector]:
    """Swap the odd runs of `span` bits in `a` with the even runs in `b`."""
    moved = ((a >> span) ^ b) & splat(_EVEN_RUNS[span])
    return a ^ (moved << span), b ^ moved


_EVEN_RUNS = tuple((2**64 - 1) // (2**span + 1) if span else 0 for span in range(33))


@inline
def _transpose_eight(square: Words, at: int, span: int) -> None:
    step = span * LANES
    a, e = _trade(load(square, at), load(square, at + 4 * step), 4 * span)
    b, f = _trade(load(square, at + step), load(square, at + 5 * step), 4 * span)
    c, g = _trade(load(square, at + 2 * step), load(square, at + 6 * step), 4 * span)
    d, h = _trade(load(square, at + 3 * step), load(square, at + 7 * step), 4 * span)
    (a, c), (b, d) = _trade(a, c, 2 * span), _trade(b, d, 2 * span)
    (e, g), (f, h) = _trade(e, g, 2 * span), _trade(f, h, 2 * span)
    for vectors in (_trade(a, b, span), _trade(c, d, span), _trade(e, f, span), _trade(g, h, span)):
        store(square, at, vectors[0])
        store(square, at + step, vectors[1])
        at += 2 * step


@helper
def _transpose(square: Words) -> None:
    """Transpose each lane's 64 × 64 bits, by swapping ever smaller blocks."""
    for first in range(8):
        _transpose_eight(square, first * LANES, 8)
    for first in range(8):
        _transpose_eight(square, 8 * first * LANES, 1)


@inline
def _slot(bit: int) -> int:
    return (bit & 63) * LANES + (bit >> 6)


@helper
def slice_word(
    packed: Words, starts: Ints, offset: int, grid: Words, at: int, cells: int, square: Words
) -> None:
    """Fill up to 64 grid cells. Bit b comes from word `starts[b] + offset`; -1 gives zeros."""
    for bit in range(BITS):
        start = starts[bit]
        poke(square, _slot(bit), peek(packed, start + offset) if start >= 0 else 0)
    _transpose(square)
    for x in range(0, min(64, cells) * LANES, LANES):
        store(grid, at + x, load(square, x))


@helper
def unslice_word(
    packed: Words, starts: Ints, offset: int, grid: Words, at: int, cells: int, square: Words
) -> None:
    """The reverse of `slice_word`."""
    for x in range(64):
        store(square, x * LANES, load(grid, at + x * LANES) if x < cells else splat(0))
    _transpose(square)
    for bit in range(BITS):
        if starts[bit] >= 0:
            poke(packed, starts[bit] + offset, peek(square, _slot(bit)))
