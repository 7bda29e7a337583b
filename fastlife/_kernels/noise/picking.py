"""Which cells a chance picks. Users publish their seeds, so this mapping must never change.

In each generation, each of the three chances picks the cells that are alive in a fresh soup of that
density (see `soup`). Each board has a key, which with the generation gives the three soups' seeds.
`docs/noise.md` spells that out.

No draw depends on another. So a kernel makes only those that can matter, in any order.
"""

import numpy as np
from numpy.typing import ArrayLike

from fastlife._kernels.cells import soup
from fastlife._kernels.cells.bits import as_bytes, blank_rows
from fastlife._kernels.machine import hashing
from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._model.aliases import Array, Bytes, Ints, Shape
from fastlife._model.draws import BIRTH, DEATH, KEY, UPDATE, Draws


def draws_for(chances: ArrayLike, seeds: ArrayLike, places: Ints) -> Draws:
    """The draws of the boards at some places. Each may have its own three chances, and seed."""
    boards = np.empty((len(places), KEY + 1), np.int64)
    boards[:, :KEY] = soup.thresholds_of(chances)
    signed_seeds = np.full(len(places), seeds, np.uint64).view(np.int64)
    streams = hashing.draws(signed_seeds, np.ones_like(places))
    boards[:, KEY] = hashing.draws(streams, places)
    return Draws(boards, generation=0)


@inline
def soup_seeds(key: int, generation: int) -> tuple[int, int, int]:
    """The seed of each chance's soup."""
    step_key = draw(key, generation)
    return draw(step_key, UPDATE), draw(step_key, BIRTH), draw(step_key, DEATH)


@kernel
def _soup_seeds(key: int, generation: int) -> tuple[int, int, int]:
    return soup_seeds(key, generation)


def _picked(chance: int, draws: Draws, shape: Shape, thread_limit: int | None) -> Array:
    """A mask of the cells that one chance picks."""
    (board,) = draws.boards.tolist()
    _, width = shape
    seed = _soup_seeds(board[KEY], draws.counter)[chance] % 2**64
    words = blank_rows((1, *shape), states=2)
    soup.fill(words, width, [seed], [board[chance] / soup.CERTAIN], draws.top, thread_limit)
    return as_bytes(words[0], width).view(bool)


def with_noise(before: Bytes, after: Bytes, draws: Draws, thread_limit: int | None) -> Bytes:
    """A board's next generation, given what its rule alone would make. Cells have any states."""
    height, width = before.shape
    updated, born, killed = (
        _picked(chance, draws, (height, width), thread_limit) for chance in (UPDATE, BIRTH, DEATH)
    )
    cells = after * updated + before * ~updated  # many times quicker than `np.where`
    later: Bytes = cells * ~killed + (born & (cells == 0))
    return later
