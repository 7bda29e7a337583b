"""The classic solution (LeetCode 289): advance a board by one generation, in place.

A cell that flips cannot be overwritten yet, since its neighbours still need its old state. So pass
one marks it: a dying cell becomes 2, and a newborn cell -1. "Was alive" is then still "greater than
0", and rows can be marked in any order, or all at once. Pass two turns the marks into 0 and 1.

This is plain Numba. `_twopass_simd.py` is the same idea in vectors, for any rule and any edges.
"""

import numpy as np
from numba import int64, njit, prange
from numpy.typing import NDArray

DEAD = 0
ALIVE = 1
DYING = 2
NEWBORN = -1


@njit(parallel=True, nogil=True)
def step(board: NDArray[np.int8]) -> None:
    """Conway's Life on a board of 0s and 1s, with dead cells beyond its edges."""
    height, width = board.shape

    for row in prange(height):  # pass one: mark
        y = int64(row)  # `prange` counts in unsigned numbers, and `y - 1` may be -1

        # Count the live cells in each column of this row and the two beside it.
        column_sums = np.zeros(width + 2, np.int8)  # with an empty column at each end
        for near in range(max(y - 1, 0), min(y + 2, height)):
            for x in range(width):
                column_sums[x + 1] += board[near, x] > 0

        for x in range(width):
            cell = board[y, x]  # not yet marked, so 0 or 1
            neighbours = column_sums[x] + column_sums[x + 1] + column_sums[x + 2] - cell
            if_alive = ALIVE if 2 <= neighbours <= 3 else DYING
            if_dead = NEWBORN if neighbours == 3 else DEAD
            board[y, x] = if_alive if cell == ALIVE else if_dead

    for row in prange(height):  # pass two: resolve
        for x in range(width):
            cell = board[row, x]
            board[row, x] = (cell == ALIVE) | (cell == NEWBORN)
