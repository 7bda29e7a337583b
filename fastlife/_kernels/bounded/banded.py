"""Small boards, with a band of rows in each lane of a vector.

The rows of a small board do not fill a vector. Laid end to end they do, as in `shifts`, but then
every load straddles two recent stores and has to wait for them. So here the board is cut into
`LANES` bands, and a vector holds the same word of the same row of each:

    the rows of a board        the vectors of a column of words
    a b c  d e f  g h i  j     (a d g j)  (b e h .)  (c f i .)

The rows above and below a vector's are simply the vectors before and after it. Each column has a
halo vector at either end, and there is a halo column on either side. The edges must be straight.

Converting takes no longer than a generation or two. So each call starts from packed rows and
returns the cells there, and the bands live only in its scratch.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.cells.halo_map import Ends, ends_at, ends_of
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import NORTH, SOUTH, Circuit, Line, line_of, next_state
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.heap import allocate, release, start_of, words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    blend,
    lanes_down,
    lanes_up,
    load,
    splat,
    store,
)
from fastlife._model.aliases import Array, Words
from fastlife._model.edges import Edges

# A board's shape and edges are one record, since every argument adds to the time of a call.
SETTINGS = np.dtype(
    [
        ("height", np.int64),
        ("width", np.int64),
        ("stride", np.int64),  # words in a row
        ("band_rows", np.int64),
        ("last_word_mask", np.int64),
        # In a column: the words of the rows that the top and bottom edges show, and the vector and
        # the lane that come after the last row.
        ("above", np.int64),
        ("below", np.int64),
        ("outside", np.int64),
        ("last_band", np.int64, LANES),
        ("keep_down", np.int64),  # as in `Ends`
        ("fill_down", np.int64),
        ("across", np.int64, len(Ends._fields)),
    ],
    align=True,
)
Settings = Any  # one such record


class _Grid(NamedTuple):
    """The shape of the bands in memory."""

    columns: int
    column_words: int  # with its two halo vectors
    last_word_mask: int


def band_rows(height: int) -> int:
    """The rows in each band. They are stepped in pairs."""
    return 2 * -(-height // (2 * LANES))


def words_in_bands(height: int, width: int) -> int:
    """The size of a board in this form, with the halo vectors of its columns."""
    return (band_rows(height) + 2) * LANES * words_for(width)


@functools.lru_cache(maxsize=64)
def settings_for(height: int, width: int, edges: Edges) -> Array:
    """An array of one record."""
    rows = band_rows(height)

    def word_of_row(y: int) -> int:
        lane, row = divmod(y, rows)
        return row * LANES + lane

    down = ends_of(edges.down, height)
    last_lane, last_row = divmod(height - 1, rows)
    settings = np.zeros(1, SETTINGS)
    settings["height"] = height
    settings["width"] = width
    settings["stride"] = words_for(width)
    settings["band_rows"] = rows
    settings["last_word_mask"] = last_word_mask(width).view(np.int64)
    settings["above"] = word_of_row(down.before)
    settings["below"] = word_of_row(down.after)
    settings["outside"] = (last_row + 1) * LANES
    settings["last_band"][0, last_lane] = -1
    settings["keep_down"] = down.keep
    settings["fill_down"] = down.fill
    settings["across"] = ends_of(edges.across, width)
    return settings


@inline
def _three_across(cells: Words, at: int, grid: _Grid) -> Line:
    middle = load(cells, at)
    west = (middle << 1) | (load(cells, at - grid.column_words) >> 63)
    east = (middle >> 1) | (load(cells, at + grid.column_words) << 63)
    return line_of((west, middle, east))


@per_circuit(loops.BANDS)
def _step(circuit: Circuit, cells: Words, result: Words, grid: _Grid) -> None:
    """Go down each column two rows at a time, as `shifts` does."""
    for column in range(grid.columns):
        on_board = splat(grid.last_word_mask if column == grid.columns - 1 else -1)
        at = column * grid.column_words
        end = at + grid.column_words - 2 * LANES
        above = _three_across(cells, at - LANES, grid)
        upper = _three_across(cells, at, grid)
        while at < end:
            lower = _three_across(cells, at + LANES, grid)
            later = next_state(circuit, NORTH, above, upper, lower, load(cells, at))
            store(result, at, later & on_board)
            at += LANES
            below = _three_across(cells, at + LANES, grid)
            later = next_state(circuit, SOUTH, below, upper, lower, load(cells, at))
            store(result, at, later & on_board)
            at += LANES
            above, upper = lower, below


@inline
def _fill_halo_rows(cells: Words, grid: _Grid, settings: Settings) -> None:
    """Join each band to its neighbours, and the outer bands to the edges."""
    for column in range(grid.columns):
        top = column * grid.column_words
        end = top + grid.column_words - 2 * LANES
        fill = settings.fill_down & (grid.last_word_mask if column == grid.columns - 1 else -1)
        seen_above = splat((cells[top + settings.above] & settings.keep_down) | fill)
        seen_below = splat((cells[top + settings.below] & settings.keep_down) | fill)
        store(cells, top - LANES, lanes_up(load(cells, end - LANES), seen_above))
        store(cells, end, lanes_down(load(cells, top), seen_below))
        outside = top + settings.outside  # since the last band may end early
        store(cells, outside, blend(load(settings.last_band, 0), seen_below, load(cells, outside)))


@inline
def _seen_beside(cells: Words, at: int, grid: _Grid, x: int, across: Ends) -> Vector:
    """In each lane's lowest bit, what is beyond a side that is alive or shows column x."""
    return (load(cells, at + (x >> 6) * grid.column_words) >> (x & 63)) | splat(across.fill)


@inline
def _fill_sides(cells: Words, grid: _Grid, across: Ends, width: int) -> None:
    """Write the cell beyond each end of each row. The east one may fall in the last word."""
    to_east = (width >> 6) * grid.column_words
    in_row = splat((1 << (width & 63)) - 1)
    for at in range(-LANES, grid.column_words - LANES, LANES):
        west = _seen_beside(cells, at, grid, across.before, across) << 63
        east = _seen_beside(cells, at, grid, across.after, across) << (width & 63)
        store(cells, at - grid.column_words, west)
        store(cells, at + to_east, blend(in_row, load(cells, at + to_east), east))


@inline
def _convert(rows: Words, cells: Words, grid: _Grid, settings: Settings, to_rows: bool) -> None:
    stride, height, band_rows = settings.stride, settings.height, settings.band_rows
    for column in range(stride):
        for row in range(band_rows):
            for lane in range(LANES):
                y = lane * band_rows + row
                in_rows = y * stride + column
                in_bands = column * grid.column_words + row * LANES + lane
                if y < height and to_rows:
                    rows[in_rows] = cells[in_bands]
                elif y < height:
                    cells[in_bands] = rows[in_rows]


_TO_ROWS = True
_FROM_ROWS = False


@helper
def run_in_bands(
    rows_address: int, settings: Settings, rule_address: int, generations: int
) -> bool:
    """Advance packed rows in place. Returns False, having done nothing, if there is no memory."""
    grid = _Grid(settings.stride, (settings.band_rows + 2) * LANES, settings.last_word_mask)
    size = (grid.columns + 2) * grid.column_words
    memory = allocate(2 * size)
    if not memory:
        return False
    for at in range(0, 2 * size, LANES):
        store(words_at(start_of(memory)), at, splat(0))
    first_cell = start_of(memory) + 8 * (grid.column_words + LANES)
    cells, result = words_at(first_cell), words_at(first_cell + 8 * size)

    rows, rule = words_at(rows_address), words_at(rule_address)
    across = ends_at(settings.across, 0)
    _convert(rows, cells, grid, settings, _FROM_ROWS)
    for _ in range(generations):
        _fill_halo_rows(cells, grid, settings)
        if across.keep | across.fill:
            _fill_sides(cells, grid, across, settings.width)
        _step(rule, cells, result, grid)
        cells, result = result, cells
    _convert(rows, cells, grid, settings, _TO_ROWS)
    release(memory, 2 * size)
    return True
