"""The classic solution in `_twopass.py`, as a back end.

It compiles quickly, so a program's first small jobs on lists start on it. It takes any strides and
needs no copy, so it gets the views with gaps in their rows that are too large to pack. It also
takes over from the vector kernels if Numba's private interface has changed.
"""

import functools
from typing import Any

import numpy as np

from fastlife import _twopass_simd
from fastlife._convert import arrays
from fastlife._kernels.machine import jit
from fastlife._kernels.machine.deferral import Deferral
from fastlife._kernels.machine.thread_pool import Threaded, thread_count
from fastlife._model.aliases import Array
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.errors import UnexpectedCell
from fastlife._model.task import Task

from . import common
from .base import Backend, choose

with jit.jit_enabled():
    from fastlife import _twopass

# Nanoseconds in each generation.
_CALL_COST = 1000
_ROW_COST = 50
_CELL_COST = 5

# `backoff` does not time these loops. So a thread has to have enough work to make a wait for a
# busy core seem short.
CELLS_PER_THREAD = 1 << 23

_serial = jit.without_threads(_twopass.step, _nrt=True)
_parallel = jit.cached(_twopass.step)
_step = Threaded(lambda _, board: _serial(board), lambda _, board: _parallel(board))


def warm(dtype: np.dtype[Any]) -> None:
    """Compile it for strided views of signed integers."""
    view = np.zeros((2, 4), dtype)[:, ::2]
    _serial(view)
    _step(thread_count(None, 2), view)


class ClassicSerial(Backend):
    """On one thread."""

    kernel = "serial"

    @classmethod
    def supports(cls, task: Task) -> bool:
        if task.is_stack or task.order == "unaligned" or not task.cell_count:
            return False
        form = arrays.signed_form(task.dtype, task.alive)
        holds_ones = form is not None and form.one == 1
        return holds_ones and task.rule.is_life and task.edges == DEAD_EDGES

    @classmethod
    def threads(cls, task: Task) -> int:
        """How many it would use."""
        return 1

    @classmethod
    def cost(cls, task: Task) -> float:
        work = _ROW_COST * task.shape[0] + _CELL_COST * task.cell_count
        passes = 1 + common.generations(task)  # the first checks the cells
        return passes * _CALL_COST + common.generations(task) * work / cls.threads(task)

    def step(self, cells: Array) -> None:
        if cells.view(f"u{cells.itemsize}").max() > 1:
            raise UnexpectedCell
        board = cells.view(f"i{cells.itemsize}")
        threads = self.threads(self.task)
        for _ in range(self.task.generations):
            _step(threads, board)


class ClassicParallel(ClassicSerial):
    """With its rows shared among threads."""

    kernel = "parallel"

    @classmethod
    def threads(cls, task: Task) -> int:
        return thread_count(task.thread_limit, task.cell_count // CELLS_PER_THREAD)

    @classmethod
    def cost(cls, task: Task) -> float:
        return super().cost(task) + common.two_pass_launches_cost(task)


class ClassicAtFirst(ClassicSerial):
    """For small jobs on lists, since it compiles in a fraction of a vector kernel's time.

    When those have added up, the back end that would have been chosen takes over. Arrays never
    start here, because people time them, and expect their first call to have compiled everything.
    """

    deferral = Deferral(_twopass_simd.serial, common.TIME_TO_COMPILE)

    @classmethod
    def supports(cls, task: Task) -> bool:
        is_free_to_choose = task.kernel == "auto" and task.generations > 0 and not task.draws
        return is_free_to_choose and super().supports(task) and cls.deferral.allows(cls.cost(task))

    @functools.cached_property
    def _successor(self) -> Backend:
        return choose(self.task)(self.task)

    def step(self, cells: Array) -> None:
        if not self.deferral.is_over and self.deferral.allows(self.cost(self.task)):
            super().step(cells)
        else:
            self._successor.step(cells)
