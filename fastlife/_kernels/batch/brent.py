"""The fate of one large board, by Brent's cycle detection.

Each generation is compared with a snapshot, which is renewed at ever longer intervals. Once the
snapshot is in the cycle and is kept for long enough, the board comes back to it, and that gives the
period. Two copies are then run from the start, a period apart, and first agree at the lifetime.
"""

import numpy as np

from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

UNSETTLED = -1  # the lifetime and period of a board that does not repeat in time


def _find_period(
    board: Bitboard, at_cap: Words, rule: Rule, cap: int, thread_limit: int | None
) -> int:
    """The period, or `UNSETTLED`. If the board gets as far as the cap, `at_cap` takes its cells."""
    snapshot = board.read().copy()
    taken_at = 0
    for generation in range(2 * cap + 1):
        if generation == cap:
            at_cap[:] = board.read()
        # The last snapshot is taken at the cap: a board that settles in time is cycling by then.
        if generation == min(cap, taken_at + taken_at // 4 + 8):
            snapshot[:] = board.read()
            taken_at = generation
        board.step(1, rule, thread_limit)
        if np.array_equal(board.read(), snapshot):
            return generation + 1 - taken_at
    return UNSETTLED


def settle_board(
    first: Words,
    final: Words,
    width: int,
    edges: Edges,
    rule: Rule,
    cap: int,
    thread_limit: int | None,
) -> tuple[int, int]:
    """The lifetime and period of a board, whose cells at that lifetime go into `final`.

    If their sum is more than the cap, both are `UNSETTLED`, and `final` takes the cells at the cap.
    """
    period = _find_period(Bitboard.holding(first, width, edges), final, rule, cap, thread_limit)
    if period == UNSETTLED:
        return UNSETTLED, UNSETTLED

    board = Bitboard.holding(first, width, edges)
    ahead = Bitboard.holding(first, width, edges)
    ahead.step(period, rule, thread_limit)
    while not np.array_equal(board.read(), ahead.read()):
        board.step(1, rule, thread_limit)
        ahead.step(1, rule, thread_limit)
    if ahead.elapsed > cap:
        return UNSETTLED, UNSETTLED
    final[:] = board.read()
    return board.elapsed, period
