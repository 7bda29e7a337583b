"""The contenders, which all step the same square board, and users' own steppers."""

import functools
import importlib.util
import inspect
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import fastlife

from . import peers, programs
from .boards import oracle, population_on_plane
from .harness import Trial, timing
from .peers import Cells

_ANY_SIDE = 1 << 20  # larger than any board in the suite


@dataclass(frozen=True)
class Contender:
    """A stepper for a square board with dead edges, under Life.

    `load` turns a `uint8` array into its own kind of board, and is timed apart. `step(board, n)`
    works in place or returns the new board, and `read` turns that back into an array.
    """

    name: str
    step: Callable[[Any, int], Any]
    load: Callable[[Cells], Any] = np.copy
    read: Callable[[Any], Any] = np.asarray
    sides: range = range(_ANY_SIDE)  # those that it can do, and that are worth waiting for
    needs: str = ""  # a module, a program, or a $VARIABLE
    threads: str = "1"

    def trial(self, cells: Cells, generations: int, calls: int = 1, repeats: int = 1) -> Trial:
        """So many calls on one board, checked cell for cell. Each repeat has a new board."""
        step = self.step

        def make_calls(board: Any) -> Any:
            for _ in range(calls):
                later = step(board, generations)
                if later is not None:
                    board = later
            return board

        return Trial(
            self.name,
            timing(lambda: self.load(cells), make_calls, self.read, repeats),
            expected=oracle(cells, generations * calls),
            work=cells.size * generations * calls,
            threads=self.threads,
            calls=calls,
        )


@dataclass(frozen=True)
class Program:
    """A contender that loads a file, keeps its own time, and reports only a population."""

    name: str
    run: Callable[[Path, int], programs.Finished]  # given an RLE file and the generations
    sides: range
    needs: str
    infinite: bool  # whether it runs on the plane, and not within dead edges

    def trial(self, cells: Cells, generations: int) -> Trial:
        """One run, checked by its population."""
        if self.infinite:
            path = programs.as_rle(fastlife.Universe.from_array(cells))
            population = population_on_plane(cells, generations)
        else:
            path = programs.as_rle(fastlife.Board(cells))
            population = int(oracle(cells, generations).sum())
        run = functools.partial(self.run, path, generations)
        return Trial(self.name, run, population, work=cells.size * generations)


def _with_kernel(kernel: str, threads: int | None) -> Callable[[Any, int], None]:
    return functools.partial(fastlife.step, kernel=kernel, threads=threads)


CONTENDERS: list[Contender | Program] = [
    Contender("pure Python", peers.pure_python, load=np.ndarray.tolist, sides=range(256 + 1)),
    Contender("NumPy slices", peers.numpy_slices),
    Contender("SciPy convolve", peers.scipy_convolve, sides=range(4096 + 1), needs="scipy"),
    Contender("OpenCV boxFilter", peers.opencv_box_filter, needs="cv2", threads="all"),
    Contender("plain Numba", peers.numba_loop, load=peers.pad, read=peers.unpad),
    Contender("plain bit-packed Numba", peers.numba_bits, load=peers.pack, read=peers.unpack),
    Program(
        "bgolly QuickLife",
        functools.partial(programs.bgolly, algorithm="QuickLife"),
        sides=range(4096 + 1),
        needs="bgolly",
        infinite=True,
    ),
    Program(
        "python-lifelib", programs.lifelib, sides=range(1024 + 1), needs="lifelib", infinite=True
    ),
    Program(
        "lifealg",
        programs.lifealg,
        sides=range(256, _ANY_SIDE, 256),  # it rounds its width up to whole AVX2 vectors
        needs="$LIFEALG",
        infinite=False,
    ),
    Contender("fastlife step", fastlife.step, threads="all"),
    Contender("fastlife serial", _with_kernel("serial", threads=1)),
    Contender("fastlife parallel", _with_kernel("parallel", threads=None), threads="all"),
    Contender("fastlife bitpacked", _with_kernel("bitpacked", threads=1)),
    Contender(
        "fastlife Board", functools.partial(fastlife.Board.step, threads=1), load=fastlife.Board
    ),
    Contender(
        "fastlife Board, all threads", fastlife.Board.step, load=fastlife.Board, threads="all"
    ),
]
BY_NAME = {contender.name: contender for contender in CONTENDERS}


def guest(name: str) -> Contender:
    """A user's `module:function`, which takes a `uint8` array and perhaps the generations."""
    module, colon, attribute = name.partition(":")
    if not (module and colon):
        raise ValueError("expected MODULE:FUNCTION")
    function = getattr(importlib.import_module(module), attribute)

    def repeatedly(board: Any, generations: int) -> Any:
        for _ in range(generations):
            later = function(board)
            if later is not None:
                board = later
        return board

    takes_generations = len(inspect.signature(function).parameters) > 1
    return Contender(name, function if takes_generations else repeatedly, threads="its own")


def require(name: str) -> Contender | Program:
    """The contender of that name. If it is not installed, the benchmark is skipped."""
    contender = BY_NAME[name]
    skip_if_missing(contender)
    return contender


def skip_if_missing(contender: Contender | Program) -> None:
    """Skip the benchmark, and say why, unless a contender has what it needs."""
    if contender.needs and not _is_present(contender.needs):
        pytest.skip(f"{contender.name} needs {contender.needs}")


def _is_present(need: str) -> bool:
    if need.startswith("$"):
        return bool(os.environ.get(need.removeprefix("$")))
    return bool(shutil.which(need) or importlib.util.find_spec(need))
