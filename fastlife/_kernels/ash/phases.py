"""One pattern at a time, from Python: its generations, its islands, and whether it has settled."""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine.jit import typed_once
from fastlife._model.aliases import Ints, Words
from fastlife._model.rule import Rule

from .cells import BOTTOM, FATE, PERIOD, ROW, SHIFT, WORK, follow
from .fate_cache import Catalogue, new_catalogue, shape_of
from .islands import find_islands, halo_map
from .pieces import Pieces, new_pieces
from .proof import prove

# Within these a film, however tall its frames, has rows that a cell's number can hold.
LONGEST, MOST_WORK = 1 << 14, 1 << 26
_GROWTH, _SPARE = 4, 1 << 14  # room for a pattern to be larger than it is now


class Film(NamedTuple):
    """One period of a pattern that returns."""

    frames: list[Ints]  # the cells of each generation
    islands: list[Ints]  # and the island that each is in
    moves: bool


@typed_once
def _follow(cells: Ints, rule: Words, scratch: Ints, fate: Ints) -> None:
    follow(cells, rule, LONGEST, MOST_WORK, scratch, fate)


@typed_once
def _film(cells: Ints, fate: Ints, rule: Words, film: Ints, p: Pieces) -> int:
    find_islands(cells, fate, rule, film, p)
    return halo_map(fate)


def film_of(cells: Ints, rule: Rule) -> Film | None:
    """The film of some cells, unless they do not return within the limits."""
    cells, fate, table = cells - cells[0], np.zeros(FATE, np.int64), rule_table(rule)
    _follow(cells, table, np.empty(2 * (_GROWTH * len(cells) + _SPARE), np.int64), fate)
    if fate[PERIOD] <= 0:
        return None
    film, pieces = np.empty(fate[WORK] + 1, np.int64), new_pieces(fate[WORK], tracks=False)
    starts = _film(cells, fate, table, film, pieces) * np.arange(fate[PERIOD], dtype=np.int64)
    ends = np.searchsorted(film[:-1], starts + fate[BOTTOM] * ROW + ROW // 2)
    frames = [frame - start for frame, start in zip(np.split(film, ends), starts, strict=False)]
    return Film(frames, np.split(pieces.numbers, ends)[:-1], bool(fate[SHIFT]))


@typed_once
def _prove(cells: Ints, rule: Words, work: int, c: Catalogue, p: Pieces) -> int:
    return prove(cells, rule, LONGEST, work, c, p)


def settled_pieces(cells: Ints, rule: Rule, work: int) -> list[tuple[Ints, int]] | None:
    """The shapes that a pattern is for ever, each with its count, if so much work proves that."""
    room = _GROWTH * len(cells) + _SPARE
    catalogue, pieces = new_catalogue(room, 16 * room, room), new_pieces(len(cells))
    count = _prove(cells, rule_table(rule), min(work, MOST_WORK), catalogue, pieces)
    if count < 0:
        return None
    entries, counts = np.unique(pieces.entries[:count], return_counts=True)
    return [(shape_of(catalogue, e), int(n)) for e, n in zip(entries, counts, strict=True)]
