"""Tracks: boxes that move at a steady velocity, and whether two of them ever come close.

A periodic pattern stays inside its track for ever. So if two tracks never come close, the two
patterns can never affect each other.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.machine.jit import inline

from .cells import Fate, row_and_column

# Cells that are further apart than this, on either axis, have no neighbour in common. Any distance
# between 2 and 3 would do for whole cells, and the middle one is safe from rounding.
APART = 2.5

JUST_NOW = 0  # as the `age` of a pattern's position


class Track(NamedTuple):
    """Where a box is at present, with both ends included, and how it moves."""

    top: float
    left: float
    bottom: float
    right: float
    down: float  # rows a generation
    across: float  # columns a generation


TRACK = np.dtype([(name, np.float64) for name in Track._fields], align=True)  # to store one


@inline
def track_of(fate: Fate, first_cell: int, age: int) -> Track:
    """The track of a pattern whose first cell was at `first_cell`, `age` generations ago."""
    row, column = row_and_column(first_cell)
    if not fate.displacement:
        y, x = float(row), float(column)
        return Track(y + fate.top, x + fate.left, y + fate.bottom, x + fate.right, 0.0, 0.0)

    down, across = row_and_column(fate.displacement)
    period = max(fate.period, 1)
    y = row + age * down / period
    x = column + age * across / period
    # The box moves smoothly and the cells do not, so it reaches back by one displacement.
    top = y + fate.top - max(down, 0)
    left = x + fate.left - max(across, 0)
    bottom = y + fate.bottom - min(down, 0)
    right = x + fate.right - min(across, 0)
    return Track(top, left, bottom, right, down / period, across / period)


@inline
def may_meet(a: Track, b: Track) -> bool:
    """Whether two tracks come close, now or at any later time.

    On each axis they are close while `a` has moved, relative to `b`, by some distance between
    `least` and `most`. That is an interval of time, and they meet if the two intervals overlap.
    """
    vertical = (b.top - a.bottom - APART, b.bottom - a.top + APART, a.down - b.down)
    horizontal = (b.left - a.right - APART, b.right - a.left + APART, a.across - b.across)
    start, end = 0.0, np.inf
    for least, most, speed in (vertical, horizontal):
        stays_before = (least > 0) & (speed <= 0)
        stays_beyond = (most < 0) & (speed >= 0)
        if stays_before | stays_beyond:
            return False
        if speed:
            time_of_least = least / speed
            time_of_most = most / speed
            start = max(start, min(time_of_least, time_of_most))
            end = min(end, max(time_of_least, time_of_most))
    return start <= end
