"""Noticing that most of a board could sleep, at a small part of the cost of stepping it."""

import numpy as np

from fastlife._kernels.machine.vector import LANES
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import Rule

from . import tuning
from .layout import Layout
from .rows import Rows
from .tiled import ROWS

# Places that are spread evenly over a square, in no line or lattice that a pattern would share.
_PLACES = [
    ((n + 0.5) * 0.7548776662 % 1, (n + 0.5) * 0.569840291 % 1)
    for n in range(tuning.SCOUTED_PATCHES)
]


def share_awake(layout: Layout, rule: Rule) -> float:
    """An estimate of the share of patches that differ after two generations.

    Some are copied out with a margin, and stepped as a small board.
    """
    words, spacing = layout.glance(ROWS + 4)
    height, width = min(len(words), ROWS + 4), min(words.shape[1], LANES)
    down, across = len(words) - height + 1, words.shape[1] - width + 1
    corners = ((int(y * down) // spacing * spacing, int(x * across)) for y, x in _PLACES)
    before = np.stack([words[y : y + height, x : x + width] for y, x in corners])
    sample = Rows(len(before) * height, 64 * width, DEAD_EDGES, zeroed=False)
    sample.read()[:] = before.reshape(-1, width)
    sample.advance(2, rule, 1)
    changed = (sample.read().reshape(before.shape) ^ before)[:, 2:-2]
    changed[..., 0] &= ~np.uint64(3)
    changed[..., -1] &= np.uint64(2**62 - 1)
    return float(changed.any(axis=(1, 2)).mean())


def gap(cost: int, age: int = 0, share: float = 0) -> int:
    """The generations until the next look, given what each costs and what the last look found."""
    affordable = tuning.PATIENCE * max(1, tuning.SCOUTING_COST // cost)
    if share > tuning.FAR_FROM_SLEEP:
        return max(1, 3 * affordable, age // 2)
    return max(1, affordable, age // 16)


def worth_a_first_look(layout: Layout, generations: int, cost: int) -> bool:
    """Whether a run of new cells is long enough. It need not be as long if they are very sparse."""
    if generations >= gap(cost):
        return True
    if generations * tuning.SPARSE_HASTE < gap(cost):
        return False
    words = layout.read()
    sample = words[:: len(words) // tuning.SCOUTED_PATCHES + 1, :: words.shape[1] // 64 + 1]
    return bool(np.count_nonzero(sample) * tuning.SPARSE_HASTE < sample.size)
