"""`warmup`: compile now what would otherwise be compiled on first use."""

import io

import numpy as np

from . import _twopass_simd
from ._backends import classic
from ._board import Board
from ._convert import regions
from ._facade import step
from ._files import pbm, pictures, rle
from ._kernels.cells import call_cache
from ._kernels.circuits import loops
from ._kernels.machine import hashing, threads
from ._kernels.machine.waiting import PREPARATION
from ._loading import loads
from ._model.edges import DEAD_EDGES
from ._model.rule import LIFE
from ._objects.searcher import Searcher
from ._patterns.on_plane import OnPlane
from ._patterns.sampling import series_of
from ._patterns.specs import BoardSpec
from ._settle import settle
from ._universe import Universe


def warm_boards() -> None:
    """Compile what `Board` and its checkpoints need."""
    for side, density, generations in ((8, 0, 1), (512, 0.5, 100), (2048, 0.5, 20), (4096, 0, 200)):
        board = BoardSpec((side, side), LIFE, DEAD_EDGES).random(density, 0).build()
        series_of(board, generations, 1, None)
        board.step(generations, None)
    pbm.write(board, io.BytesIO())
    threads.warm_launcher()
    board.count()


def warm_sweeps() -> None:
    """Compile what a sweep needs."""
    hashing.draws(np.zeros(1, np.int64), np.zeros(1, np.int64))
    Board.random((8, 8), seed=0).step()
    settle(np.zeros((256, 8, 8), np.uint8))
    threads.warm_launcher()


def warm_census() -> None:
    """Compile what a census needs for nearly every soup."""
    Searcher("", "C1", LIFE).haul(range(1))


def warmup() -> None:
    """Compile every kernel, and keep it in the disk cache for later processes too."""
    PREPARATION.notice = "compiling every kernel for this processor, which takes a few minutes"
    warm_boards()
    warm_sweeps()
    warm_census()
    for size in (1, 2, 4, 8):
        _twopass_simd.warm_parallel(np.dtype(f"i{size}"))
        classic.warm(np.dtype(f"i{size}"))
        for kernel in ("serial", "bitpacked"):
            for generations in (1, 2):
                step(np.zeros((8, 8), f"i{size}"), generations, kernel=kernel)
    step([[0]])
    step({(0, 0)})
    Universe().analyse()
    call_cache.entries()
    step(np.zeros((256, 8, 8), np.uint8))

    # With room HashLife grows its store, and without it collects garbage.
    for engine, side, budget in (
        ("tiles", 99, None),
        ("hashlife", 500, None),
        ("hashlife", 99, 1 << 17),
    ):
        plane = OnPlane(LIFE, engine, budget, 0)
        plane.edit(None, regions.from_window(Board.random((side, side), seed=0).to_array(), 0, 0))
        plane.step(3000, None)
        series_of(plane, 9, 1, None)
        plane.edit((0, 0, 1, 1), plane.blocks((0, 0, 1, 1)))
        pictures.thumbnail(plane)
    loops.warm_templates()
    rle.write(plane, text := io.BytesIO())
    loads(text.getvalue())
