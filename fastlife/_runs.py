"""What `series`, `damage` and `history` share: a board or a stack, checked and ready to run."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _backends
from ._convert import checks, foreign, lists, states
from ._kernels.batch.base import Stack
from ._kernels.cells.bits import copy_rows
from ._model.aliases import Array, Rows
from ._model.edges import Edges
from ._model.task import Task
from ._noise import draws_of
from ._patterns.on_board import OnBoard
from ._patterns.schedule import Schedule
from ._progress import Progress, pieces


def cells_of(board: Any, rule: Any, boundary: Any, alive: float) -> Array:
    """A user's board or stack as an array."""
    if isinstance(board, set | frozenset):
        raise TypeError("a set of cells is an infinite board; make a Universe of it, and run that")
    cells = lists.as_stack(board, "board", rule, alive)
    if isinstance(board, list | tuple) and cells.size:
        # Now that it is checked, it is taken in its own type.
        parts = [part if isinstance(part, list | tuple) else foreign.read(part) for part in board]
        cells = np.asarray(parts)
    foreign.warn_of_stack(board, cells.shape, rule, boundary)
    return cells


def task_for(
    cells: Array,
    schedule: Schedule,
    rule: Any,
    boundary: Any,
    alive: float,
    noise: Any,
    threads: Any,
) -> Task:
    """The task of running them as far as the last sample."""
    task = Task(
        cells.shape,
        schedule.last,
        tuple(checks.stack_rules(rule, cells.shape[:-2])),
        Edges.parse(boundary, cells.shape[-2:]),
        checks.thread_limit(threads),
        alive=alive,
        draws=draws_of(noise, math.prod(cells.shape[:-2])),
    )
    states.check_holder(cells.dtype, alive, task.states)
    return task


def checked(
    board: Any, schedule: Schedule, rule: Any, boundary: Any, alive: Any, noise: Any, threads: Any
) -> tuple[Array, Task]:
    """A user's cells as an array, and the task of running them."""
    alive = checks.live_value(alive)
    cells = cells_of(board, rule, boundary, alive)
    return cells, task_for(cells, schedule, rule, boundary, alive, noise, threads)


def together(task: Task, packed: Rows) -> Stack | None:
    """The packed boards as a stack, if there are several and a back end runs them all at once."""
    if len(packed) == 1:
        return None
    return _backends.choose(task.on_bytes).stack(task, packed)


def one_by_one(task: Task, packed: Rows) -> Iterator[OnBoard]:
    """Each of the packed boards by itself."""
    for n, words in enumerate(packed):
        own = task.for_board(n)
        board = OnBoard(own.board_shape, own.rule, own.edges, 0)
        board.set_noise(own.draws)
        copy_rows(board.storage.edit(), words, task.shape[-1])
        yield board


def to_first_sample(stack: Stack, schedule: Schedule, progress: Progress) -> None:
    """Advance a stack that is at the start of its run."""
    if schedule.first:
        stack.step(schedule.first)
        progress(schedule.first)


def later_samples(schedule: Schedule, progress: Progress) -> Iterator[tuple[int, int]]:
    """The `count` and `every` of each call that a stack needs after the first sample.

    A call is reported as done when the next is asked for.
    """
    for every, samples in schedule.legs:
        for piece in pieces(samples, progress):
            yield len(piece), every
            progress(len(piece) * every)
