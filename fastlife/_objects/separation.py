"""Splitting a periodic pattern into sets of islands that each run alone as they do together.

A live cell's neighbours are all in its own island, and so are those of a cell about to be born. So
leaving out other islands can go wrong in only one way: a birth that they were preventing.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from fastlife._kernels.ash.cells import ROW
from fastlife._kernels.ash.phases import Film
from fastlife._model.aliases import Ints
from fastlife._model.rule import Rule

_MOST_SETS, _MOST_TRIES = 4, 100_000
_AROUND = np.array([y * ROW + x for y in (-1, 0, 1) for x in (-1, 0, 1)], np.int64)

# Some islands round a dead cell, and those subsets of them that would bring it to life.
Hazard = tuple[tuple[int, ...], frozenset[frozenset[int]]]


def _squares(cells: Ints, islands: Ints) -> list[list[int]]:
    """The island, or -1, at the nine places of each square that has cells of several."""
    places = np.unique(cells[:, None] + _AROUND)[:, None] + _AROUND
    found = np.searchsorted(cells, places).clip(max=len(cells) - 1)
    squares = np.where(cells[found] == places, islands[found], -1)
    return squares[((squares >= 0) & (squares < squares.max(1, keepdims=True))).any(1)].tolist()


def _hazards(film: Film, rule: Rule) -> set[Hazard]:
    hazards, table = set(), rule.table
    for square in {tuple(s) for s in itertools.chain(*map(_squares, film.frames, film.islands))}:
        near = tuple(sorted({*square} - {-1}))
        births = frozenset(
            frozenset(some)
            for size in range(1, len(near))
            for some in itertools.combinations(near, size)
            if table >> sum(256 >> n for n, island in enumerate(square) if island in some) & 1
        )
        if births:
            hazards.add((near, births))
    return hazards


def _is_safe(hazard: Hazard, sets: Sequence[int]) -> bool:
    near, births = hazard
    return all(frozenset(n for n in near if sets[n] == sets[one]) not in births for one in near)


def _knots(count: int, hazards: set[Hazard]) -> list[int]:
    """Sets that have no hazard in common."""
    sets = np.arange(count, dtype=np.int64)
    for near, _ in hazards:
        sets[np.isin(sets, sets[list(near)])] = sets[list(near)].min()
    return sets.tolist()


def _colourings(count: int, hazards: set[Hazard], most: int) -> Iterator[list[int]]:
    """The safe ways into at most so many sets, as far as a bounded search finds them."""
    ending: list[list[Hazard]] = [[] for _ in range(count)]
    for hazard in hazards:
        ending[hazard[0][-1]].append(hazard)
    waiting = [[0]]
    for _ in range(_MOST_TRIES):
        if not waiting:
            return
        sets = waiting.pop()
        if not all(_is_safe(hazard, sets) for hazard in ending[len(sets) - 1]):
            continue
        if len(sets) == count:
            yield sets
        else:
            waiting += ([*sets, n] for n in reversed(range(min(most, max(sets) + 2))))


def split(film: Film, rule: Rule) -> list[Ints]:
    """The cells of several parts, which may split again; or of just one, if it is an object."""
    cells, islands = film.frames[0], film.islands[0]
    if (count := int(islands.max()) + 1) > 1:
        hazards, each = _hazards(film, rule), list(range(count))
        ways = itertools.chain(
            [each if all(_is_safe(hazard, each) for hazard in hazards) else _knots(count, hazards)],
            *(_colourings(count, hazards, most) for most in range(2, _MOST_SETS + 1)),
        )
        for sets in filter(any, ways):
            own = np.take(sets, islands)
            return [cells[own == one] for one in set(sets)]
    return [cells]
