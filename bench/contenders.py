"""The table of contenders, and users' own steppers."""

import functools
import importlib.util
import inspect
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import fastlife

from . import peers, programs
from .harness import Trial, oracle, timing


@dataclass(frozen=True)
class Contender:
    """A stepper for a square board with dead edges, under Life.

    `load` turns a `uint8` array into its own kind of board, and is timed apart. `step(board, n)`
    works in place or returns the new board, and `read` turns that back into an array.
    """

    name: str
    step: Callable[[Any, int], Any]
    load: Callable[[peers.Cells], Any] = np.copy
    read: Callable[[Any], Any] = np.asarray
    sides: range = range(1 << 20)  # those that it can do, and that are worth waiting for
    needs: str = ""  # a module, a program, or a $VARIABLE
    threads: str = "1"

    @property
    def missing(self) -> bool:
        """Whether what it needs is absent."""
        if self.needs.startswith("$"):
            return not os.environ.get(self.needs[1:])
        return bool(self.needs) and not (
            shutil.which(self.needs) or importlib.util.find_spec(self.needs)
        )

    def trial(self, cells: peers.Cells, generations: int, calls: int = 1) -> Trial:
        """So many calls on one board, one after another, checked cell for cell."""

        def act(board: Any, step: Callable[[Any, int], Any] = self.step) -> Any:
            for _ in range(calls):
                if (later := step(board, generations)) is not None:
                    board = later
            return board

        run, total = timing(lambda: self.load(cells), act, self.read), generations * calls
        return Trial(self.name, run, oracle(cells, total), cells.size * total, self.threads)


@dataclass(frozen=True)
class Program(Contender):
    """A contender that loads a file, keeps its own time and reports only a population."""

    infinite: bool = True

    def trial(self, cells: peers.Cells, generations: int, calls: int = 1) -> Trial:
        expected = int(oracle(np.pad(cells, generations * self.infinite), generations).sum())
        pattern = fastlife.Universe.from_array(cells) if self.infinite else fastlife.Board(cells)
        path = programs.as_rle(pattern)
        run = functools.partial(self.step, (path, len(cells)), generations)
        return Trial(self.name, run, expected, cells.size * generations)


def _ours(kernel: str, threads: int | None = 1) -> Callable[[Any, int], None]:
    return functools.partial(fastlife.step, kernel=kernel, threads=threads)


CONTENDERS = [
    Contender("pure Python", peers.pure_python, load=np.ndarray.tolist, sides=range(257)),
    Contender("NumPy slices", peers.numpy_slices),
    Contender("SciPy convolve", peers.scipy_convolve, sides=range(4097), needs="scipy"),
    Contender("OpenCV boxFilter", peers.opencv_box_filter, needs="cv2", threads="all"),
    Contender("plain Numba", peers.numba_loop, peers.pad, peers.unpad),
    Contender("plain bit-packed Numba", peers.numba_bits, peers.pack, peers.unpack),
    Program(
        "bgolly QuickLife",
        lambda f, n: programs.bgolly(f[0], n, "QuickLife"),
        sides=range(4097),
        needs="bgolly",
    ),
    Program(
        "python-lifelib", lambda f, n: programs.lifelib(f[0], n), sides=range(1025), needs="lifelib"
    ),
    Program(
        "lifealg",
        lambda f, n: programs.lifealg(*f, n),
        needs="$LIFEALG",
        sides=range(256, 1 << 20, 256),
        infinite=False,
    ),
    Contender("fastlife step", fastlife.step, threads="all"),
    Contender("fastlife serial", _ours("serial")),
    Contender("fastlife parallel", _ours("parallel", None), threads="all"),
    Contender("fastlife bitpacked", _ours("bitpacked")),
    Contender("fastlife Board", functools.partial(fastlife.Board.step, threads=1), fastlife.Board),
    Contender("fastlife Board, all threads", fastlife.Board.step, fastlife.Board, threads="all"),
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
            board = board if (later := function(board)) is None else later
        return board

    counts = len(inspect.signature(function).parameters) > 1
    return Contender(name, function if counts else repeatedly, threads="its own")


def available(contender: Contender | str) -> Contender:
    """A contender, perhaps by name. If it is missing, the benchmark is skipped."""
    contender = BY_NAME[contender] if isinstance(contender, str) else contender
    if contender.missing:
        pytest.skip(f"{contender.name} needs {contender.needs}")
    return contender
