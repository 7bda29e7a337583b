"""The fate of one large board, by Brent's method: compare each generation with a snapshot."""

import numpy as np

from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule


def settle_board(
    first: Words, final: Words, width: int, edges: Edges, rule: Rule, cap: int, limit: int | None
) -> tuple[int, int]:
    """The lifetime and period, with the cells then in `final`; or -1, with those at the cap."""
    board, snapshot, taken = Bitboard.holding(first, width, edges), first, 0
    # The last snapshot is taken at the cap: a board that settles in time is cycling by then.
    while board.elapsed == taken or not np.array_equal(board.read(), snapshot):
        if board.elapsed == cap:
            final[:] = board.read()
        if board.elapsed == 2 * cap:
            return -1, -1
        if board.elapsed == min(cap, taken + taken // 4 + 8):
            snapshot, taken = board.read().copy(), board.elapsed
        board.step(1, rule, limit)

    period = board.elapsed - taken
    board, ahead = Bitboard.holding(first, width, edges), Bitboard.holding(first, width, edges)
    ahead.step(period, rule, limit)
    while not np.array_equal(board.read(), ahead.read()):
        board.step(1, rule, limit)
        ahead.step(1, rule, limit)
    if ahead.elapsed > cap:
        return -1, -1
    final[:] = board.read()
    return board.elapsed, period
