"""Catagolue's soups: the cells that each bit of a seed's SHA-256 stands for."""

import functools
import hashlib
from collections.abc import Callable
from typing import get_args

import numpy as np

from fastlife._convert import checks
from fastlife._kernels.ash.cells import ROW, places
from fastlife._kernels.ash.search import NO_CELL
from fastlife._model.aliases import Ints
from fastlife._model.options import Symmetry

Point = tuple[int, int]  # x and y, as Catagolue has them
_LONGEST_SEED = 1000

# A soup is some cells and all their images under these.
_MAPS: dict[str, Callable[[int, int], list[Point]]] = {
    "C2_1": lambda x, y: [(-x, -y)],
    "C2_2": lambda x, y: [(-x, -1 - y)],
    "l_C2_2": lambda x, y: [(-1 - x, -y)],  # for seeds that start like this name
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
    """A seed, or the root of some."""
    if not isinstance(seed, str):
        raise TypeError(f"seed must be a string such as 'k_abc12', not {type(seed).__name__}")
    if not seed.isprintable() or len(seed) > _LONGEST_SEED:
        raise ValueError(f"seed must be printable text, of at most {_LONGEST_SEED:,} characters")
    return seed


def checked_symmetry(symmetry: object) -> str:
    """One of Catagolue's names."""
    return checks.choice(symmetry, "symmetry", get_args(Symmetry))


def _points(symmetry: str, bit: int) -> set[Point]:
    y, x = divmod(bit, int(symmetry.partition("x")[2]) if symmetry[0].isdigit() else 16)
    points = {(x, y)} if x >= y or not symmetry.startswith(("D2_x", "D4_x", "D8")) else set()
    if symmetry.startswith("D4_x") and x <= y:
        points.add((y, -x - (symmetry == "D4_x4")))
    for _ in range(4 if symmetry in _MAPS else 0):
        points |= {image for point in points for image in _MAPS[symmetry](*point)}
    return points


@functools.cache
def _images(symmetry: str) -> Ints:
    cells = [[y * ROW + x for x, y in _points(symmetry, bit)] for bit in range(256)]
    most = max(map(len, cells))
    return np.array([row + [NO_CELL] * (most - len(row)) for row in cells], np.int64)


def images_of(seed: str, symmetry: str) -> Ints:
    """A row for each bit, with its cells and then `NO_CELL`."""
    return _images("l_" * (symmetry == "C2_2" and seed.startswith("l_")) + symmetry)


def soup_of(seed: str, symmetry: str) -> list[tuple[int, int]]:
    """The (row, column) of a soup's cells."""
    bits = np.unpackbits(np.frombuffer(hashlib.sha256(seed.encode()).digest(), np.uint8))
    cells = images_of(seed, symmetry)[bits == 1]
    return list(map(places, cells[cells != NO_CELL].tolist()))
