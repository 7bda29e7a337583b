"""`history`: the frames of a run of a board, a stack or the plane, which is left alone."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _runs
from ._convert import arrays, checks, states
from ._handle import Handle
from ._kernels.cells.bits import copy_rows
from ._kernels.machine import host
from ._model.aliases import Array, Box, Rows
from ._model.edges import DEAD_EDGES, Edges
from ._model.formatting import brief
from ._model.options import Boundary
from ._model.rule import DEFAULT_RULE, LIFE, Rule, RuleLike
from ._model.task import Task
from ._noise import Noise, draws_of, move_on
from ._patterns.on_plane import OnPlane
from ._patterns.schedule import Schedule
from ._progress import Progress, progress_bar


def history(
    board: Any,
    generations: int | None = None,
    *,
    every: int = 1,
    at: Iterable[int] | None = None,
    rule: RuleLike | Sequence[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    noise: Noise | None = None,
    threads: int | None = None,
    out: Array | None = None,
    window: Box | None = None,
    progress: bool = False,
) -> Array:
    """The frames of a run, along a new first axis, in the board's dtype.

    `out` receives them if it is given, and may be a memory map. A `Universe` is seen through a
    `window`, which is (top, left, bottom, right). The other arguments are those of `series`.
    """
    schedule = Schedule.checked(generations, every, at).until_last_sample
    if isinstance(board, Handle) and isinstance(board._pattern, OnPlane):
        draws_of(noise, bounded=False)  # which refuses any
        plane = _copy_of_plane(board._pattern, rule, boundary)
        return _history_of_plane(plane, schedule, window, alive, threads, out, progress)
    cells, task = _runs.checked(board, schedule, rule, boundary, alive, noise, threads)
    if window is not None:
        raise ValueError("window is for a Universe; slice the frames of a bounded board instead")
    frames = _room_for_frames(schedule, cells.shape, cells.dtype, task.alive, task.states, out)
    packed = arrays.pack_stack(cells, task.thread_limit, task.alive, task.rules)
    if packed.size:
        with progress_bar(task.generations, "gen", progress) as report:
            samples = _packed_frames(task, packed, schedule, report)
            arrays.fill_frames(frames, samples, task.thread_limit, task.alive)
    move_on(noise, task.generations)
    return frames


def _room_for_frames(
    schedule: Schedule,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    alive: float,
    state_count: int,
    out: Array | None,
) -> Array:
    count = schedule.samples
    if out is not None:
        arrays.check_out(out, (count, *shape), alive, state_count)
        return out
    size = count * max(1, math.prod(shape) * dtype.itemsize)
    host.require_memory(size, f"a history of {brief(count)} frames of shape {shape}")
    return np.empty((count, *shape), dtype)


def _packed_frames(
    task: Task, packed: Rows, schedule: Schedule, progress: Progress
) -> Iterator[tuple[Rows, int]]:
    """The frames, one or more at a time, as packed rows and the width of those."""
    width = task.shape[-1]
    if stack := _runs.together(task, packed):
        _runs.to_first_sample(stack, schedule, progress)
        yield packed, width
        for count, every in _runs.later_samples(schedule, progress):
            yield from stack.frames(count, every)
        return
    boards = list(_runs.one_by_one(task, packed))
    for interval in schedule.intervals():
        for board in boards:
            board.run(interval, task.thread_limit)
        progress(interval)
        if len(boards) == 1:
            yield boards[0].read(), width
        else:
            for rows, board in zip(packed, boards, strict=True):
                copy_rows(rows, board.read(), width)
            yield packed, width


def _copy_of_plane(plane: OnPlane, rule: Any, boundary: Any) -> OnPlane:
    if Rule.parse(rule) not in (LIFE, plane.rule) or Edges.parse(boundary) != DEAD_EDGES:
        raise ValueError("a Universe has its own rule and no edges, so leave out rule and boundary")
    with plane.lock.take():
        return plane.copy()


def _history_of_plane(
    plane: OnPlane,
    schedule: Schedule,
    window: Any,
    alive: Any,
    threads: Any,
    out: Array | None,
    progress: bool,
) -> Array:
    if window is None:
        raise TypeError("a Universe is infinite, so give a window=(top, left, bottom, right)")
    top, left, bottom, right = box = checks.window(window)
    alive = checks.live_value(alive)
    thread_limit = checks.thread_limit(threads)
    shape = bottom - top, right - left
    frames = _room_for_frames(schedule, shape, np.dtype(np.uint8), alive, plane.rule.states, out)
    states.check_holder(frames.dtype, alive, plane.rule.states)
    with progress_bar(schedule.generations, "gen", progress) as report:
        for frame, interval in zip(frames, schedule.intervals(), strict=True):
            plane.run(interval, thread_limit, report)
            arrays.fill(frame, plane.window(box), alive)
    return frames
