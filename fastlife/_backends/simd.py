"""The `serial` and `parallel` kernels: two passes over the user's own memory, in vectors."""

import functools

from fastlife import _twopass_simd
from fastlife._convert import arrays
from fastlife._kernels.cells.packing import CACHED_BYTES
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._model.aliases import Array
from fastlife._model.task import Task

from . import common
from .base import Backend

# Nanoseconds for a generation, for each of its rows, and for each 64 cells of one byte.
_GENERATION_COST = 45
_ROW_COST = 3
_BYTE_CELLS_COST = 1.8
_ANY_RULE_COST = 9  # unless the rule is Life-like and the edges are straight
# And for each byte of 64 cells.
_WIDE_CELLS_COST = 2.8
_FROM_MEMORY_COST = 7
_COPY_COST = 1.3

# Without AVX-512, two passes over a few megabytes are as slow as if they came from memory.
_QUICK_BYTES = CACHED_BYTES if BITS == 512 else 2 << 20


def _generation_cost(task: Task) -> float:
    """One generation on one thread."""
    itemsize = task.dtype.itemsize
    per_word: float
    if task.nbytes > _QUICK_BYTES:
        per_word = _FROM_MEMORY_COST * itemsize
    elif itemsize > 1:
        per_word = _WIDE_CELLS_COST * itemsize
    else:
        per_word = _BYTE_CELLS_COST
    if not (task.rule.is_life_like and task.edges.is_straight):
        per_word = max(per_word, _ANY_RULE_COST)
    return _GENERATION_COST + _ROW_COST * task.shape[0] + per_word * common.words(task)


class SimdSerial(Backend):
    """On one thread. It costs next to nothing to start, so it wins on small boards."""

    kernel = "serial"

    @classmethod
    def supports(cls, task: Task) -> bool:
        return common.is_plain_board(task) and task.order == "C"

    @classmethod
    def threads(cls, task: Task) -> int:
        """How many it would use."""
        return 1

    @classmethod
    def cost(cls, task: Task) -> float:
        copying = 0 if task.in_place else _COPY_COST * task.dtype.itemsize * common.words(task)
        stepping = common.generations(task) * _generation_cost(task) / cls.threads(task)
        return common.COMPILING_COST + copying + stepping

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        one = arrays.signed_one(task.dtype, task.alive)
        self._settings = _twopass_simd.settings(task.rule, task.edges, task.board_shape, one)
        self._kernel = _twopass_simd.kernel_for(task.dtype)
        self._threads = self.threads(task)
        self._batch = _twopass_simd.batch_size(task.board_shape, task.generations, self._threads)
        # Where one call does it all, skip the `step` below, which costs more than a small board.
        arguments = self._threads, self._settings, task.generations
        if self._threads == 1 and self._batch == task.generations:
            compiled = _twopass_simd.machine_code(_twopass_simd.serial, task.dtype)
            self.step = functools.partial(compiled, *arguments)  # type: ignore[method-assign]
        elif task.generations == 1:
            self.step = functools.partial(self._kernel.__call__, *arguments)  # type: ignore[method-assign]

    def step(self, cells: Array) -> object:
        """For runs of several calls. Otherwise `__init__` replaces it with the bare kernel."""
        left = self.task.generations
        while left:
            left -= self._kernel(self._threads, self._settings, min(left, self._batch), cells)
        return None


class SimdParallel(SimdSerial):
    """With a band of rows for each thread, which have to be woken for each pass."""

    kernel = "parallel"

    @classmethod
    def threads(cls, task: Task) -> int:
        if task.kernel == "parallel":
            return thread_count(task.thread_limit, task.shape[0])
        return common.useful_threads(task)

    @classmethod
    def cost(cls, task: Task) -> float:
        return super().cost(task) + common.two_pass_launches_cost(task)
