"""Boards that stay in a back end between calls, for `Board`, `series` and `history`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

import numpy as np

from fastlife._convert import arrays, windows
from fastlife._kernels.bounded.bitboard import NO_STEPS
from fastlife._kernels.bounded.layout import Step
from fastlife._kernels.cells.bits import cell_at, population, words_for
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import host
from fastlife._kernels.machine.signals import uninterrupted
from fastlife._model.aliases import Array, Words
from fastlife._model.rule import Rule
from fastlife._model.task import Task

if TYPE_CHECKING:
    from .base import Backend

_NANOSECONDS_PER_CALL = 20e6  # after which Python answers Ctrl-C and other threads


class ResidentBoard(Protocol):
    """A board in whatever form its back end likes. It is read and edited as packed rows."""

    # Any calls that can stand in for `advance` by 1, with less overhead, and their thread limit.
    next_steps: Iterator[Step]
    next_steps_limit: int | None

    @property
    def skipped(self) -> int:
        """How many cell updates took no work."""

    @property
    def elapsed(self) -> int:
        """The generations run so far."""

    def cell(self, y: int, x: int) -> int:
        """The state of one cell."""

    def count(self) -> int:
        """The number of live cells."""

    def read(self) -> Words:
        """The packed rows. They are not to be changed, and are good until the next step."""

    def edit(self, rows: range | None = None) -> Words:
        """Like `read`, for changing the cells: any of them, or only those in some rows."""

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed.

        One that cannot count cells for a sampler returns 0 when it is given one.
        """


class ByteBoard:
    """A `ResidentBoard` for any back end: an array of bytes, which is packed to be read."""

    skipped = 0
    next_steps = NO_STEPS
    next_steps_limit: int | None = None

    def __init__(self, backend: type["Backend"], task: Task) -> None:
        height, width = task.shape
        host.require_memory(task.cell_count + task.cell_count // 8, f"a {height} × {width} board")
        self.elapsed = 0
        self._backend = backend
        self._task = task._replace(resident=False)
        self._packed = np.zeros((height, words_for(width)), np.uint64)
        self._bytes: Array | None = None  # none since the last edit

    def cell(self, y: int, x: int) -> int:
        return cell_at(self.read(), y, x)

    def count(self) -> int:
        return population(self.read())

    def read(self) -> Words:
        if self._bytes is not None:
            arrays.pack_into(self._packed, self._bytes)
        return self._packed

    def edit(self, rows: range | None = None) -> Words:
        packed = self.read()
        self._bytes = None
        return packed

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        if sampler:
            return 0
        if self._bytes is None:
            height, width = self._task.shape
            self._bytes = windows.read(self._packed, range(height), range(width)).view(np.int8)
        task = self._task._replace(generations=1, rules=(rule,), thread_limit=thread_limit)
        affordable = int(_NANOSECONDS_PER_CALL / max(1, self._backend.cost(task)))
        batch = min(generations, max(1, affordable))
        backend = self._backend(task._replace(generations=batch))
        with uninterrupted():  # so that the count stays with the cells
            backend.step(self._bytes)
            self.elapsed += batch
        return batch
