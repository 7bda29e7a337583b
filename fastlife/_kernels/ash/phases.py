"""One pattern at a time, from Python: its phases, its islands, and whether it has settled.

These functions allocate the arrays that the compiled code works in, and unpack its results.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine.jit import typed_once
from fastlife._model.aliases import Array, Ints, Words
from fastlife._model.rule import Rule

from .cells import FATE, ROW, find_fate
from .fate_cache import FateCache, new_cache, shape_of
from .islands import find_islands, phase_spacing
from .pieces import Pieces, new_pieces
from .proof import NOT_PROVED, prove

# Within these limits, a cell's number can hold every row of the phases when they are laid out.
_LONGEST_PERIOD = 1 << 14  # generations
_MOST_WORK = 1 << 26  # cells in all the phases together


class Phases(NamedTuple):
    """One period of a pattern that returns to its first shape."""

    cells: list[Ints]  # for each phase
    islands: list[Ints]  # for each phase, the number of the island that each cell is in
    moves: bool

    @property
    def period(self) -> int:
        """In generations."""
        return len(self.cells)


class Piece(NamedTuple):
    """A periodic shape in a pattern that has settled. It may consist of several objects."""

    cells: Ints
    copies: int


def _largest_population(cells: Ints) -> int:
    """The population that a pattern is given room to reach."""
    return 4 * len(cells) + (1 << 14)


@typed_once
def _find_fate(cells: Ints, rule: Words, scratch: Ints, fates: Array) -> None:
    find_fate(cells, rule, _LONGEST_PERIOD, _MOST_WORK, scratch, fates[0])


@typed_once
def _find_islands(cells: Ints, fates: Array, rule: Words, laid_out: Ints, pieces: Pieces) -> int:
    """Returns the spacing of the phases in `laid_out`."""
    find_islands(cells, fates[0], rule, laid_out, pieces)
    return phase_spacing(fates[0])


def phases_of(cells: Ints, rule: Rule) -> Phases | None:
    """The phases of some cells, or None if they do not return within the limits."""
    cells = cells - cells[0]
    table = rule_table(rule)
    fates = np.zeros(1, FATE)
    scratch = np.empty(2 * _largest_population(cells), np.int64)
    _find_fate(cells, table, scratch, fates)
    fate = fates[0]
    if fate["period"] <= 0:
        return None

    laid_out = np.empty(fate["work"] + 1, np.int64)
    pieces = new_pieces(fate["work"], tracks=False)
    spacing = _find_islands(cells, fates, table, laid_out, pieces)

    # Cut the list after the last row of each phase, and move each phase back to where it belongs.
    offsets = spacing * np.arange(fate["period"], dtype=np.int64)
    end_of_last_row = fate["bottom"] * ROW + ROW // 2
    ends = np.searchsorted(laid_out[:-1], offsets + end_of_last_row)
    moved = np.split(laid_out, ends)[:-1]
    return Phases(
        cells=[phase - offset for phase, offset in zip(moved, offsets, strict=True)],
        islands=np.split(pieces.labels, ends)[:-1],
        moves=bool(fate["displacement"]),
    )


@typed_once
def _prove(cells: Ints, rule: Words, budget: int, cache: FateCache, pieces: Pieces) -> int:
    return prove(cells, rule, _LONGEST_PERIOD, budget, cache, pieces)


def settled_pieces(cells: Ints, rule: Rule, budget: int) -> list[Piece] | None:
    """The pieces that a pattern consists of for ever, or None if so much work cannot prove that."""
    room = _largest_population(cells)
    cache = new_cache(entries=room, store_size=16 * room, largest_population=room)
    pieces = new_pieces(len(cells))
    count = _prove(cells, rule_table(rule), min(budget, _MOST_WORK), cache, pieces)
    if count == NOT_PROVED:
        return None
    entries, copies = np.unique(pieces.entries[:count], return_counts=True)
    return [Piece(shape_of(cache, entry), int(n)) for entry, n in zip(entries, copies, strict=True)]
