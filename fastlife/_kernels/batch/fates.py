"""The fates of a stack of boards: the choice between the two ways to find them.

Many small boards run in `lockstep`, one in each bit of a grid. A few boards would leave most of
those bits idle, and large ones would outgrow the cache, so they go one at a time through `brent`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from fastlife._kernels.cells.bits import as_bytes, blank_rows, count_each, has_states, pack_bits
from fastlife._kernels.machine.processor import BITS
from fastlife._model.aliases import Ints, Rows
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule, most_states

from . import brent, lockstep, stacks, tuning

MAX_CAP = 1 << 60  # generations, so that a kernel can add a few such numbers


def lockstep_pays(count: int, height: int, width: int) -> bool:
    """Whether so many boards are better settled together than one at a time."""
    lone_cost = tuning.LONE_SETTLING_CELL_COST * height * width + tuning.LONE_SETTLING_CALLS_COST
    return stacks.worth_slicing(min(count, BITS), height, width, lone_cost)


def _grouped_by_circuit(rules: Sequence[Rule]) -> list[list[int]]:
    """Lists of the boards that should share a grid, given a rule for each board.

    A rule with many boards gets a grid of its own, and so its own circuit. Of the other rules, the
    Life-like ones share one grid, and the rest share another. The other families have no grid.
    """
    circuits: dict[Rule, Rule | str] = {}
    for rule, boards in Counter(rules).items():
        if rule.family:
            circuits[rule] = "other families"
        elif rule.is_life_like:
            circuits[rule] = rule if boards >= tuning.LIFE_LIKE_APART * BITS else "Life-like"
        else:
            circuits[rule] = rule if boards >= tuning.GENERAL_APART * BITS else "general"
    groups = defaultdict(list)
    for board, rule in enumerate(rules):
        groups[circuits[rule]].append(board)
    return list(groups.values())


def _settle_group(
    packed: Rows,
    width: int,
    edges: Edges,
    rules: Sequence[Rule],
    cap: int,
    thread_limit: int | None,
) -> tuple[Ints, Rows]:
    """A row of lifetimes and a row of periods, and the final boards."""
    count, height, _ = packed.shape
    if rules.count(rules[0]) == len(rules):
        rules = rules[:1]
    is_two_state = not rules[0].family
    if is_two_state and has_states(packed):
        packed = pack_bits(packed.reshape(-1, width)).reshape(count, height, -1)
    if is_two_state and lockstep_pays(count, height, width):
        shape = stacks.grid_shape(height, width, edges)
        return lockstep.settle_stack(packed, shape, rules, cap, thread_limit)
    times = np.empty((2, count), np.int64)
    final = blank_rows((count, height, width), most_states(rules))
    for n in range(count):
        rule = rules[n % len(rules)]
        times[:, n] = brent.settle_board(packed[n], final[n], width, edges, rule, cap, thread_limit)
    return times, final


def settle_packed(
    packed: Rows,
    width: int,
    edges: Edges,
    rules: Sequence[Rule],
    cap: int,
    thread_limit: int | None,
) -> tuple[Ints, Rows]:
    """Rows of lifetimes, periods and populations, and the boards that those populations are of.

    There is one rule, or one for each board. The results are as `fastlife.settle` describes.
    """
    groups = _grouped_by_circuit(rules)
    times = np.full((2, len(packed)), brent.UNSETTLED, np.int64)
    if not packed.size:
        final = packed
        if cap:  # a board with no cells is a still life
            lifetimes, periods = times
            lifetimes[:] = 0
            periods[:] = 1
    elif len(groups) == 1:
        times, final = _settle_group(packed, width, edges, rules, cap, thread_limit)
    else:
        count, height, _ = packed.shape
        final = blank_rows((count, height, width), most_states(rules))
        for boards in groups:
            their_rules = [rules[n] for n in boards]
            times[:, boards], theirs = _settle_group(
                packed[boards], width, edges, their_rules, cap, thread_limit
            )
            final[boards] = as_bytes(theirs, width) if has_states(final) else theirs
    return np.vstack([times, count_each(final)]), final
