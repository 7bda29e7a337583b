"""`series` and `damage`: counts of cells along a run of boards, which are left alone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _runs
from ._convert import arrays, checks, states
from ._kernels.batch.base import Stack
from ._kernels.cells.bits import count_each
from ._model.aliases import Ints, Rows
from ._model.options import Boundary
from ._model.rule import DEFAULT_RULE, RuleLike
from ._model.task import Task
from ._noise import Noise, move_on
from ._patterns.on_board import OnBoard
from ._patterns.sampling import Series, blank_series, series_of
from ._patterns.schedule import Schedule
from ._progress import Progress, progress_bar, shared


def series(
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
    progress: bool = False,
) -> Series:
    """The population and activity of a board, or of each in a stack, against time.

    Samples are taken at the start, every `every` generations, and at the end, or else `at` the
    generations listed. `activity` counts the cells that differ from the sample before, so `every=2`
    ignores blinkers. The other arguments are those of `evolve`.
    """
    schedule = Schedule.checked(generations, every, at).until_last_sample
    cells, task = _runs.checked(board, schedule, rule, boundary, alive, noise, threads)
    found = blank_series(0, schedule, task.shape[:-2])
    packed = arrays.pack_stack(cells, task.thread_limit, task.alive, task.rules)
    if packed.size:
        with progress_bar(task.generations, "gen", progress) as report:
            count_stack(task, packed, schedule, found, report)
    move_on(noise, task.generations)
    return found


def count_stack(
    task: Task, packed: Rows, schedule: Schedule, found: Series, progress: Progress
) -> None:
    """Run packed boards that have some cells, and fill in their series."""
    population = found.population.reshape(-1, len(packed))
    activity = found.activity.reshape(-1, len(packed))
    stack = _runs.together(task, packed)
    if stack and stack.is_quicker_together(task.generations):
        _runs.to_first_sample(stack, schedule, progress)
        population[0] = count_each(packed)
        _count_legs(stack, schedule, population, activity, progress, in_pairs=False)
        return
    report = shared(progress, len(packed))
    for n, one in enumerate(_runs.one_by_one(task, packed)):
        _, population[:, n], activity[:, n] = series_of(one, schedule, task.thread_limit, report)


def _count_legs(
    stack: Stack,
    schedule: Schedule,
    population: Ints,
    activity: Ints,
    progress: Progress,
    *,
    in_pairs: bool,
) -> None:
    """Fill in the row of each sample after the first."""
    taken = 0
    for count, every in _runs.later_samples(schedule, progress):
        rows = slice(taken, taken + count + 1)
        stack.sample(count, every, population[rows], activity[rows], in_pairs=in_pairs)
        taken += count


def damage(
    a: Any,
    b: Any,
    generations: int | None = None,
    *,
    every: int = 1,
    at: Iterable[int] | None = None,
    rule: RuleLike | Sequence[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    noise: Noise | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Ints:
    """In how many cells two boards differ, against time, as copies of both are stepped.

    Either may be a stack, and they are broadcast. The two of a pair get the same draws of any
    `noise`. The other arguments are those of `series`.
    """
    schedule = Schedule.checked(generations, every, at).until_last_sample
    pairs, stack_shape, task = _in_pairs(a, b, schedule, rule, boundary, alive, noise, threads)
    _, population, activity = blank_series(0, schedule, (len(pairs),))
    distances = activity[:, ::2]
    stack = _runs.together(task, pairs) if pairs.size else None
    if stack and stack.is_quicker_together(task.generations):
        with progress_bar(task.generations, "gen", progress) as report:
            _runs.to_first_sample(stack, schedule, report)
            distances[0] = count_each(pairs[::2] ^ pairs[1::2])
            _count_legs(stack, schedule, population, activity, report, in_pairs=True)
    elif pairs.size:
        boards = _runs.one_by_one(task, pairs)
        with progress_bar(len(pairs) * task.generations, "gen", progress) as report:
            for column, one, other in zip(distances.T, boards, boards, strict=True):
                found = _distances(one, other, schedule, task.thread_limit, report)
                column[:] = np.concatenate(list(found))
    move_on(noise, task.generations)
    return distances.reshape(len(distances), *stack_shape).copy()


def _distances(
    one: OnBoard, other: OnBoard, schedule: Schedule, thread_limit: int | None, progress: Progress
) -> Iterator[Ints]:
    """Run one pair, and yield its distances, one or more at a time."""
    for every, samples in [(schedule.first, 1), *schedule.legs]:
        for found in one.run_beside(other, every, samples, thread_limit):
            progress(2 * every * len(found))
            yield found


def _in_pairs(
    a: Any,
    b: Any,
    schedule: Schedule,
    rule: Any,
    boundary: Any,
    alive: Any,
    noise: Any,
    threads: Any,
) -> tuple[Rows, tuple[int, ...], Task]:
    """One packed stack with each board of `a` before its twin in `b`, their shape, and its task."""
    alive = checks.live_value(alive)
    first, second = (_runs.cells_of(board, rule, boundary, alive) for board in (a, b))
    if first.shape[-2:] != second.shape[-2:]:
        raise ValueError(f"boards of shapes {first.shape} and {second.shape} cannot be compared")
    first, second = np.broadcast_arrays(first, second)
    task = _runs.task_for(first, schedule, rule, boundary, alive, noise, threads)
    states.check_holder(second.dtype, alive, task.states)
    twins = [
        arrays.pack_stack(cells, task.thread_limit, alive, task.rules) for cells in (first, second)
    ]
    count, height, row_size = twins[0].shape
    pairs = np.stack(twins, axis=1).reshape(2 * count, height, row_size)
    if len(task.rules) > 1:
        task = task._replace(rules=tuple(rule for rule in task.rules for _ in twins))
    if task.draws:
        places = np.arange(len(pairs), dtype=np.int64) // len(twins)
        task = task._replace(draws=task.draws.of_boards(places))
    return pairs, first.shape[:-2], task._replace(shape=(len(pairs), *task.board_shape))
