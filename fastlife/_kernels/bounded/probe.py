"""Noticing that most of a board could sleep, at a small part of the cost of stepping it.

Only the tiled layout can tell by itself what is asleep. So in the others, a probe now and then
copies out a sample of tiles, steps them twice, and counts how many have changed.
"""

import functools

import numpy as np

from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import typed_once
from fastlife._kernels.machine.vector import LANES, bits_below, has_any, load, splat, store
from fastlife._model.aliases import Array, Ints, Words
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import Rule

from . import tuning
from .banded import run_in_bands, settings_for
from .layout import Layout
from .tiled import TILE_ROWS

# Points of the R2 low-discrepancy sequence. They are spread evenly over a unit square, in no line
# or lattice that a pattern would share.
_PLACES = [
    ((n + 0.5) * 0.7548776662 % 1, (n + 0.5) * 0.569840291 % 1) for n in range(tuning.PROBED_TILES)
]

# A tile is stepped without its surroundings, so after two generations its two outer cells on every
# side are wrong.
_MARGIN = 2


@functools.lru_cache(maxsize=8)
def _plan(board_height: int, stride: int) -> tuple[Ints, Array]:
    """The first word of each tile in the sample, and the settings for a stack of them."""
    height = min(board_height, TILE_ROWS + 2 * _MARGIN)
    width = min(stride, LANES)
    starts = []
    for down, across in _PLACES:
        y = int(down * (board_height - height + 1))
        x = int(across * (stride - width + 1))
        starts.append(y * stride + x)
    return np.array(starts, np.int64), settings_for(len(starts) * height, 64 * width, DEAD_EDGES)


@typed_once
def _count_awake(words: Words, starts: Ints, settings: Array, rule: Words, sample: Words) -> int:
    """Copy the tiles to `sample`, step them, and compare them with the board."""
    stride = words.shape[1]
    width = settings[0].stride
    height = settings[0].height // len(starts)
    for tile in range(len(starts)):
        for y in range(height):
            cells = load(words, starts[tile] + y * stride)
            store(sample, (tile * height + y) * width, cells)  # the next row overwrites any excess

    run_in_bands(address_of(sample, 0), settings[0], address_of(rule, 0), _MARGIN)

    within_margins = bits_below(64 * width - _MARGIN) & ~bits_below(_MARGIN)
    margin_rows = min(_MARGIN, (height - 1) // 2)  # so that even a very flat board has a row left
    awake = 0
    for tile in range(len(starts)):
        changed = splat(0)
        for y in range(margin_rows, height - margin_rows):
            before = load(words, starts[tile] + y * stride)
            changed |= before ^ load(sample, (tile * height + y) * width)
        awake += has_any(changed & within_margins)
    return awake


def fraction_awake(words: Words, rule: Rule) -> float:
    """An estimate of the fraction of a board's tiles that differ after two generations.

    The words must be those of a `Rows`, so that a load can reach past the last.
    """
    starts, settings = _plan(*words.shape)
    sample = np.empty(len(starts) * (TILE_ROWS + 2 * _MARGIN) * LANES, np.uint64)
    return _count_awake(words, starts, settings, rule_table(rule), sample) / len(starts)


def interval(generation_cost: int, *, sliced: bool = False) -> int:
    """How many generations it takes to afford a probe. A sliced board has to be read back first."""
    generations = max(1, tuning.PROBE_COST // generation_cost)
    if sliced:
        generations += tuning.CONVERSION_GENERATIONS
    return max(1, tuning.PATIENCE * generations)


def is_worth_starting_with(layout: Layout, generations: int, generation_cost: int) -> bool:
    """Whether a run of new cells is long enough to begin with a probe.

    It need not be as long if the cells are very sparse, since tiles are then sure to pay.
    """
    affordable = interval(generation_cost)
    if generations >= affordable:
        return True
    if generations * tuning.SPARSE_RATIO < affordable:
        return False
    words = layout.read()
    height, stride = words.shape
    sample = words[:: height // 32 + 1, :: stride // 64 + 1]  # at most 32 × 64 words
    return bool(np.count_nonzero(sample) * tuning.SPARSE_RATIO < sample.size)
