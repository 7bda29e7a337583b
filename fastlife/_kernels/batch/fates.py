"""The choice between the two ways to settle a stack."""

import itertools
from collections.abc import Sequence

import numpy as np

from fastlife._kernels import tuning
from fastlife._kernels.machine.processor import BITS
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import brent, races, stacks
from .stacks import grid_shape

MAX_CAP = 1 << 60


def settle_packed(
    packed: Words, width: int, edges: Edges, rules: Sequence[Rule], cap: int, limit: int | None
) -> Ints:
    """Rows of lifetimes, periods and populations, for a stack that is already packed."""
    count, height, _ = packed.shape
    if not packed.size:
        return np.array([[0, 1, 0] if cap else [-1, -1, 0]] * count, np.int64).reshape(-1, 3).T
    single_cost = tuning.LONE_SETTLING_COST * height * width + tuning.BOARD_STEP_COST
    if stacks.worth_slicing(min(count, BITS), height, width, single_cost):
        return races.settle_stack(packed, grid_shape(height, width, edges), rules, cap, limit)
    pairs = zip(packed, itertools.cycle(rules), strict=False)
    fates = [brent.settle_board(words, width, edges, rule, cap, limit) for words, rule in pairs]
    return np.array(fates, np.int64).T
