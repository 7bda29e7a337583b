"""Bit-sliced grids: one vector for each cell, with a separate board in each bit.

A cell's eight neighbours are simply the eight vectors around it, so the stencil needs no shifts,
and every load is aligned. Each row has a halo cell at either end, which the grid's owner fills in.
Large boards (see `partition`) and stacks of small ones are both stepped here, two rows at a time.

Slicing is a transposition: word j of each of `BITS` packed rows becomes cells 64j to 64j + 63.
"""

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import EAST, WEST, Circuit, Line, add3, next_state
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.vector import LANES, Vector, load, splat, store
from fastlife._model.aliases import Ints, Words

FourRows = tuple[int, int, int, int]  # consecutive rows, each as the index of its first cell

SQUARE_WORDS = 64 * LANES  # the scratch that slicing needs: 64 × 64 bits in each lane
NO_BOARD = -1  # in place of the start of a bit's board, for a bit that is not in use


@inline
def _three_down(words: Words, rows: FourRows, x: int) -> tuple[Line, Line]:
    """At one column of four rows, the upper three cells and the lower three, with their sums."""
    above_row, upper_row, lower_row, below_row = rows
    above = load(words, above_row + x)
    upper = load(words, upper_row + x)
    lower = load(words, lower_row + x)
    below = load(words, below_row + x)
    upper_sum = add3(above, upper, lower)
    lower_sum = add3(below, upper, lower)
    return (upper_sum, (above, upper, lower)), (lower_sum, (upper, lower, below))


@inline
def _centre(line: Line, words: Words, at: int) -> Vector:
    """A line's middle cell. Only AVX-512 has the registers to keep it, so others load it again."""
    _sum, (_, centre, _) = line
    return centre if BITS == 512 else load(words, at)


@inline
def _overwrite(words: Words, at: int, cells: Vector) -> Vector:
    """Store a vector, and return the bits that changed. That costs nothing unless it is used."""
    changed = load(words, at) ^ cells
    store(words, at, cells)
    return changed


@inline
def _step(
    circuit: Circuit, words: Words, rows: FourRows, new_upper: int, new_lower: int, width: int
) -> tuple[Vector, Vector]:
    """Step two rows, two columns at a time. Returns the bits that changed in each new row."""
    _, upper, lower, _ = rows
    # The sums of four columns, 0 to 3, stay in registers.
    up0, down0 = _three_down(words, rows, -LANES)
    up1, down1 = _three_down(words, rows, 0)
    upper_changed = lower_changed = splat(0)
    x = 0
    end = width * LANES
    while x < end:
        for _ in range(2):  # LLVM unrolls this, and so halves the moves between registers
            up2, down2 = _three_down(words, rows, x + LANES)
            cells = next_state(circuit, WEST, up0, up1, up2, _centre(up1, words, upper + x))
            upper_changed |= _overwrite(words, new_upper + x, cells)
            cells = next_state(circuit, WEST, down0, down1, down2, _centre(down1, words, lower + x))
            lower_changed |= _overwrite(words, new_lower + x, cells)
            x += LANES
            up3, down3 = _three_down(words, rows, x + LANES)
            cells = next_state(circuit, EAST, up3, up1, up2, _centre(up2, words, upper + x))
            upper_east_changed = _overwrite(words, new_upper + x, cells)
            cells = next_state(circuit, EAST, down3, down1, down2, _centre(down2, words, lower + x))
            lower_east_changed = _overwrite(words, new_lower + x, cells)
            if x < end:  # or else that was the halo, which would be slower to leave out
                upper_changed |= upper_east_changed
                lower_changed |= lower_east_changed
            x += LANES
            up0, down0 = up2, down2
            up1, down1 = up3, down3
            if x >= end:
                return upper_changed, lower_changed
    return upper_changed, lower_changed


@per_circuit(loops.GRID)
def step_two_rows(
    circuit: Circuit, words: Words, rows: FourRows, new_upper: int, new_lower: int, width: int
) -> None:
    """Write the next generation of the middle two of four rows.

    The new rows may overwrite the first two of the four. With an odd width, their right halo
    cells are overwritten with rubbish.
    """
    _step(circuit, words, rows, new_upper, new_lower, width)


@per_circuit(loops.COMPARED_GRID)
def step_and_compare_two_rows(
    circuit: Circuit,
    words: Words,
    rows: FourRows,
    new_upper: int,
    new_lower: int,
    width: int,
    changed: Words,
) -> None:
    """The same. For each new row, `changed` gets the bits in which it is not what it overwrote."""
    upper_changed, lower_changed = _step(circuit, words, rows, new_upper, new_lower, width)
    store(changed, 0, upper_changed)
    store(changed, LANES, lower_changed)


@inline
def copy_vectors(words: Words, source: int, target: int, count: int) -> None:
    """Copy a run of vectors within an array."""
    for x in range(0, count * LANES, LANES):
        store(words, target + x, load(words, source + x))


# For each span, a word in which runs of that many ones and zeros alternate, starting with ones.
_EVEN_RUNS = tuple((2**64 - 1) // (2**span + 1) if span else 0 for span in range(33))


@inline
def _swap_runs(a: Vector, b: Vector, span: int) -> tuple[Vector, Vector]:
    """Swap the odd runs of `span` bits in `a` with the even runs in `b`."""
    moved = ((a >> span) ^ b) & splat(_EVEN_RUNS[span])
    return a ^ (moved << span), b ^ moved


@inline
def _transpose_eight(square: Words, at: int, span: int) -> None:
    """Three rounds of swaps, among eight vectors `a` to `h` that are `span` vectors apart."""
    step = span * LANES
    a, e = _swap_runs(load(square, at), load(square, at + 4 * step), 4 * span)
    b, f = _swap_runs(load(square, at + step), load(square, at + 5 * step), 4 * span)
    c, g = _swap_runs(load(square, at + 2 * step), load(square, at + 6 * step), 4 * span)
    d, h = _swap_runs(load(square, at + 3 * step), load(square, at + 7 * step), 4 * span)
    a, c = _swap_runs(a, c, 2 * span)
    b, d = _swap_runs(b, d, 2 * span)
    e, g = _swap_runs(e, g, 2 * span)
    f, h = _swap_runs(f, h, 2 * span)
    pairs = (
        _swap_runs(a, b, span),
        _swap_runs(c, d, span),
        _swap_runs(e, f, span),
        _swap_runs(g, h, span),
    )
    for first, second in pairs:
        store(square, at, first)
        store(square, at + step, second)
        at += 2 * step


@helper
def _transpose(square: Words) -> None:
    """Transpose each lane's 64 × 64 bits, by swapping runs of 32 bits, then 16, and so on."""
    for first in range(8):
        _transpose_eight(square, first * LANES, 8)
    for first in range(8):
        _transpose_eight(square, 8 * first * LANES, 1)


@inline
def _word_for(bit: int) -> int:
    """The word of the square that a transposition turns into this bit of every vector."""
    return (bit & 63) * LANES + (bit >> 6)


@helper
def slice_word(
    packed: Words, starts: Ints, offset: int, grid: Words, at: int, cells: int, square: Words
) -> None:
    """Fill up to 64 cells of a grid. Bit b comes from word `starts[b] + offset` of `packed`.

    A bit with a negative start, such as `NO_BOARD`, gets zeros.
    """
    for bit in range(BITS):
        start = starts[bit]
        poke(square, _word_for(bit), peek(packed, start + offset) if start >= 0 else 0)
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
            poke(packed, starts[bit] + offset, peek(square, _word_for(bit)))
