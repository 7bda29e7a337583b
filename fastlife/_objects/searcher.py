"""Counting the objects of a range of soups, on one thread.

The compiled search settles nearly every soup, and counts its ash by shape. This module turns those
shapes into apgcodes. It also takes over the rare soup that passes one of that search's limits, and
analyses it on an infinite plane with the same proof.
"""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fastlife._convert.sparse import Sparse
from fastlife._kernels.ash import fate_cache, seeding
from fastlife._kernels.ash.search import search
from fastlife._kernels.ash.workspace import NO_SOUP, SAMPLES, new_workspace
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.infinite.tile_array import VISIT_UPDATES
from fastlife._model.rule import Rule
from fastlife._patterns.on_plane import OnPlane

from .analysis import Outcome, outcome_of
from .naming import objects_in
from .soups import images_of, soup_of

# A soup that passes one of these counts as unsettled. They are well beyond the limits of the
# compiled search, so it makes no difference which of the two settles a soup.
_MOST_GENERATIONS = 1 << 17
_MOST_WORK = 1 << 30  # its age times its population
_MOST_MEMORY = 1 << 25  # bytes


@dataclass
class Haul:
    """What some soups gave, with soups known by their numbers. Hauls add up in any order."""

    soups: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # of each apgcode
    samples: dict[str, list[int]] = field(default_factory=dict)  # the first soups that make each
    unsettled: dict[int, str | None] = field(default_factory=dict)  # each with its growth, if any

    def add_object(self, code: str, count: int, soups: Iterable[int]) -> None:
        """Add copies of one object, and some soups that make it. NO_SOUP is ignored."""
        self.counts[code] += count
        known = {*self.samples.get(code, ()), *soups} - {NO_SOUP}
        self.samples[code] = sorted(known)[:SAMPLES]

    def add_haul(self, other: "Haul") -> None:
        """Add all that some other soups gave."""
        self.soups += other.soups
        self.unsettled |= other.unsettled
        for code, count in other.counts.items():
            self.add_object(code, count, other.samples[code])


class Searcher:
    """Searches the soups whose seeds start with one root, and remembers the shapes that it sees."""

    def __init__(self, root: str, symmetry: str, rule: Rule) -> None:
        self._root = root
        self._symmetry = symmetry
        self._rule = rule
        self._images = seeding.image_bits(images_of(root, symmetry))
        self._seed = seeding.seed_buffer(root.encode())
        self._space = new_workspace()

    def haul(self, numbers: range, stopped: threading.Event | None = None) -> Haul:
        """Search some soups. Once `stopped` is set, this soon returns a haul that is of no use."""
        haul = Haul(soups=len(numbers))
        table = rule_table(self._rule)
        number = numbers.start
        while number < numbers.stop and not (stopped and stopped.is_set()):
            number, left_uncounted, visits = search(
                self._space, self._seed, self._images, number, numbers.stop, table
            )
            # A rule gets a circuit of its own once enough work has been reported for it.
            table = rule_table(self._rule, loops.TILE_ARRAY, visits * VISIT_UPDATES)
            if left_uncounted:
                self._analyse_on_plane(number - 1, haul)
            if fate_cache.is_nearly_full(self._space.cache):
                self._move_counts_to(haul)
                fate_cache.clear(self._space.cache)
        self._move_counts_to(haul)
        return haul

    def _analyse_on_plane(self, number: int, haul: Haul) -> None:
        """Add a soup that the compiled search could not settle."""
        cells = soup_of(f"{self._root}{number}", self._symmetry)
        plane = OnPlane(self._rule, "auto", _MOST_MEMORY, 0)
        plane.edit(None, Sparse.of_cells(cells).blocks())
        try:
            outcome = outcome_of(plane, _MOST_GENERATIONS, _MOST_WORK)
        except MemoryError:
            outcome = Outcome()
        if outcome.pieces is None:
            haul.unsettled[number] = outcome.growth
        for code, count in outcome.objects(self._rule).items():
            haul.add_object(code, count, [number])

    def _move_counts_to(self, haul: Haul) -> None:
        """Add the objects of each shape that the search has counted, and reset those counts."""
        space = self._space
        entries_used = space.cache.counters[fate_cache.ENTRIES_USED]
        entries = np.flatnonzero(space.counts[:entries_used]).tolist()
        counts = space.counts[entries].tolist()
        samples = space.samples[entries].tolist()
        for entry, copies, soups in zip(entries, counts, samples, strict=True):
            shape = fate_cache.shape_of(space.cache, entry)
            for code, count in objects_in(shape, self._rule).items():
                haul.add_object(code, copies * count, soups)
        space.counts[entries] = 0
        space.samples[entries] = NO_SOUP
