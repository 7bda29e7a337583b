"""Patterns as sorted lists of cells, which suit small things that are far apart.

A cell is one number, `row * ROW + column`, and either coordinate may be negative. So a sorted list
is in reading order, a displacement is a number of the same kind, and moving a cell is an addition.
Two lists have the same *shape* if one is the other moved.

A pattern's *fate* is what it does when it runs alone: it returns to its first shape, or it dies,
or it has done neither so far.
"""

from typing import Any, TypeAlias

import numpy as np

from fastlife._kernels.circuits.tables import OUTCOMES
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._model.aliases import Ints, Words

ROW = 1 << 32
WIDEST = 1 << 30  # the greatest height or width of a pattern, in cells
NO_CELL = 1 << 62  # pads a list that has to have a fixed length
_PAST_THE_END = (1 << 62) | (1 << 61)  # sorts after every cell, even when it is moved by a row

FATE = np.dtype(
    [
        ("period", np.int64),  # or DIES, or 0 if the pattern has not returned so far
        ("displacement", np.int64),  # over one period; it is 0 unless the pattern is a spaceship
        # The box that holds every generation before the return. It is measured from the
        # pattern's first cell, and includes both ends.
        ("top", np.int64),
        ("left", np.int64),
        ("bottom", np.int64),
        ("right", np.int64),
        ("generations", np.int64),  # how many have been stepped
        ("work", np.int64),  # the sum of their populations
    ],
    align=True,
)
Fate: TypeAlias = Any  # one FATE record. Compiled code reads `fate.period`, Python `fate["period"]`
DIES = -1

# A 3 × 3 neighbourhood is nine bits in reading order, with the top left cell in the highest.
_WITHOUT_RIGHT_COLUMN = 0b110_110_110


def coordinates_of(cells: Any) -> tuple[Any, Any]:
    """The row and column of a cell or a displacement, or of an array of them."""
    row = (cells + ROW // 2) >> 32
    return row, cells - row * ROW


row_and_column = inline(coordinates_of)  # the same, for compiled code


@inline
def _cell_at(cells: Ints, index: int) -> int:
    return peek(cells, index) if index < len(cells) else _PAST_THE_END


@helper
def step(cells: Ints, rule: Words, after: Ints) -> int:
    """Write the next generation into `after`, and return its population.

    If that is not less than the length of `after`, there was no room, and the cells are of no use.

    A 3 × 3 neighbourhood slides along each row, and jumps ahead whenever it is empty. Three
    indices into the list supply its right-hand column: one each for the row above, the row
    itself and the row below.
    """
    upper = 0
    middle = 0
    lower = 0
    count = 0
    neighbourhood = 0
    right = 0  # the cell to the right of the neighbourhood's centre
    while True:
        # The next live cell of each row, moved to the middle row so that they can be compared.
        next_upper = _cell_at(cells, upper) + ROW
        next_middle = _cell_at(cells, middle)
        next_lower = _cell_at(cells, lower) - ROW

        neighbourhood = (neighbourhood << 1) & _WITHOUT_RIGHT_COLUMN
        right = right + 1 if neighbourhood else min(next_upper, next_middle, next_lower)
        if right >= _PAST_THE_END - ROW:
            return count

        upper_alive = int(next_upper == right)
        middle_alive = int(next_middle == right)
        lower_alive = int(next_lower == right)
        neighbourhood |= (upper_alive << 6) | (middle_alive << 3) | lower_alive
        upper += upper_alive
        middle += middle_alive
        lower += lower_alive

        # To avoid a branch, the centre is always written. It is overwritten unless it lives.
        poke(after, min(count, len(after) - 1), right - 1)
        outcomes = peek(rule, OUTCOMES + (neighbourhood >> 6))
        count += (outcomes >> (neighbourhood & 63)) & 1


@inline
def same_shape(a: Ints, b: Ints) -> bool:
    """Whether two lists of cells differ only in where they are."""
    if len(a) != len(b):
        return False
    differences = 0
    for n in range(len(a)):
        offset_in_a = peek(a, n) - peek(a, 0)
        offset_in_b = peek(b, n) - peek(b, 0)
        differences |= offset_in_a ^ offset_in_b
    return not differences


@helper
def find_fate(
    cells: Ints, rule: Words, most_generations: int, most_work: int, scratch: Ints, fate: Fate
) -> None:
    """Fill in a pattern's fate, by running it until it returns, dies or reaches a limit.

    Generations are written to the two halves of `scratch` in turn, so outgrowing one half also
    ends the run.
    """
    fate.period = 0
    fate.displacement = 0
    fate.top = fate.left = fate.bottom = fate.right = 0
    fate.generations = 0
    fate.work = 0

    half = len(scratch) // 2
    current = cells
    while fate.generations < most_generations and fate.work < most_work and not fate.period:
        for cell in current:
            row, column = row_and_column(cell - cells[0])
            fate.top = min(fate.top, row)
            fate.left = min(fate.left, column)
            fate.bottom = max(fate.bottom, row)
            fate.right = max(fate.right, column)

        start = (fate.generations % 2) * half
        after = scratch[start : start + half]
        population = step(current, rule, after)
        if population >= half:
            return
        fate.generations += 1
        fate.work += len(current)
        current = after[:population]

        if not population:
            fate.period = DIES
        elif same_shape(current, cells):
            fate.period = fate.generations
            fate.displacement = current[0] - cells[0]
