"""`warmup`: compile now what would otherwise be compiled on first use."""

import io

import numpy as np

from ._board import Board
from ._facade import step
from ._files import loading, pbm, pictures, rle
from ._kernels.machine import hashing, threads
from ._settle import settle
from ._universe import Universe


def warm_boards() -> None:
    """Compile what `Board` and its checkpoints need."""
    board = Board.random((512, 512), seed=0)
    for generations in (1, 100):
        board.step(generations)
    pbm.write(board, io.BytesIO())
    threads.warm_launcher()
    _ = board.population


def warm_sweeps() -> None:
    """Compile what a sweep needs."""
    hashing.draws(np.zeros(1, np.int64), np.zeros(1, np.int64))
    Board.random((8, 8), seed=0).step()
    settle(np.zeros((256, 8, 8), np.uint8))
    threads.warm_launcher()


def warmup() -> None:
    """Compile every kernel, and keep it in the disk cache for later processes too."""
    warm_boards()
    warm_sweeps()
    for size in (1, 2, 4, 8):
        for kernel in ("serial", "parallel", "bitpacked"):
            step(np.zeros((8, 8), f"i{size}"), kernel=kernel)
    step([[0]])
    step(np.zeros((256, 8, 8), np.uint8))

    # With room HashLife grows its store, and without it collects garbage.
    for engine, side, budget in (
        ("tiles", 99, None),
        ("hashlife", 500, None),
        ("hashlife", 99, 1 << 17),
    ):
        cells = Board.random((side, side), seed=0)
        universe = Universe.from_array(cells, engine=engine, max_memory=budget)
        universe.step(3000)
        universe[0, 0] = universe[0, 1]
        pictures.thumbnail(universe)
    rle.write(cells, text := io.BytesIO())
    loading.loads(text.getvalue())
