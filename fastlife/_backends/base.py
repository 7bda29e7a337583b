"""What a back end is, and how one is chosen."""

import abc
import functools
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from fastlife._kernels.batch.base import Stack
from fastlife._kernels.counting import Sampler
from fastlife._model.aliases import Array, Words
from fastlife._model.task import Task

from .resident import InArray, ResidentBoard, as_rows


class Backend(abc.ABC):
    """One way to advance cells. An instance is set up for one task, and serves any of its arrays.

    A back end defines `supports`, `cost` and `step`. The other methods are built on those, and
    may be overridden for speed.
    """

    # The value of `kernel=` that asks for it. One that passes its work to another has none.
    kernel: ClassVar[str | None] = None
    # It is offered only the tasks that have the same `Task.speciality`.
    speciality: ClassVar[str | None] = None

    @classmethod
    @abc.abstractmethod
    def supports(cls, task: Task) -> bool:
        """Whether it can do a task, with that rule, those edges and that kind of array."""

    @classmethod
    @abc.abstractmethod
    def cost(cls, task: Task) -> float:
        """How many nanoseconds a task that it supports would typically take."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @abc.abstractmethod
    def step(self, cells: Array) -> object:
        """Advance an array in place, or raise `UnexpectedCell` with no cell changed."""

    def evolve(self, cells: Array) -> Array:
        """Like `step`, on a new array."""
        later = cells.copy()
        self.step(later)
        return later

    @classmethod
    def board(cls, task: Task) -> ResidentBoard:
        """An empty board that stays in this back end between calls, as a `Board`'s cells do."""
        return as_rows(InArray(cls, task), task)

    @classmethod
    def advance(cls, board: ResidentBoard, task: Task, sampler: Sampler | None = None) -> int:
        """As `ResidentBoard.advance`. One with a speciality takes another's board to do so."""
        return board.advance(task.generations, task.rule, task.thread_limit, sampler)

    @classmethod
    def stack(cls, task: Task, packed: Words) -> Stack | None:
        """Likewise for some packed boards, unless they are better run one at a time."""
        return None


class SourceToTarget(Backend):
    """A back end that reads one array and writes another, so that `evolve` need not copy first."""

    @abc.abstractmethod
    def _advance(self, source: Array, target: Array) -> None:
        """Write the later cells to `target`, which may be `source` itself."""

    def step(self, cells: Array) -> None:
        self._advance(cells, cells)

    def evolve(self, cells: Array) -> Array:
        later = np.empty(cells.shape, cells.dtype, "F" if self.task.order == "F" else "C")
        self._advance(cells, later)
        return later


BACKENDS: list[type[Backend]] = []


def candidates(task: Task) -> Iterator[type[Backend]]:
    """The back ends that can do a task, and that the user's `kernel=` allows."""
    for backend in BACKENDS:
        allowed = task.kernel == "auto" or backend.kernel in (task.kernel, None)
        if allowed and backend.speciality == task.speciality and backend.supports(task):
            yield backend


@functools.lru_cache(maxsize=256)
def _cheapest(task: Task) -> type[Backend]:
    cheapest = min(candidates(task), key=lambda backend: backend.cost(task), default=None)
    if cheapest is None:
        raise ValueError(f"kernel {task.kernel!r} cannot run rule {task.rule} on these cells")
    return cheapest


def choose(task: Task) -> type[Backend]:
    """The back end that should be quickest."""
    if len(task.rules) > 1 or task.draws:  # too large a key to keep, or one that never recurs
        return _cheapest.__wrapped__(task)
    return _cheapest(task)
