"""Patterns as sorted lists of cells, which suit small things that are far apart.

A cell is one number, `row * ROW + column`, so a list is in reading order and moving is adding.
"""

from typing import Any

from fastlife._kernels.circuits.tables import OUTCOMES
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Ints, Words

ROW = 1 << 32
WIDEST = 1 << 30  # a pattern's height or width
_BEYOND = 1 << 62 | 1 << 61

# What becomes of a pattern that is left alone. Its box holds every generation before its return,
# measured from its first cell and with the ends included. `WORK` is the cells in those.
PERIOD, SHIFT, TOP, LEFT, BOTTOM, RIGHT, TRIED, WORK, FATE = range(9)
DIES = -1  # in place of a period, which is otherwise 0 if there is none so far


def _place(cell: Any) -> tuple[Any, Any]:
    """The row and column of a cell or a move, or of an array of them."""
    row = cell + ROW // 2 >> 32
    return row, cell - row * ROW


places, place = _place, inline(_place)


@inline
def _at(cells: Ints, n: int) -> int:
    return peek(cells, n) if n < len(cells) else _BEYOND


@helper
def step(cells: Ints, rule: Words, after: Ints) -> int:
    """Write the next generation, and return its length, which may be more than there is room for.

    A 3 × 3 square slides along the rows. Three places in the list feed its right-hand column.
    """
    upper = middle = lower = count = square = right = 0
    while True:
        a, b, c = _at(cells, upper) + ROW, _at(cells, middle), _at(cells, lower) - ROW
        square = square << 1 & 0b110110110
        right = right + 1 if square else min(a, b, c)
        if right >= _BEYOND - ROW:
            return count
        square |= int(a == right) << 6 | int(b == right) << 3 | int(c == right)
        upper, middle, lower = upper + (a == right), middle + (b == right), lower + (c == right)
        poke(after, min(count, len(after) - 1), right - 1)
        count += peek(rule, OUTCOMES + (square >> 6)) >> (square & 63) & 1


@inline
def same_shape(a: Ints, b: Ints) -> bool:
    """Whether two lists differ only in where they are."""
    if len(a) != len(b):
        return False
    differ = 0
    for n in range(len(a)):
        differ |= peek(a, n) - peek(a, 0) ^ peek(b, n) - peek(b, 0)
    return not differ


@helper
def follow(cells: Ints, rule: Words, longest: int, work: int, scratch: Ints, fate: Ints) -> None:
    """Run until a pattern returns or dies, or for so many generations or cells in all."""
    now, half = cells, len(scratch) // 2
    fate[:FATE] = 0
    while fate[TRIED] < longest and fate[WORK] < work and not fate[PERIOD]:
        for cell in now:
            row, column = place(cell - cells[0])
            fate[TOP], fate[LEFT] = min(fate[TOP], row), min(fate[LEFT], column)
            fate[BOTTOM], fate[RIGHT] = max(fate[BOTTOM], row), max(fate[RIGHT], column)
        after = scratch[fate[TRIED] % 2 * half :][:half]
        count = step(now, rule, after)
        if count >= half:
            return
        fate[TRIED], fate[WORK], now = fate[TRIED] + 1, fate[WORK] + len(now), after[:count]
        if not count:
            fate[PERIOD] = DIES
        elif same_shape(now, cells):
            fate[PERIOD], fate[SHIFT] = fate[TRIED], now[0] - cells[0]
