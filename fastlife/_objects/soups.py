"""Catagolue's soups: the cells that each bit of a seed's SHA-256 digest stands for.

The 256 bits fill a rectangle row by row, which is 16 × 16 unless the symmetry's name says
otherwise. A symmetric soup also has every image of those cells under its rotations and reflections.
"""

import functools
import hashlib
from collections.abc import Callable
from typing import get_args

import numpy as np

from fastlife._convert import checks
from fastlife._kernels.ash.cells import NO_CELL, ROW, coordinates_of
from fastlife._model.aliases import Ints
from fastlife._model.options import Symmetry

Point = tuple[int, int]  # x and y, as Catagolue has them

_LONGEST_SEED = 1000  # characters
_DIGEST_BITS = 256
_SQUARE_WIDTH = 16
_OTHER_WIDTHS = {"8x32": 32, "4x64": 64, "2x128": 128, "1x256": 256}

# For each symmetry, a point's images under the rotations and reflections that generate it.
_GENERATORS: dict[str, Callable[[int, int], list[Point]]] = {
    "C2_1": lambda x, y: [(-x, -y)],
    "C2_2": lambda x, y: [(-x, -1 - y)],
    "l_C2_2": lambda x, y: [(-1 - x, -y)],  # C2_2, for seeds that start with "l_"
    "C2_4": lambda x, y: [(-1 - x, -1 - y)],
    "C4_1": lambda x, y: [(y, -x)],
    "C4_4": lambda x, y: [(y, -1 - x)],
    "D2_+1": lambda x, y: [(x, -y)],
    "D2_+2": lambda x, y: [(x, -1 - y)],
    "D2_x": lambda x, y: [(y, x)],
    "D4_+1": lambda x, y: [(x, -y), (-x, y)],
    "D4_+2": lambda x, y: [(x, -y), (-1 - x, y)],
    "D4_+4": lambda x, y: [(x, -1 - y), (-1 - x, y)],
    "D4_x1": lambda x, y: [(y, x), (-y, -x)],
    "D4_x4": lambda x, y: [(y, x), (-1 - y, -1 - x)],
    "D8_1": lambda x, y: [(y, x), (y, -x)],
    "D8_4": lambda x, y: [(y, x), (y, -1 - x)],
}


def checked_seed(seed: object) -> str:
    """A user's seed, or the root that several seeds start with."""
    if not isinstance(seed, str):
        raise TypeError(f"seed must be a string such as 'k_abc12', not {type(seed).__name__}")
    if not seed.isprintable() or len(seed) > _LONGEST_SEED:
        raise ValueError(f"seed must be printable text, of at most {_LONGEST_SEED:,} characters")
    return seed


def checked_symmetry(symmetry: object) -> str:
    """A user's symmetry, which has to be one of Catagolue's names."""
    return checks.choice(symmetry, "symmetry", get_args(Symmetry))


def soup_of(seed: str, symmetry: str) -> list[tuple[int, int]]:
    """The (row, column) of each of a soup's cells."""
    digest = hashlib.sha256(seed.encode()).digest()
    bits = np.unpackbits(np.frombuffer(digest, np.uint8))
    cells = images_of(seed, symmetry)[bits == 1]
    return [coordinates_of(cell) for cell in cells[cells != NO_CELL].tolist()]


def images_of(seed: str, symmetry: str) -> Ints:
    """A row for each bit of the digest, with the cells that it stands for, padded with NO_CELL."""
    if symmetry == "C2_2" and seed.startswith("l_"):
        return _images("l_C2_2")
    return _images(symmetry)


@functools.cache
def _images(symmetry: str) -> Ints:
    rows = [[y * ROW + x for x, y in _points(symmetry, bit)] for bit in range(_DIGEST_BITS)]
    longest = max(len(row) for row in rows)
    return np.array([row + [NO_CELL] * (longest - len(row)) for row in rows], np.int64)


def _points(symmetry: str, bit: int) -> set[Point]:
    """The points that one bit stands for."""
    y, x = divmod(bit, _OTHER_WIDTHS.get(symmetry, _SQUARE_WIDTH))

    # A reflection in the diagonal fills one half of the square from the other. So the bits of that
    # half go unused, unless there is a second diagonal, in which case they fill the next quadrant.
    points = set()
    reflects_in_diagonal = symmetry.startswith(("D2_x", "D4_x", "D8"))
    if x >= y or not reflects_in_diagonal:
        points.add((x, y))
    if x <= y and symmetry == "D4_x1":
        points.add((y, -x))
    if x <= y and symmetry == "D4_x4":
        points.add((y, -1 - x))

    if symmetry in _GENERATORS:
        for _ in range(4):  # no image is more than four steps away
            points |= {image for point in points for image in _GENERATORS[symmetry](*point)}
    return points
