"""Stepping two boards side by side, and counting the cells in which they differ, for `damage`.

Both are in the row layout, or if they are mostly asleep, in tiles. Then a tile is compared again
only if it has lately been awake on either board.
"""

from collections.abc import Iterator

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import count_differences
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.counting import (
    DUE,
    CountCache,
    Run,
    count_run,
    enter,
    new_count_cache,
    note_awake,
    turn_page,
)
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import inline, typed_once
from fastlife._kernels.machine.threads import ALONE, Team, with_team
from fastlife._kernels.machine.vector import bits_below
from fastlife._kernels.sleep import ActiveList
from fastlife._model.aliases import Ints
from fastlife._model.rule import Rule

from . import probe, tuning
from .rows import Rows, next_generation
from .state import StateArray, buffers_of, geometry_of
from .tiled import Tiled, locate, step_awake, tiled_cost

States = tuple[StateArray, StateArray]

_LONGEST_INTERVAL = 8  # generations; a longer one is better run in each board's own best layout
_FEWEST_SAMPLES = 8
_MOST_SAMPLES = 256  # between two choices of a layout


@inline
def _addresses(states: States, at: int) -> tuple[int, int]:
    """Those of one word of each board."""
    one, other = states
    return address_of(buffers_of(one[0]).cells, at), address_of(buffers_of(other[0]).cells, at)


@with_team
def _compare_rows(team: Team, states: States, every: int, found: Ints) -> None:
    board = geometry_of(states[0][0])
    for sample in range(len(found)):
        for state_array in states:
            for _ in range(every):
                next_generation(team, state_array[0], board)
        ours, theirs = _addresses(states, board.origin)
        found[sample] = count_differences(ours, theirs, board.size)


@typed_once
def _compare_tiles(
    states: States, lists: tuple[ActiveList, ActiveList], cache: CountCache, every: int, found: Ints
) -> None:
    board = geometry_of(states[0][0])
    for sample in range(len(found)):
        for n in range(2):
            for _ in range(every):
                note_awake(cache, lists[n])
                step_awake(ALONE, states[n][0], lists[n])
        for tile in cache.due[: cache.totals[DUE]]:
            column, width = locate(tile, board)
            ours, theirs = _addresses(states, column.source)
            # With the other board in place of the last sample, the activity is the distance.
            span = Run(ours, theirs, ours, board.stride, column.rows)
            enter(cache, tile, count_run(span, bits_below(width)))
        _, found[sample] = turn_page(cache)


def pays(cells: int, every: int, samples: int) -> bool:
    """Whether `distances` beats comparing the boards from Python."""
    return cells > 0 and every <= _LONGEST_INTERVAL and samples >= _FEWEST_SAMPLES


def distances(
    one: Rows, other: Rows, rule: Rule, every: int, samples: int, thread_limit: int | None
) -> Iterator[Ints]:
    """Advance two boards of one shape, and yield their distance at each sample, some at a time."""
    cost = one.cost(thread_limit)
    batch = pacing.steps_per_call(2 * every * cost, _MOST_SAMPLES)
    may_tile = one.edges.is_straight and one.height * one.stride > tuning.SMALL_WORDS
    tiled: tuple[Tiled, Tiled] | None = None
    for done in range(0, samples, batch):
        found = np.empty(min(batch, samples - done), np.int64)
        if tiled and any(board.costs_more_than(cost) for board in tiled):
            tiled = None
        elif may_tile and not tiled and all(_is_quiet(rows, rule, cost) for rows in (one, other)):
            tiled = Tiled(one, rule), Tiled(other, rule)
            cache = new_count_cache(1 + tiled[0].tiles, 1 + tiled[0].tiles)

        threads = one.threads(thread_limit)
        layout = tiled[0] if tiled else one
        table = rule_table(rule, layout.loop, every * len(found) * layout.cost(thread_limit=1))
        states = one.prepare(threads, table), other.prepare(threads, table)
        if tiled:
            _compare_tiles(states, (tiled[0].active, tiled[1].active), cache, every, found)
        else:
            _compare_rows(threads, states, every, found)
        yield found


def _is_quiet(rows: Rows, rule: Rule, cost: int) -> bool:
    return tiled_cost(rows, probe.fraction_awake(rows.read(), rule)) < cost
