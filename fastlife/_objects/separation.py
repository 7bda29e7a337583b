"""Splitting a pseudo-object into groups of islands that each run alone as they do together.

A live cell's neighbours are all in its own island, and so are those of a cell that is about to be
born. So leaving out other islands can go wrong in only one way: they were preventing a birth.

Each dead cell where that could happen gives a *constraint* on the islands around it. A *grouping*
is a list with a group number for each island, and the task is to find one that has more than one
group and satisfies every constraint. That is much like colouring a graph.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastlife._kernels.ash.cells import ROW
from fastlife._kernels.ash.phases import Phases
from fastlife._model.aliases import Ints
from fastlife._model.rule import Rule

_MOST_GROUPS = 4  # this is part of the definition of an object
_MOST_TRIES = 100_000  # steps of one backtracking search, which could take exponential time

_NO_ISLAND = -1  # marks a dead cell
_NEIGHBOURHOOD = np.array([y * ROW + x for y in (-1, 0, 1) for x in (-1, 0, 1)], np.int64)


class _Constraint(NamedTuple):
    """What keeps one dead cell dead."""

    islands: tuple[int, ...]  # those around the cell, in order
    births: frozenset[frozenset[int]]  # the subsets of them that would bring it to life if alone

    def allows(self, grouping: list[int]) -> bool:
        """Whether no group would bring the cell to life if it ran alone."""
        for group in {grouping[island] for island in self.islands}:
            members = frozenset(island for island in self.islands if grouping[island] == group)
            if members in self.births:
                return False
        return True


def split(phases: Phases, rule: Rule) -> list[Ints]:
    """The cells of a pattern's parts, which may split again. An object has just one part."""
    cells = phases.cells[0]
    islands = phases.islands[0]
    island_count = int(islands.max()) + 1
    if island_count == 1:
        return [cells]
    for grouping in _groupings(island_count, _constraints(phases, rule)):
        groups = set(grouping)
        if len(groups) > 1:
            group_of_cell = np.take(grouping, islands)
            return [cells[group_of_cell == group] for group in groups]
    return [cells]


def _shared_neighbourhoods(cells: Ints, islands: Ints) -> list[list[int]]:
    """The 3 × 3 neighbourhoods that have cells of several islands, as nine island numbers each."""
    centres = np.unique(cells[:, None] + _NEIGHBOURHOOD)
    positions = centres[:, None] + _NEIGHBOURHOOD
    indices = np.searchsorted(cells, positions).clip(max=len(cells) - 1)
    alive = cells[indices] == positions
    neighbourhoods = np.where(alive, islands[indices], _NO_ISLAND)
    highest = neighbourhoods.max(axis=1, keepdims=True)
    shared = (alive & (neighbourhoods < highest)).any(axis=1)
    return neighbourhoods[shared].tolist()


def _is_born(neighbourhood: tuple[int, ...], islands: tuple[int, ...], table: int) -> bool:
    """Whether a neighbourhood's centre comes to life if only some of its islands are there."""
    index = sum(256 >> n for n, island in enumerate(neighbourhood) if island in islands)
    return bool((table >> index) & 1)


def _constraints(phases: Phases, rule: Rule) -> set[_Constraint]:
    """The constraints from every phase."""
    neighbourhoods: set[tuple[int, ...]] = set()
    for cells, labels in zip(phases.cells, phases.islands, strict=True):
        neighbourhoods.update(map(tuple, _shared_neighbourhoods(cells, labels)))

    table = rule.truth_table
    constraints = set()
    for neighbourhood in neighbourhoods:
        islands = tuple(sorted(set(neighbourhood) - {_NO_ISLAND}))
        births = frozenset(
            frozenset(subset)
            for size in range(1, len(islands))
            for subset in itertools.combinations(islands, size)
            if _is_born(neighbourhood, subset, table)
        )
        if births:
            constraints.add(_Constraint(islands, births))
    return constraints


def _groupings(island_count: int, constraints: set[_Constraint]) -> Iterator[list[int]]:
    """Groupings that satisfy the constraints, starting with those that are quickest to find."""
    all_apart = list(range(island_count))
    if all(constraint.allows(all_apart) for constraint in constraints):
        yield all_apart
    yield _connected_components(island_count, constraints)
    for most_groups in range(2, _MOST_GROUPS + 1):
        yield from _backtrack(island_count, constraints, most_groups)


def _connected_components(island_count: int, constraints: set[_Constraint]) -> list[int]:
    """The finest grouping that keeps all the islands of each constraint together."""
    grouping = np.arange(island_count, dtype=np.int64)
    for constraint in constraints:
        groups = grouping[list(constraint.islands)]
        grouping[np.isin(grouping, groups)] = groups.min()
    return grouping.tolist()


def _backtrack(
    island_count: int, constraints: set[_Constraint], most_groups: int
) -> Iterator[list[int]]:
    """The groupings into at most so many groups, as far as a bounded search finds them."""
    # Islands are given groups in order, so a constraint is tested when its last island gets one.
    by_last_island: list[list[_Constraint]] = [[] for _ in range(island_count)]
    for constraint in constraints:
        by_last_island[constraint.islands[-1]].append(constraint)

    waiting = [[0]]
    for _ in range(_MOST_TRIES):
        if not waiting:
            return
        grouping = waiting.pop()
        if not all(constraint.allows(grouping) for constraint in by_last_island[len(grouping) - 1]):
            continue
        if len(grouping) == island_count:
            yield grouping
            continue
        # The next island joins one of the groups so far, or starts a new one.
        groups_so_far = max(grouping) + 1
        for group in reversed(range(min(groups_so_far + 1, most_groups))):
            waiting.append([*grouping, group])
