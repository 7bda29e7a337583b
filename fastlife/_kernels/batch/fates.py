"""The choice between the two ways to settle a stack."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from fastlife._kernels.cells.bits import count_each
from fastlife._kernels.machine.processor import BITS
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import brent, lockstep, stacks, tuning
from .stacks import grid_shape

MAX_CAP = 1 << 60


def races_pay(count: int, height: int, width: int) -> bool:
    """Whether so many boards are better settled together than one at a time."""
    single_cost = tuning.LONE_SETTLING_COST * height * width + tuning.BOARD_STEP_COST
    return stacks.worth_slicing(min(count, BITS), height, width, single_cost)


def _heats(rules: Sequence[Rule]) -> list[list[int]]:
    """The boards that should race together, given a rule for each.

    A rule with many boards races alone. Of the rest, the Life-like ones keep to themselves.
    """
    heat: dict[Rule, Rule | bool] = {}
    for rule, count in Counter(rules).items():
        apart = tuning.LIFE_LIKE_APART if rule.is_life_like else tuning.GENERAL_APART
        heat[rule] = rule if count >= apart * BITS else rule.is_life_like
    heats = defaultdict(list)
    for n, rule in enumerate(rules):
        heats[heat[rule]].append(n)
    return list(heats.values())


def settle_packed(
    packed: Words, width: int, edges: Edges, rules: Sequence[Rule], cap: int, limit: int | None
) -> tuple[Ints, Words]:
    """Rows of lifetimes, periods and populations, and the boards that those populations are of."""
    count, height, _ = packed.shape
    if not packed.size:
        times, final = np.full((2, count), [[0], [1]] if cap else -1, np.int64), packed
    elif len(heats := _heats(rules)) > 1:
        fates, final = np.empty((3, count), np.int64), np.empty_like(packed)
        for boards in heats:
            own = [rules[n] for n in boards]
            fates[:, boards], final[boards] = settle_packed(
                packed[boards], width, edges, own, cap, limit
            )
        return fates, final
    elif races_pay(count, height, width):
        rules = rules[:1] if rules.count(rules[0]) == len(rules) else rules
        times, final = lockstep.settle_stack(
            packed, grid_shape(height, width, edges), rules, cap, limit
        )
    else:
        times, final = np.empty((2, count), np.int64), np.empty_like(packed)
        for n, rule in zip(range(count), itertools.cycle(rules), strict=False):
            times[:, n] = brent.settle_board(packed[n], final[n], width, edges, rule, cap, limit)
    return np.vstack([times, count_each(final)]), final
