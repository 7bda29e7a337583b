"""What is seen just outside a board, as kernels take it.

A frame serves any edges. On each of the eight sides, corners included, the cells that are seen
lie along a row or a column of the board, so a side is its first place and a step. Where each row
and column goes on by itself, the quickest kernels need only the `Ends` of each axis.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import peek
from fastlife._model.aliases import Ints, Shape
from fastlife._model.edges import Axis, Edges

HALO_MAP_WORDS = 9 * 4


class Ends(NamedTuple):
    """Beyond each end of an axis is `cell & keep | fill`, for the cell at a place on that axis."""

    before: int
    after: int
    keep: int  # all ones, or 0
    fill: int


def ends_of(axis: Axis, length: int) -> Ends:
    """The ends of an axis that has cells. Unless it is straight, they come out dead."""
    if axis.kind in ("dead", "alive") or not axis.is_straight:
        return Ends(0, length - 1, 0, -(axis.kind == "alive"))
    return Ends(axis.place(-1, length), axis.place(length, length), -1, 0)


@inline
def ends_at(words: Ints, at: int) -> Ends:
    """The ends that an array holds."""
    return Ends(peek(words, at), peek(words, at + 1), peek(words, at + 2), peek(words, at + 3))


@functools.lru_cache(maxsize=64)
def halo_map(edges: Edges, shape: Shape) -> Ints:
    """The frame of a board that has cells."""
    frame: list[int] = []
    for y, x in itertools.product(*((-1, 0, side) for side in shape)):
        first = edges.shows(y, x, shape)
        second = edges.shows(y or min(1, shape[0] - 1), x or min(1, shape[1] - 1), shape)
        if isinstance(first, int) or isinstance(second, int):
            frame += -1, first == 1, 0, 0
        else:
            steps = zip(first, second, shape, strict=True)
            frame += *first, *(0 if a == b else 1 if (a + 1) % n == b else -1 for a, b, n in steps)
    return np.array(frame, np.int64)


@inline
def _wrapped(place: int, length: int) -> int:
    return place + length if place < 0 else place - length if place >= length else place


@inline
def seen_at(frame: Ints, y: int, x: int, height: int, width: int) -> tuple[int, int]:
    """The row and column seen at a place on a board or next to it; or -1, and a fixed state."""
    band, strip = int(y >= 0) + int(y >= height), int(x >= 0) + int(x >= width)
    if band == strip == 1:
        return y, x
    at, along = 4 * (3 * band + strip), y if band == 1 else x
    row, column = peek(frame, at), peek(frame, at + 1)
    if row < 0:
        return row, column
    row, column = row + along * peek(frame, at + 2), column + along * peek(frame, at + 3)
    return _wrapped(row, height), _wrapped(column, width)
