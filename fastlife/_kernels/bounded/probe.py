"""Noticing that most of a board could sleep, at a small part of the cost of stepping it.

Only the tiled layout can tell by itself what is asleep. So in the others, a probe now and then
copies out a sample of tiles, steps them twice, and counts how many have changed.
"""

import numpy as np

from fastlife._kernels.machine.vector import LANES
from fastlife._model.aliases import Words
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import Rule

from . import tuning
from .layout import Layout
from .rows import Rows
from .tiled import TILE_ROWS

# Points of the R2 low-discrepancy sequence. They are spread evenly over a unit square, in no line
# or lattice that a pattern would share.
_PLACES = [
    ((n + 0.5) * 0.7548776662 % 1, (n + 0.5) * 0.569840291 % 1) for n in range(tuning.PROBED_TILES)
]

# A tile is stepped without its surroundings, so after two generations its two outer cells on every
# side are wrong.
_MARGIN = 2
_WEST_MARGIN = np.uint64(0b11)
_EAST_MARGIN = np.uint64(0b11 << 62)


def _sample_tiles(words: Words) -> Words:
    """A stack of tiles from all over a board, each with a margin above and below."""
    board_height, stride = words.shape
    height = min(board_height, TILE_ROWS + 2 * _MARGIN)
    width = min(stride, LANES)
    tiles = []
    for down, across in _PLACES:
        y = int(down * (board_height - height + 1))
        x = int(across * (stride - width + 1))
        tiles.append(words[y : y + height, x : x + width])
    return np.stack(tiles)


def fraction_awake(words: Words, rule: Rule) -> float:
    """An estimate of the fraction of a board's tiles that differ after two generations."""
    before = _sample_tiles(words)
    count, height, width = before.shape
    board = Rows(count * height, 64 * width, DEAD_EDGES, zeroed=False)
    board.read()[:] = before.reshape(-1, width)
    board.advance(_MARGIN, rule, thread_limit=1)
    after = board.read().reshape(before.shape)
    changed = (after ^ before)[:, _MARGIN:-_MARGIN]
    changed[..., 0] &= ~_WEST_MARGIN
    changed[..., -1] &= ~_EAST_MARGIN
    return float(changed.any(axis=(1, 2)).mean())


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
