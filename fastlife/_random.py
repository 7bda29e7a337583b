"""`random`: seeded boards and stacks, as arrays."""

import math
import numbers
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._convert import arrays, checks, windows
from ._kernels.cells import soup
from ._kernels.cells.bits import words_for
from ._model.aliases import Bytes


def random(
    shape: int | Sequence[int], density: ArrayLike = 0.5, *, seed: int | None = None
) -> Bytes:
    """`uint8` cells of any shape, each alive with probability `density`.

    They are those of `Board.random` on one board with all the rows. So asking for more boards
    leaves the first ones as they were. A stack may have a density for each board.
    """
    shape = checks.sides([shape] if isinstance(shape, numbers.Number) else shape)
    seed = checks.seed_number(checks.fresh_seed() if seed is None else seed)
    densities = _densities(density, shape)
    arrays.check_array_fits(shape)
    cells = np.empty(shape, np.uint8)
    if not cells.size:
        return cells
    height = math.prod(shape[:-1])
    width = math.prod(shape[-1:])
    rows = cells.reshape(height, width)
    for band in windows.bands(height, width):
        # The band is filled as one board, or if densities differ, as a board for each row.
        count = len(rows[band]) if len(densities) > 1 else 1
        tops = band.start + np.arange(count, dtype=np.int64)
        words = np.empty((count, len(rows[band]) // count, words_for(width)), np.uint64)
        own_densities = densities[tops // (height // len(densities))]
        soup.fill(words, width, np.full(count, seed, np.uint64), own_densities, tops, None)
        arrays.unpack_into(rows[band], words)
    return cells


def _densities(density: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """One for all the cells, or one for each board."""
    each = [density]
    if len(shape) > 2 and checks.is_several(density):
        each = checks.for_each_board(density, shape[:-2], "densities")
    return np.array(list(map(checks.probability, each)), np.float64)
