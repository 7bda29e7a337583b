"""Making the boards of some runs, and settling or sampling them."""

import numpy as np

from fastlife._kernels.batch.fates import settle_packed
from fastlife._kernels.cells import soup
from fastlife._kernels.cells.bits import as_bytes, count_each, words_for
from fastlife._kernels.noise.picking import draws_for
from fastlife._model.aliases import Ints, Rows, Shape
from fastlife._model.task import Task
from fastlife._noise import NO_NOISE
from fastlife._patterns.sampling import blank_series
from fastlife._patterns.schedule import Schedule
from fastlife._progress import ignore
from fastlife._series import count_stack

from .chunks import Section


def measure(section: Section, shape: Shape, numbers: Ints, thread_limit: int | None) -> Ints:
    """The results of the runs with these numbers, as a folder stores them."""
    design = section.design
    height, width = shape
    rule_index, density_index, update, birth, death, repeat = section.decode(numbers)

    boards = np.empty((len(numbers), height, words_for(width)), np.uint64)
    seeds = design.seeds(shape, density_index, repeat)
    densities = np.take(design.densities, density_index)
    top_row = 0
    soup.fill(boards, width, seeds, densities, top_row, thread_limit)

    # The runs are in order of rule. If they all have the same one, it is passed only once.
    if rule_index[0] == rule_index[-1]:
        rule_index = rule_index[:1]
    rules = tuple(design.rules[index] for index in rule_index.tolist())
    generations = design.max_generations
    if not design.schedule:
        fates, _ = settle_packed(boards, width, design.edges, rules, generations, thread_limit)
        return np.vstack([count_each(boards), fates])

    task = Task((len(boards), *shape), generations, rules, design.edges, thread_limit)
    chances = np.column_stack(
        [
            np.take(design.updates, update),
            np.take(design.births, birth),
            np.take(design.deaths, death),
        ]
    )
    if np.any(chances != NO_NOISE):
        lone_places = np.zeros_like(seeds)  # so that a run can be repeated by itself
        task = task._replace(draws=draws_for(chances, seeds, lone_places))
    return _sample(task, boards, design.schedule)


def _sample(task: Task, boards: Rows, schedule: Schedule) -> Ints:
    if task.states > 2:
        boards = as_bytes(boards, task.shape[-1])
    found = blank_series(0, schedule, (len(boards),))
    count_stack(task, boards, schedule, found, ignore)
    return np.vstack([found.population, found.activity])
