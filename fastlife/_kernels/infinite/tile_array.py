"""A fixed rectangle of the plane, as an array of small tiles that take two generations a step.

A tile here is 28 × 28 cells. With a halo two cells wide it fills a window of 32 × 32 bits, which
stays in registers for two generations. By then the halo has gone wrong, and the tile is still
right.

Each tile has an even and an odd copy, and sleeps while nothing near it changes (see `sleep`).
Steps go from the even copies to the odd ones and back, and after each such pair of steps the even
copies are the cells. A copy is thus replaced every four generations, so periods 1, 2 and 4 sleep.

The odd copy covers the cells that are two down and two to the right of the even copy's. So a halo
lies on two sides only, four cells wide, and a step reads four tiles and may wake four, not nine:

    +--------------+---+    The window for an odd copy is the tile's even copy, four columns of
    | the tile's   |   |    its eastern neighbour, and four rows of the two tiles below those.
    | even copy    | E |    The odd copy is the middle 28 × 28 cells of the window.
    |              |   |
    +--------------+---+    The window for an even copy is made of odd copies in the same way,
    |      S       |SE |    with the halo to the north and the west.
    +--------------+---+

A row is half a word, with its cells in bits 2 to 29. Rows are interleaved as in `blocks`, but by
their number in the whole array, modulo 32. So the four halo rows are already in the places that
the tile leaves empty, and a mask and an OR bring them in.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import Circuit
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.heap import sixteen_words
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke, popcount, shift_down
from fastlife._kernels.machine.vector import (
    LANES,
    add_lanes,
    aligned,
    has_any,
    load,
    or_lanes,
    popcounts,
    splat,
    store,
)
from fastlife._model.aliases import Bytes, Ints, Words

from .blocks import step_isolated

SIDE = 28  # cells
ROUND = 4  # the generations in a pair of steps
MARGIN = 3  # the outermost tiles. Once a pair of steps has entered them, it has to be the last.
FIRST_COLUMN_BIT = 2  # in a row of a tile
COPY_WORDS = 16
TILE_WORDS = 2 * COPY_WORDS
BYTES_PER_TILE = 8 * TILE_WORDS + 16  # with its flags, and its places in three lists
VISIT_UPDATES = 2 * 32 * 32  # the cell updates in one step of one tile

# The two copies. These also index a tile's flags, to say whether that copy is on its active list,
# and the counters, to give that list's length.
EVEN = 0
ODD = 1

# The other counters.
CLOCK = 2  # the generation
USED = 3  # the length of `used`
AT_EDGE = 4  # whether the margin has been entered
VISITS = 5  # how many times a tile has been stepped
TOP = 6  # this and the next three are a box around the used tiles, with its ends included
LEFT = 7
BOTTOM = 8
RIGHT = 9
WIDTH = 10  # of the array, in tiles
_FAR = 1 << 32  # `TOP` and `LEFT` while no tile is used

# A tile's other flags, which are a byte each.
_STATE = 2  # any of the two bits below
_ALIGNMENT = 3  # its row of tiles modulo 8, which decides where its rows lie, as 8 × 28 = 7 × 32
_FLAGS = 4
_IS_USED = 1
_IN_MARGIN = 2

_TILE_BITS = 64 * TILE_WORDS
_ROW_CELLS = ((1 << SIDE) - 1) << FIRST_COLUMN_BIT  # the bits of a row that hold cells
_FOUR_COLUMNS = 0xF | (0xF << 32)  # the lowest four bits of both rows in a word
_VECTORS = COPY_WORDS // LANES
_HALF_WORD_OF_ROW = np.array(
    [row % _VECTORS * 2 * LANES + row // _VECTORS for row in range(32)], np.int64
)

# Each alignment and copy has three masks, which start at these words.
_HALO_ROWS = 0  # the rows of the window that come from the tiles above or below
_OWN_CELLS = COPY_WORDS  # the cells of the window that become the new copy
_SHARED_ROWS = 2 * COPY_WORDS  # the rows of the new copy that are in another tile's halo
_MASK_WORDS = 3 * COPY_WORDS


def _four_rows(first: int) -> Words:
    """A mask of four consecutive rows."""
    halves = np.zeros(32, np.uint32)
    halves[_HALF_WORD_OF_ROW.take(range(first, first + 4), mode="wrap")] = 0xFFFFFFFF
    return halves.view(np.uint64)


def _three_masks(top: int, copy: int) -> list[Words]:
    """The masks for making one copy of a tile whose even copy starts at row `top`."""
    start = top + 2 if copy == ODD else top
    stop = start + SIDE
    halo = _four_rows(stop - 2 if copy == ODD else start - 2)
    own = ~_four_rows(stop) & np.uint64(_ROW_CELLS | (_ROW_CELLS << 32))
    shared = _four_rows(stop - 4 if copy == ODD else start)
    return [halo, own, shared]


_MASKS = aligned(8 * 2 * _MASK_WORDS)
_MASKS[:] = np.ravel([_three_masks(SIDE * y, copy) for y in range(8) for copy in (EVEN, ODD)])


class TileArray(NamedTuple):
    """The arrays. Tiles are numbered row by row."""

    words: Words
    flags: Bytes
    active_lists: NDArray[np.int32]  # two, interleaved: the tiles whose even or odd copy is due
    used: NDArray[np.int32]  # the tiles that may have live cells
    counters: Ints
    masks: Words


def new_tile_array(height: int, width: int) -> TileArray:
    """An empty array of so many tiles, margin included."""
    tiles = height * width
    flags = np.zeros((height, width, _FLAGS), np.uint8)
    flags[..., _STATE] = _IN_MARGIN
    flags[MARGIN:-MARGIN, MARGIN:-MARGIN, _STATE] = 0
    flags[..., _ALIGNMENT] = np.arange(height, dtype=np.int64)[:, None] % 8
    counters = np.zeros(WIDTH + 1, np.int64)
    counters[[TOP, LEFT]] = _FAR
    counters[WIDTH] = width
    return TileArray(
        words=aligned(TILE_WORDS * tiles),
        flags=flags.ravel(),
        active_lists=np.empty(2 * (tiles + 1), np.int32),
        used=np.empty(tiles + 1, np.int32),
        counters=counters,
        masks=_MASKS,
    )


# Stepping


@inline
def _masks_of(array: TileArray, tile: int, copy: int) -> int:
    return _MASK_WORDS * (2 * peek(array.flags, _FLAGS * tile + _ALIGNMENT) + copy)


@inline
def gather(array: TileArray, tile: int, copy: int, width: int, window: Words) -> None:
    """Fill a window with the 32 × 32 cells from which a copy is made."""
    words = array.words
    direction = 2 * copy - 1  # an odd copy looks south and east, and an even one north and west
    across = TILE_WORDS * direction
    down = across * width
    masks = _masks_of(array, tile, copy)
    for n in range(0, COPY_WORDS, LANES):
        at = TILE_WORDS * tile + COPY_WORDS * (1 - copy) + n
        halo_rows = load(array.masks, masks + _HALO_ROWS + n)
        own = load(words, at) | (load(words, at + down) & halo_rows)
        beside = load(words, at + across) | (load(words, at + across + down) & halo_rows)
        if copy == ODD:
            store(window, n, (own >> 2) | ((beside << 26) & splat(_FOUR_COLUMNS << 28)))
        else:
            store(window, n, (own << 2) | ((beside >> 26) & splat(_FOUR_COLUMNS)))


@inline
def _wake(array: TileArray, tile: int, copy: int, length: int, wanted: int) -> int:
    """Put a tile on a copy's active list, if `wanted` is 1. Returns the list's new length.

    A branch here would be unpredictable, so the tile is always written, and only sometimes counted.
    """
    was_listed = peek(array.flags, _FLAGS * tile + copy)
    is_listed = was_listed | wanted
    poke(array.active_lists, 2 * length + copy, tile)
    poke(array.flags, _FLAGS * tile + copy, is_listed)
    return length + is_listed - was_listed


@helper
def _add_to_used(flags: Bytes, used: NDArray[np.int32], counters: Ints, tile: int) -> None:
    state = peek(flags, _FLAGS * tile + _STATE)
    y, x = divmod(tile, counters[WIDTH])
    poke(flags, _FLAGS * tile + _STATE, state | _IS_USED)
    poke(used, counters[USED], tile)
    counters[USED] += 1
    counters[AT_EDGE] |= state  # which is `_IN_MARGIN` or 0
    counters[TOP] = min(counters[TOP], y)
    counters[LEFT] = min(counters[LEFT], x)
    counters[BOTTOM] = max(counters[BOTTOM], y)
    counters[RIGHT] = max(counters[RIGHT], x)


@inline
def _mark_used(array: TileArray, tile: int) -> None:
    if not (peek(array.flags, _FLAGS * tile + _STATE) & _IS_USED):
        _add_to_used(array.flags, array.used, array.counters, tile)


@inline
def _step(circuit: Circuit, array: TileArray, copy: int) -> None:
    """Make one copy of each tile on that copy's active list, and fill the other copy's list."""
    window = sixteen_words()
    width = array.counters[WIDTH]
    direction = 2 * copy - 1
    other = 1 - copy
    due = array.counters[copy]
    woken = array.counters[other]
    for n in range(due):
        tile = peek(array.active_lists, 2 * n + copy)
        poke(array.flags, _FLAGS * tile + copy, 0)
        _mark_used(array, tile)
        masks = _masks_of(array, tile, copy)
        target = TILE_WORDS * tile + COPY_WORDS * copy

        gather(array, tile, copy, width, window)
        step_isolated(circuit, window, COPY_WORDS)
        step_isolated(circuit, window, COPY_WORDS)

        changed = splat(0)
        in_shared_rows = splat(0)
        for at in range(0, COPY_WORDS, LANES):
            cells = load(window, at) & load(array.masks, masks + _OWN_CELLS + at)
            change = cells ^ load(array.words, target + at)
            store(array.words, target + at, cells)
            changed |= change
            in_shared_rows |= change & load(array.masks, masks + _SHARED_ROWS + at)

        # Wake each of the four tiles whose window holds a cell that changed.
        shared_columns = splat(_FOUR_COLUMNS << (26 if copy == ODD else 2))
        beside = tile + direction
        vertical = tile + direction * width
        diagonal = vertical + direction
        woken = _wake(array, tile, other, woken, int(has_any(changed)))
        woken = _wake(array, beside, other, woken, int(has_any(changed & shared_columns)))
        woken = _wake(array, vertical, other, woken, int(has_any(in_shared_rows)))
        woken = _wake(array, diagonal, other, woken, int(has_any(in_shared_rows & shared_columns)))
    array.counters[copy] = 0
    array.counters[other] = woken
    array.counters[VISITS] += due


@per_circuit(loops.TILE_ARRAY)
def run_tile_array(circuit: Circuit, array: TileArray, until: int, tile_steps: int) -> None:
    """Take pairs of steps up to a generation. Stop early at the margin, or after `tile_steps`."""
    while (
        array.counters[CLOCK] + ROUND <= until
        and array.counters[VISITS] < tile_steps
        and not array.counters[AT_EDGE]
    ):
        if not awake(array):
            array.counters[CLOCK] = until // ROUND * ROUND
            break
        _step(circuit, array, ODD)
        _step(circuit, array, EVEN)
        array.counters[CLOCK] += ROUND


# Reading


@inline
def awake(array: TileArray) -> int:
    """How many tiles the next step will work on."""
    return array.counters[ODD]


@inline
def nth_awake(array: TileArray, n: int) -> int:
    """One of the tiles that the next step will work on."""
    return peek(array.active_lists, 2 * n + ODD)


@inline
def row_of(words: Words, at: int, row: int) -> int:
    """The 32 bits of a row of the array, from the copy or window that starts at word `at`."""
    half = peek(_HALF_WORD_OF_ROW, row & 31)
    word = peek(words, at + (half >> 1))
    return shift_down(word, 32 * (half & 1)) & 0xFFFFFFFF


@inline
def population(words: Words, at: int) -> int:
    """The number of live cells in the copy or window that starts at word `at`."""
    counts = splat(0)
    for n in range(0, COPY_WORDS, LANES):
        counts = counts + popcounts(load(words, at + n))
    return add_lanes(counts)


@inline
def columns_in(window: Words) -> int:
    """How many of a window's columns have live cells."""
    cells = splat(0)
    for n in range(0, COPY_WORDS, LANES):
        cells |= load(window, n)
    columns = or_lanes(cells | (cells >> 32))
    return popcount(columns << 32)


@inline
def has_cells(array: TileArray, tile: int) -> bool:
    """Whether a tile has any live cells."""
    cells = splat(0)
    for n in range(0, COPY_WORDS, LANES):
        cells |= load(array.words, TILE_WORDS * tile + n)
    return has_any(cells)


# Editing


@helper
def _wake_after_edit(array: TileArray, tile: int) -> None:
    """Wake the four odd copies that can see a tile's even copy.

    The even copy is woken too, because it no longer follows from the odd ones.
    """
    _mark_used(array, tile)
    counters = array.counters
    counters[EVEN] = _wake(array, tile, EVEN, counters[EVEN], 1)
    for eastern in (tile, tile - counters[WIDTH]):
        length = _wake(array, eastern - 1, ODD, counters[ODD], 1)
        counters[ODD] = _wake(array, eastern, ODD, length, 1)


def bits_of(width: int, row: Any, column: Any) -> Any:
    """The number of a cell's bit, in an array that is `width` tiles wide.

    The row and the column may be NumPy arrays. Compiled code calls this as `bit_of`.
    """
    tile = row // SIDE * width + column // SIDE
    return _TILE_BITS * tile + 32 * _HALF_WORD_OF_ROW[row & 31] + FIRST_COLUMN_BIT + column % SIDE


bit_of = inline(bits_of)


@inline
def paint(array: TileArray, bit: int, cells: int, alive: bool) -> None:
    """Make some cells of a row alive or dead.

    `cells` is a mask whose lowest bit stands for the cell at `bit`. Any part of the mask that
    reaches beyond that cell's tile is ignored.
    """
    tile = bit // _TILE_BITS
    in_row = (cells << (bit & 31)) & _ROW_CELLS
    in_word = in_row << (bit & 32)
    word = peek(array.words, bit >> 6)
    poke(array.words, bit >> 6, (word | in_word) if alive else (word & ~in_word))
    if in_word and not peek(array.flags, _FLAGS * tile + EVEN):
        _wake_after_edit(array, tile)


@helper
def clear(array: TileArray) -> None:
    """Make an array as good as new, at the cost of only the tiles that were used."""
    for copy in (EVEN, ODD):
        for n in range(array.counters[copy]):
            tile = peek(array.active_lists, 2 * n + copy)
            poke(array.flags, _FLAGS * tile + copy, 0)
    for used in array.used[: array.counters[USED]]:
        array.flags[_FLAGS * used + _STATE] &= _IN_MARGIN
        for at in range(0, TILE_WORDS, LANES):
            store(array.words, TILE_WORDS * used + at, splat(0))
    array.counters[:WIDTH] = 0
    array.counters[TOP] = _FAR
    array.counters[LEFT] = _FAR
