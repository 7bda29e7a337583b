"""The classic solution: update a board in place, in two passes, with no second board.

Pass one marks each cell that flips: a dying cell becomes 2 and a newborn cell -1. "Was alive" is
then still "greater than 0", so a mark never changes what a neighbour counts, and rows can be
marked in any order, or all at once. Pass two turns the marks into 0 and 1.

The board is a signed-integer view of the caller's own array, and `one` is how a live cell looks
through that view: 1, or the bits of 1.0, or either with its bytes swapped. It is always positive.
The inner loops have no branches and stay in 8 bits, so the compiler vectorises them.
"""

import functools

import numpy as np
from numpy import int32, uint8
from numpy.typing import NDArray

from fastlife._model.aliases import Cells
from fastlife._model.edges import Edges
from fastlife._model.rule import LIFE, Rule

from . import tuning
from .machine.jit import inline
from .machine.threads import prange, with_twin

DYING, NEWBORN = 2, -1


@functools.lru_cache(maxsize=1024)
def rule_mask(rule: Rule) -> int:
    """A rule as the kernel takes it: a bit for each state and number of neighbours."""
    return sum(rule.lives(alive, n) << 9 * alive + n for alive in (0, 1) for n in range(9))


_LIFE = rule_mask(LIFE)


@inline
def _mark_row(
    board: Cells, r: int, columns: NDArray[np.uint8], rule: int, wrap: tuple[bool, bool]
) -> None:
    height, width = board.shape
    above, row, below = board[r - 1], board[r], board[r + 1 - height]  # the indices wrap
    has_above, has_below = wrap[0] or r > 0, wrap[0] or r + 1 < height

    # Count the live cells in each column of three. Three such counts make a neighbourhood.
    for c in range(width):
        outer = uint8(uint8((above[c] > 0) & has_above) + uint8((below[c] > 0) & has_below))
        columns[c + 1] = uint8(outer + uint8(row[c] > 0))
    columns[0], columns[width + 1] = columns[width] * wrap[1], columns[1] * wrap[1]

    dying, newborn = board.dtype.type(DYING), board.dtype.type(NEWBORN)
    if rule == _LIFE:
        for c in range(width):
            cell, total = row[c], uint8(uint8(columns[c] + columns[c + 1]) + columns[c + 2])
            alive, lives = cell > 0, (total == 3) | ((total == 4) & (cell > 0))
            row[c] = cell if lives == alive else dying if alive else newborn
    else:
        for c in range(width):
            cell, total = row[c], uint8(uint8(columns[c] + columns[c + 1]) + columns[c + 2])
            alive = cell > 0
            lives = int32(rule << (31 - (total + 8 * alive) & 31)) < 0  # that bit, as the sign
            row[c] = cell if lives == alive else dying if alive else newborn


@inline
def _resolve_row(row: Cells, one: int) -> None:
    live, dead = row.dtype.type(one), row.dtype.type(0)
    for c in range(row.size):
        row[c] = live if (row[c] == NEWBORN) | (row[c] == live) else dead


@inline
def _has_strangers(row: Cells, one: int) -> bool:
    live, found = row.dtype.type(one), False
    for c in range(row.size):
        found |= (row[c] != 0) & (row[c] != live)
    return found


@with_twin
def update(
    threads: int, board: Cells, one: int, generations: int, rule: int, wrap: tuple[bool, bool]
) -> bool:
    """Advance a board. If any cell is neither 0 nor `one`, change nothing and return False."""
    height, width = board.shape
    bad_rows = 0
    for r in prange(height):
        bad_rows += _has_strangers(board[r], one)
    if bad_rows:
        return False

    scratch = np.empty(width + 2, uint8)
    for _ in range(generations):
        for r in prange(height):
            _mark_row(board, r, scratch if threads == 1 else np.empty_like(scratch), rule, wrap)
        for r in prange(height):
            _resolve_row(board[r], one)
    return True


def advance(
    board: Cells, one: int, generations: int, rule: Rule, edges: Edges, threads: int
) -> int:
    """Work briefly towards a count of generations. Returns how many, or -1 for a bad cell."""
    cost = tuning.BYTE_COST * len(board) * (board.shape[1] + tuning.SERIAL_ROW_COST)
    batch = tuning.pace(cost + tuning.BARRIER_COST * (threads > 1), generations)
    wrap = edges.wraps_down, edges.wraps_across
    return batch if update(threads, board, one, batch, rule_mask(rule), wrap) else -1
