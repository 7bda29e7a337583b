"""The 512 neighbourhoods of a cell, and the sets of them that rules name.

A neighbourhood's index is its nine cells in reading order, as a binary number, so each octal digit
is a row. A set of neighbourhoods is a `Table`: an integer with a bit for each index.
"""

import functools
import itertools
from collections.abc import Callable

Table = int

COUNT = 512
EVERY: Table = (1 << COUNT) - 1
CENTRE = 0o020
# For each of the nine cells, in reading order, the neighbourhoods in which it is alive.
CELLS: list[Table] = [
    sum(1 << index for index in range(COUNT) if index & (0o400 >> cell)) for cell in range(9)
]

# The neighbours that count, by the letter that ends a rule: Moore, von Neumann and hexagonal.
COUNTED = {"": 0o757, "V": 0o252, "H": 0o653}

# One of each of Hensel's classes, by its count of neighbours. Those above 4 are their complements.
_EXAMPLES = (
    "",
    "c400 e200",
    "a600 c500 e240 i202 k410 n401",
    "a640 c504 e250 i700 j610 k412 n604 q601 r602 y502",
    "a740 c505 e252 i606 j612 k614 n704 q641 r650 t702 w611 y605 z603",
)


@functools.cache
def by_count(counted: int) -> list[Table]:
    """For each count of some neighbours, the neighbourhoods of a dead cell that have it."""
    tables = [0] * (counted.bit_count() + 1)
    for index in range(COUNT):
        if not index & CENTRE:
            tables[(index & counted).bit_count()] |= 1 << index
    return tables


@functools.cache
def by_letter(count: int) -> dict[str, Table]:
    """One count's neighbourhoods of a dead cell, in classes that turn and flip into each other."""
    classes = {}
    for example in _EXAMPLES[min(count, 8 - count)].split():
        letter = example[0]
        index = int(example[1:], 8)
        if count > 4:
            index ^= COUNTED[""]
        table = 0
        for _ in range(4):  # quarter turns
            table |= (1 << index) | (1 << _transposed(index))
            index = _mirrored(_transposed(index))
        classes[letter] = table
    return classes


def of_cell(alive: int, table: Table) -> Table:
    """Some neighbourhoods of a dead cell, with that cell in this state."""
    return table << CENTRE if alive else table


def transposed(table: Table) -> Table:
    """The transposes of some neighbourhoods."""
    return _moved(table, _transposed)


def mirrored(table: Table) -> Table:
    """Some neighbourhoods, with left and right swapped."""
    return _moved(table, _mirrored)


@functools.lru_cache(maxsize=16)
def symmetries(table: Table) -> list[tuple[bool, int, int]]:
    """The turns and flips that change nothing: whether to transpose, and each axis's sign."""
    found = []
    for swap, down, across in itertools.product((False, True), (1, -1), (1, -1)):
        # Only left and right can be mirrored, so the rows are mirrored while they are transposed.
        moved = table if swap else transposed(table)
        if down < 0:
            moved = mirrored(moved)
        moved = transposed(moved)
        if across < 0:
            moved = mirrored(moved)
        if moved == table:
            found.append((swap, down, across))
    return found


def _moved(table: Table, move: Callable[[int], int]) -> Table:
    return sum(1 << move(index) for index in range(COUNT) if (table >> index) & 1)


def _transposed(index: int) -> int:
    cells = f"{index:09b}"
    return int(cells[::3] + cells[1::3] + cells[2::3], 2)


def _mirrored(index: int) -> int:
    left = index & 0o444
    middle = index & 0o222
    right = index & 0o111
    return (right << 2) | middle | (left >> 2)
