"""Working out the part of a board's `state` that never changes.

That takes longer than a small board's whole run, so boards of one shape share the result.
"""

import functools
from typing import NamedTuple

import numpy as np

from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.cells.halo_map import ends_of, halo_map
from fastlife._kernels.circuits import loops
from fastlife._kernels.machine.processor import CACHE_LINE_WORDS
from fastlife._kernels.machine.vector import LANES
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges

from . import tuning
from .shifts import DEAD_SIDES, LIVE_SIDES, make_masks
from .state import STATE, Geometry, StateArray


class Description(NamedTuple):
    """A state with no buffers and no rule, and the arrays whose addresses it holds."""

    state: StateArray
    geometry: Geometry
    masks: Words
    halo_map: Ints


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def block_rows(stride: int) -> int:
    """The most rows in a cache block. A multiple of 8 makes each start on a cache line."""
    fitting = tuning.CACHE_BLOCK_WORDS // stride
    return max(fitting - fitting % CACHE_LINE_WORDS, tuning.CACHE_BLOCK_MIN_ROWS)


def loop_for(stride: int) -> int:
    """Which of the two orders in `shifts` suits rows of so many words."""
    fills_vectors = stride >= tuning.COLUMNS_MIN_FILL * _round_up(stride, LANES)
    if fills_vectors and LANES <= stride <= tuning.COLUMNS_MAX_WORDS:
        return loops.COLUMNS
    return loops.FLAT


def origin_for(stride: int) -> int:
    """The words at each end of a buffer: a halo row, and room for vectors that reach past it."""
    return _round_up(2 * stride, CACHE_LINE_WORDS) + 3 * CACHE_LINE_WORDS


def _geometry(height: int, width: int, edges: Edges) -> Geometry:
    stride = words_for(width)
    size = height * stride
    block_words = block_rows(stride) * stride
    # Sums cover a row beyond each end of a cache block, which may itself start inside a row.
    extra_rows = 2 if edges.across.is_straight else 3
    summed = min(size + CACHE_LINE_WORDS - 1, block_words) + extra_rows * stride
    across = ends_of(edges.across, width)
    return Geometry(
        origin=origin_for(stride),
        size=size,
        stride=stride,
        last_bit=(width - 1) % 64,
        sides=LIVE_SIDES if across.keep or across.fill else DEAD_SIDES,
        west=across.before,
        east=across.after,
        fill=across.fill,
        block_words=block_words,
        mask_words=stride + LANES,
        sums_words=_round_up(summed, CACHE_LINE_WORDS) + CACHE_LINE_WORDS,
        in_columns=loop_for(stride) == loops.COLUMNS,
    )


@functools.lru_cache(maxsize=16)
def describe(height: int, width: int, edges: Edges) -> Description:
    """The description of a board that has at least one cell."""
    geometry = _geometry(height, width, edges)
    masks = make_masks(width)
    zones = halo_map(edges, (height, width))
    down = ends_of(edges.down, height)

    state = np.zeros(1, STATE)
    for name, value in zip(Geometry._fields, geometry, strict=True):
        state[name] = value
    state["masks"] = masks.ctypes.data
    state["halo_map"] = zones.ctypes.data
    state["row_above"], state["row_below"] = down.before, down.after
    state["keep_down"], state["fill_down"] = down.keep, down.fill
    state["twisted_down"] = not edges.down.is_straight
    state["twisted_across"] = not edges.across.is_straight
    return Description(state, geometry, masks, zones)
