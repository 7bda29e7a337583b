"""The fate of one large board, by Brent's method: compare each generation with a snapshot."""

import numpy as np

from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.cells.bits import population
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule


def settle_board(
    first: Words, width: int, edges: Edges, rule: Rule, cap: int, limit: int | None
) -> tuple[int, int, int]:
    """The lifetime, period and population of one board; -1 where there is none by the cap."""
    board, snapshot, taken, at_cap = Bitboard.holding(first, width, edges), first, 0, 0
    # The last snapshot is taken at the cap: a board that settles in time is cycling by then.
    while board.elapsed == taken or not np.array_equal(board.read(), snapshot):
        if board.elapsed == cap:
            at_cap = population(board.read())
        if board.elapsed == 2 * cap:
            return -1, -1, at_cap
        if board.elapsed == min(cap, taken + taken // 4 + 8):
            snapshot, taken = board.read().copy(), board.elapsed
        board.step(1, rule, limit)

    period = board.elapsed - taken
    board, ahead = Bitboard.holding(first, width, edges), Bitboard.holding(first, width, edges)
    ahead.step(period, rule, limit)
    while not np.array_equal(board.read(), ahead.read()):
        board.step(1, rule, limit)
        ahead.step(1, rule, limit)
    return (
        (board.elapsed, period, population(board.read()))
        if ahead.elapsed <= cap
        else (-1, -1, at_cap)
    )
