"""Running small boards in `banded` form: a `Board`'s own rows, or a user's array.

Such a board is stepped in less time than Python takes to prepare a call. So each of the two kernels
does its whole job at once, and takes few arguments.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.cpython import drop_gil, retake_gil
from fastlife._kernels.cells.packing import PLAINLY, pack_rows, unpack_rows
from fastlife._kernels.cells.strides import entry_for_dtype
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine.heap import address_of, allocate, release, start_of
from fastlife._kernels.machine.jit import kernel, typed_once
from fastlife._model.aliases import Array, Cells, Ints, Words
from fastlife._model.edges import DEAD_EDGES, Edges
from fastlife._model.errors import UnexpectedCell
from fastlife._model.rule import Rule
from fastlife._model.task import Task

from . import tuning
from .banded import run_in_bands, settings_for, words_in_bands
from .layout import Layout
from .rows import Rows

_NO_MEMORY = "there is no memory left for a small board's scratch"


def fits_bands(height: int, width: int, edges: Edges) -> bool:
    """Whether a run of a board is quickest in bands."""
    has_cells = height > 0 and width > 0
    return has_cells and edges.is_straight and words_in_bands(height, width) <= tuning.BANDED_WORDS


@functools.partial(typed_once, nogil=False)
def _run_rows(rows: Words, settings: Array, rule: Words, generations: int, clock: Ints) -> None:
    """Advance packed rows in place, and count the generations on the clock."""
    gil = drop_gil(generations * rows.size * 64)
    was_run = run_in_bands(address_of(rows, 0), settings[0], address_of(rule, 0), generations)
    retake_gil(gil)
    if not was_run:
        raise MemoryError(_NO_MEMORY)
    clock[0] += generations


class Banded(Layout):
    """The buffer of a `Rows`, which must not be stepped by itself meanwhile."""

    name = "banded"
    loop = loops.BANDS

    def __init__(self, rows: Rows, clock: Ints) -> None:
        self._words = rows.read()
        self._settings = settings_for(rows.height, rows.width, rows.edges)
        self._clock = clock

    def read(self) -> Words:
        return self._words

    def cost(self, thread_limit: int | None) -> int:
        return tuning.BANDED_CELL_COST * 64 * self._words.size + tuning.BANDED_GENERATION_COST

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        cost = self.cost(thread_limit)
        batch = pacing.steps_per_call(cost * slowness(rule, self.loop), generations)
        table = rule_table(rule, self.loop, batch * cost)
        arguments = self._words, self._settings, table, batch, self._clock
        self.last_call = functools.partial(_run_rows, *arguments)
        self.last_call()
        return batch


@functools.partial(kernel, nogil=False)
def _run_array(
    settings_array: Array, rule_address: int, one: int, generations: int, cells: Cells
) -> None:
    settings = settings_array[0]
    height = len(cells)
    size = height * settings.stride
    memory = allocate(size)
    if not memory:
        raise MemoryError(_NO_MEMORY)
    rows = start_of(memory)
    gil = drop_gil(generations * size * 64)
    is_good = pack_rows(cells, one, 0, height, rows, PLAINLY)
    was_run = is_good and run_in_bands(rows, settings, rule_address, generations)
    if was_run:
        unpack_rows(cells, one, 0, height, rows, PLAINLY)
    retake_gil(gil)
    release(memory, size)
    if not is_good:
        raise UnexpectedCell
    if not was_run:
        raise MemoryError(_NO_MEMORY)


@functools.cache
def _run_array_entry(dtype: np.dtype[Any]) -> Callable[..., None]:
    return entry_for_dtype(_run_array, dtype, settings_for(1, 1, DEAD_EDGES), 0, 1, 0)


def array_stepper(task: Task, one: int, table: Words) -> Callable[..., None]:
    """A bare call that does a task in place, given its rule's table."""
    settings = settings_for(*task.board_shape, task.edges)
    arguments = settings, table.ctypes.data, one, task.generations
    call = functools.partial(_run_array_entry(task.dtype), *arguments)
    vars(call)["table"] = table  # which has to live as long as its address is in use
    return call
