"""`settle`: when each of many boards starts to repeat itself, and how."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import arrays, checks, lists
from ._facade import Rule
from ._kernels import tuning
from ._kernels.batch import races, stacks
from ._kernels.bounded.bitboard import Bitboard
from ._kernels.machine.processor import BITS
from ._kernels.machine.vector import Ints, Words
from ._model.rule import DEFAULT

MAX_CAP = 1 << 60


class Fates(NamedTuple):
    """What `settle` found: arrays with one entry for each board."""

    settled: NDArray[np.bool_]
    lifetime: Ints
    period: Ints
    population: Ints


def settle(
    boards: Any,
    max_generations: int = 100_000,
    *,
    rule: Rule = DEFAULT,
    boundary: str = "dead",
    threads: int | None = None,
) -> Fates:
    """Run a stack of boards, which is left alone, until each one repeats.

    `lifetime` is the first generation whose state comes back later, `period` the least gap to its
    return, and `population` the count at generation `lifetime`. A board is `settled` exactly when
    `lifetime + period <= max_generations`; otherwise both are -1, and `population` is the count at
    `max_generations`. `rule` may be a sequence, with one for each board.
    """
    cap = min(checks.whole(max_generations, "max_generations"), MAX_CAP)
    wrap, limit = checks.wraps(boundary), checks.thread_limit(threads)
    array = _as_stack(boards)
    rules = checks.stack_rules(rule, array.shape[:-2])
    fates = settle_packed(arrays.pack_stack(array, limit), array.shape[-1], wrap, rules, cap, limit)
    lifetime, period, population = (row.reshape(array.shape[:-2]) for row in fates)
    return Fates(np.asarray(period > 0), lifetime, period, population)


def _as_stack(boards: Any) -> arrays.Array:
    listed = isinstance(boards, list | tuple)
    if listed and boards and (getattr(boards[0], "ndim", 2) == 2) and _is_board(boards[0]):
        arrays = [lists.as_array(board, "each board") for board in boards]
        if len(shapes := {array.shape for array in arrays}) > 1:
            raise ValueError(f"the boards must have one shape, not {sorted(shapes)[:2]}")
        return np.stack(arrays)
    array = np.zeros((0, 0, 0)) if listed and not boards else lists.as_array(boards, "boards")
    if array.ndim < 2:
        raise ValueError(f"boards need at least 2 dimensions, but the shape is {array.shape}")
    return array


def _is_board(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and hasattr(item[0], "__len__")
    return hasattr(item, "__array__")


def settle_packed(
    packed: Words, width: int, wrap: bool, rules: Ints, cap: int, limit: int | None
) -> Ints:
    """Rows of lifetimes, periods and populations, for a stack that is already packed."""
    count, height, _ = packed.shape
    if not packed.size:
        return np.array([[0, 1, 0] if cap else [-1, -1, 0]] * count, np.int64).reshape(-1, 3).T
    single_cost = 6 * height * width + tuning.BOARD_STEP_COST
    if stacks.worth_slicing(min(count, BITS), height, width, single_cost):
        return races.settle_stack(packed, (height, width, int(wrap)), rules, cap, limit)
    pairs = zip(packed, np.resize(rules, count).tolist(), strict=True)
    fates = [_settle_one(words, width, wrap, rule, cap, limit) for words, rule in pairs]
    return np.array(fates, np.int64).T


def _settle_one(
    first: Words, width: int, wrap: bool, rule: int, cap: int, limit: int | None
) -> tuple[int, int, int]:
    """Brent's method on one large board."""
    board, snapshot, taken, at_cap = Bitboard.holding(first, width, wrap), first, 0, 0
    # The last snapshot is taken at the cap: a board that settles in time is cycling by then.
    while board.elapsed == taken or not np.array_equal(board.words, snapshot):
        if board.elapsed == cap:
            at_cap = board.population
        if board.elapsed == 2 * cap:
            return -1, -1, at_cap
        if board.elapsed == min(cap, taken + taken // 4 + 8):
            snapshot, taken = board.words.copy(), board.elapsed
        board.step(1, rule, limit)

    period = board.elapsed - taken
    board, ahead = Bitboard.holding(first, width, wrap), Bitboard.holding(first, width, wrap)
    ahead.step(period, rule, limit)
    while not np.array_equal(board.words, ahead.words):
        board.step(1, rule, limit)
        ahead.step(1, rule, limit)
    return (board.elapsed, period, board.population) if ahead.elapsed <= cap else (-1, -1, at_cap)
