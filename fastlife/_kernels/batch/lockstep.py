"""Exact lifetimes and periods for a stack of boards, by comparing whole states.

The kernel in `goals` runs boards in lockstep until each meets a goal or reaches its own limit. A
few such runs find every fate, in memory that does not depend on the generations:

1. Run until each board equals itself two generations ago. That gives the lifetime of nearly every
   board, and one more generation tells a period of 1 from a period of 2.
2. The other boards were stopped in some longer cycle, or at the cap. Run them until they come back
   to where they stopped. That gives the period.
3. Run each one's first state for one period.
4. Run that beside the first state until the two are equal. That gives the lifetime.
"""

import sys
from collections.abc import Sequence

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import coefficients, weight
from fastlife._kernels.machine import backoff
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._model.aliases import Ints, Words
from fastlife._model.rule import Rule

from . import goals
from .brent import UNSETTLED
from .goals import MEET_PARTNER, NO_GOAL, PERIOD_TWO, RETURN, Boards, Results
from .stacks import GridShape, grid_bytes, group_count, install_circuit, make_scratch


def _run(
    goal: int, boards: Boards, rules: Sequence[Rule], shape: GridShape, thread_limit: int | None
) -> Results:
    """Run every board to the goal or to its limit, in calls brief enough to answer Ctrl-C."""
    count = len(boards.first)
    results = Results(
        last=np.empty_like(boards.first), ages=np.zeros(count, np.int64), met=np.zeros(count, bool)
    )
    grid_cells = 8 * grid_bytes(shape.height, shape.width)
    useful = min(group_count(count), count * grid_cells // pacing.UPDATES_PER_THREAD)
    threads = thread_count(thread_limit, useful)
    progress = goals.new_progress(threads)
    memory = make_scratch(threads, goals.GRIDS, shape.height, shape.width)
    step_cost = 2 * grid_cells * weight(rules) + pacing.GENERATION_COST  # with its comparison
    steps_per_call = pacing.steps_per_call(step_cost, sys.maxsize)

    generations_counted = 0
    while not goals.is_finished(progress, count):
        generations = int(progress["clock"].sum())
        updates = (generations - generations_counted) * grid_cells
        generations_counted = generations
        # The table is kept, so that its code stays alive.
        _table = install_circuit(memory, rules, loops.COMPARED_GRID, updates)
        steps = steps_per_call
        if backoff.is_paused():  # one thread then takes every chunk
            steps = max(1, steps // threads)
        goals.advance(threads, goal, steps, boards, results, progress, memory, shape)
    return results


def settle_stack(
    first: Words, shape: GridShape, rules: Sequence[Rule], cap: int, thread_limit: int | None
) -> tuple[Ints, Words]:
    """A row of lifetimes and a row of periods, and each board at its lifetime.

    A board whose two numbers add up to more than the cap is `UNSETTLED`, and is given at the cap.
    """
    terms = coefficients(rules)

    def run(
        goal: int, which: Ints, states: Words, limits: Ints | int, partners: Words | None = None
    ) -> Results:
        """Run some states, under the rules of the boards with the numbers in `which`."""
        boards = Boards(
            first=states,
            partners=states if partners is None else partners,
            terms=terms if len(terms) == 1 else terms[which],
            limits=np.broadcast_to(limits, len(which)).astype(np.int64),
        )
        return _run(goal, boards, rules, shape, thread_limit)

    every_board = np.arange(len(first), dtype=np.int64)
    final, ages, has_period_two = run(PERIOD_TWO, every_board, first, limits=cap)
    one_later = run(NO_GOAL, every_board, final, limits=1).last
    is_still = (one_later == final).all(axis=(1, 2))
    lifetimes = np.where(has_period_two, np.maximum(ages - 2, 0), UNSETTLED)
    periods = np.where(has_period_two, np.where(is_still, 1, 2), UNSETTLED)

    others = np.flatnonzero(~has_period_two)
    returned = run(RETURN, others, final[others], limits=cap)
    cycling = others[returned.met]
    long_periods = returned.ages[returned.met]
    ahead = run(NO_GOAL, cycling, first[cycling], limits=long_periods).last
    entered = run(MEET_PARTNER, cycling, first[cycling], limits=cap - long_periods, partners=ahead)

    settled = cycling[entered.met]
    lifetimes[settled] = entered.ages[entered.met]
    periods[settled] = long_periods[entered.met]
    final[settled] = entered.last[entered.met]
    return np.stack([lifetimes, periods]), final
