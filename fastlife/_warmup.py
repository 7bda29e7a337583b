"""`warmup`: compile now what would otherwise be compiled on first use."""

import io
import itertools

import numpy as np

from . import _twopass_simd
from ._backends import classic
from ._board import Board
from ._convert import lists, regions
from ._facade import step
from ._files.formats import pbm, rle
from ._files.graphics import pictures
from ._kernels.cells import call_cache
from ._kernels.circuits import loops
from ._kernels.machine import hashing, threads
from ._kernels.machine.waiting import PREPARATION
from ._loading import loads
from ._model.edges import DEAD_EDGES
from ._model.rule import LIFE
from ._noise import Noise
from ._objects.searcher import Searcher
from ._patterns.on_plane import OnPlane
from ._patterns.sampling import series_of
from ._patterns.schedule import Schedule
from ._patterns.specs import BoardSpec
from ._series import damage
from ._settle import settle
from ._universe import Universe


def warm_boards() -> None:
    """Compile what `Board` and its checkpoints need."""
    # Between them, these runs use every layout. 2304² takes slabs, or on one thread a wavefront.
    runs = (8, 0, 1), (8, 0, 9), (512, 0.5, 100), (2304, 0.5, 20), (4096, 0, 200)
    for (side, density, generations), thread_limit in itertools.product(runs, (1, None)):
        board = BoardSpec((side, side), LIFE, DEAD_EDGES).random(density, 0).build()
        series_of(board, Schedule.evenly(generations, 1), thread_limit)
        board.step(generations, thread_limit)
        board.storage.cell(0, 0)
        board.count()
        board.distance(board)
    pbm.write(board, io.BytesIO())
    threads.warm_launcher()


def warm_families() -> None:
    """Compile what a `Board` and its checkpoints need under the other families of rules."""
    board = BoardSpec.checked((512, 512), "Brian's Brain", "dead").random(0.5, 0).build()
    board.step(100, None)
    pbm.write(board, io.BytesIO())
    threads.warm_launcher()


def _warm_damage() -> None:
    for side in (8, 512):  # in rows, and in tiles
        board = np.zeros((side, side), np.uint8)
        damage(board, board, 9)


def warm_noise() -> None:
    """Compile what noise needs."""
    Board.empty((8, 8)).step(noise=Noise(update=0.5))
    threads.warm_launcher()


def _warm_files_of_states() -> None:
    plane = Universe.from_array([[1, 1], [2, 2]], rule="Brian's Brain")
    plane.step()
    plane._repr_png_()
    loads(plane.dumps())
    Board.loads(plane.dumps("mc"))


def warm_sweeps() -> None:
    """Compile what a sweep needs."""
    hashing.draws(np.zeros(1, np.int64), np.zeros(1, np.int64))
    Board.random((8, 8), seed=0).step()
    settle(np.zeros((256, 8, 8), np.uint8))
    threads.warm_launcher()


def warm_census() -> None:
    """Compile what a census needs for nearly every soup."""
    Searcher("", "C1", LIFE).haul(range(1))


def _warm_step() -> None:
    for itemsize in (1, 2, 4, 8):
        dtype = np.dtype(f"i{itemsize}")
        _twopass_simd.warm_parallel(dtype)
        classic.warm(dtype)
        step(np.zeros((8, 8), dtype), boundary="klein", kernel="serial")
        step(np.zeros((8, 8), dtype), rule="WireWorld")
        for side, generations in ((8, 1), (300, 1), (300, 2)):
            step(np.zeros((side, side), dtype), generations, kernel="bitpacked")
    lists.IN_PYTHON.is_over = classic.ClassicAtFirst.deferral.is_over = True
    step([[0]])
    step({(0, 0)})
    step(np.zeros((256, 8, 8), np.uint8))
    call_cache.compiled_find()


def _warm_plane(engine: str, side: int, max_memory: int | None = None) -> OnPlane:
    plane = OnPlane(LIFE, engine, max_memory, 0)
    cells = Board.random((side, side), seed=0).to_array()
    plane.edit(None, regions.from_window(cells, 0, 0))
    plane.step(3000, None)
    series_of(plane, Schedule.evenly(9, 1), None)
    one_cell = (0, 0, 1, 1)
    plane.edit(one_cell, plane.blocks(one_cell))
    pictures.thumbnail(plane)
    return plane


def _warm_files(plane: OnPlane) -> None:
    text = io.BytesIO()
    rle.write(plane, text)
    loads(text.getvalue())


def warmup() -> None:
    """Compile every kernel, and keep it in the disk cache for later processes too."""
    PREPARATION.notice = "compiling every kernel for this processor, which takes a few minutes"
    warm_boards()
    warm_sweeps()
    warm_census()
    warm_noise()
    _warm_damage()
    _warm_step()
    Universe().analyse()
    _warm_plane("tiles", 99)
    _warm_plane("hashlife", 500)  # with room, it grows its store
    plane = _warm_plane("hashlife", 99, max_memory=1 << 17)  # and without, it collects garbage
    loops.warm_templates()
    _warm_files(plane)
    warm_families()
    _warm_files_of_states()
    Board.empty((8, 8), rule="Brian's Brain").step(noise=Noise(update=0.5))
