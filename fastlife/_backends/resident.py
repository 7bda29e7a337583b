"""Boards that stay in a back end between calls, for `Board`, `series` and `history`."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from fastlife._kernels.bounded.repeats import NO_REPEATS, Repeats
from fastlife._kernels.cells.bits import blank_rows, cell_at, copy_rows, population
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import host
from fastlife._kernels.machine.signals import uninterrupted
from fastlife._model.aliases import Rows, Shape
from fastlife._model.rule import Rule
from fastlife._model.task import Task

if TYPE_CHECKING:
    from .base import Backend

_NANOSECONDS_PER_CALL = 20e6  # after which Python answers Ctrl-C and other threads


class ResidentBoard(Protocol):
    """A board in whatever form its back end likes. It is read and edited as `Rows`."""

    repeats: Repeats  # any calls that can stand in for `advance`, with less overhead

    @property
    def skipped(self) -> int:
        """How many cell updates took no work."""

    @property
    def elapsed(self) -> int:
        """The generations run so far."""

    def cell(self, y: int, x: int) -> int:
        """The state of one cell."""

    def count(self) -> int:
        """The number of cells that are not 0."""

    def read(self) -> Rows:
        """The cells. They are not to be changed, and are good until the next step."""

    def edit(self, rows: range | None = None) -> Rows:
        """Like `read`, for changing the cells: any of them, or only those in some rows."""

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed.

        One that cannot count cells for a sampler returns 0 when it is given one.
        """


class InArray:
    """A `ResidentBoard` for any back end: an array of bytes."""

    skipped = 0
    repeats = NO_REPEATS

    def __init__(self, backend: type["Backend"], task: Task) -> None:
        height, width = task.shape
        host.require_memory(task.cell_count + task.cell_count // 8, f"a {height} × {width} board")
        self.elapsed = 0
        self._backend = backend
        self._task = task._replace(resident=False)
        self._cells = np.zeros(task.shape, np.uint8)

    def cell(self, y: int, x: int) -> int:
        return self._cells.item(y, x)

    def count(self) -> int:
        return population(self._cells)

    def read(self) -> Rows:
        return self._cells

    def edit(self, rows: range | None = None) -> Rows:
        return self._cells

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        if sampler:
            return 0
        task = self._task._replace(generations=1, rules=(rule,), thread_limit=thread_limit)
        affordable = int(_NANOSECONDS_PER_CALL / max(1, self._backend.cost(task)))
        batch = min(generations, max(1, affordable)) if task.cell_count else generations
        backend = self._backend(task._replace(generations=batch))
        with uninterrupted():  # so that the count stays with the cells
            backend.step(self._cells.view(task.dtype))
            self.elapsed += batch
        return batch


class Packed:
    """A board of bytes under a two-state rule, which is packed to be read and edited."""

    repeats = NO_REPEATS

    def __init__(self, board: ResidentBoard, shape: Shape) -> None:
        self._board = board
        _, self._width = shape
        self._packed = blank_rows(shape, states=2)
        self._packed_at = board.elapsed
        self._is_edited = False

    @property
    def skipped(self) -> int:
        return self._board.skipped

    @property
    def elapsed(self) -> int:
        return self._board.elapsed

    def cell(self, y: int, x: int) -> int:
        return cell_at(self.read(), y, x)

    def count(self) -> int:
        return population(self.read())

    def read(self) -> Rows:
        if self._packed_at != self.elapsed:
            copy_rows(self._packed, self._board.read(), self._width)
            self._packed_at = self.elapsed
        return self._packed

    def edit(self, rows: range | None = None) -> Rows:
        packed = self.read()
        self._is_edited = True
        return packed

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        if self._is_edited:
            copy_rows(self._board.edit(), self._packed, self._width)
            self._is_edited = False
        return self._board.advance(generations, rule, thread_limit, sampler)


def as_rows(board: ResidentBoard, task: Task) -> ResidentBoard:
    """A board of bytes, in the form of `Rows` that goes with its rule."""
    return board if task.rule.states > 2 else Packed(board, task.board_shape)
