"""`random`: seeded boards and stacks, as arrays."""

import math
import numbers
from collections.abc import Sequence

import numpy as np

from ._convert import arrays, checks, windows
from ._kernels.cells import soup
from ._kernels.cells.bits import words_for
from ._model.aliases import Bytes
from ._patterns.specs import fresh_seed


def random(shape: int | Sequence[int], density: float = 0.5, *, seed: int | None = None) -> Bytes:
    """`uint8` cells of any shape, each alive with probability `density`.

    They are those of `Board.random` on one board with all the rows. So asking for more boards
    leaves the first ones as they were.
    """
    shape = checks.sides([shape] if isinstance(shape, numbers.Number) else shape)
    seeds = [checks.seed_number(fresh_seed() if seed is None else seed)]
    densities = [checks.probability(density)]
    arrays.check_array_fits(shape)
    cells = np.empty(shape, np.uint8)
    if not cells.size:
        return cells
    height = math.prod(shape[:-1])
    width = math.prod(shape[-1:])
    rows = cells.reshape(height, width)
    for band in windows.bands(height, width):
        words = np.empty((1, len(rows[band]), words_for(width)), np.uint64)
        soup.fill(words, width, seeds, densities, band.start, None)
        arrays.unpack_into(rows[band], words)
    return cells
