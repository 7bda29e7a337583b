"""Counting the objects of a range of soups, on one thread."""

import threading
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from fastlife._convert.sparse import Sparse
from fastlife._kernels.ash import search
from fastlife._kernels.ash.fate_cache import ENTRIES, forget, shape_of
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.infinite.tile_array import VISIT_UPDATES
from fastlife._model.rule import Rule
from fastlife._patterns.on_plane import OnPlane

from .analysis import Outcome, outcome_of
from .naming import objects_in
from .soups import images_of, soup_of

# A soup's budget, which is well beyond what `search` settles by itself.
GENERATIONS, WORK, MEMORY = 1 << 17, 1 << 30, 1 << 25


@dataclass
class Haul:
    """What some soups gave, with soups known by their numbers. Hauls add up in any order."""

    soups: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[int]] = field(default_factory=dict)
    unsettled: dict[int, str | None] = field(default_factory=dict)

    def count(self, code: str, count: int, samples: list[int]) -> None:
        """Add some of one object, and soups that make it, among which -1 stands for none."""
        self.counts[code] += count
        soups = {*self.samples.get(code, ()), *samples} - {-1}
        self.samples[code] = sorted(soups)[: search.SAMPLES]

    def __iadd__(self, other: "Haul") -> "Haul":
        self.soups += other.soups
        self.unsettled |= other.unsettled
        for code, count in other.counts.items():
            self.count(code, count, other.samples[code])
        return self


class Searcher:
    """Searches the soups of one root, and remembers the shapes that it has met."""

    def __init__(self, root: str, symmetry: str, rule: Rule) -> None:
        self._root, self._symmetry, self._rule = root, symmetry, rule
        self._images = search.centred(images_of(root, symmetry))
        self._message, self._workshop = search.message_for(root.encode()), search.new_workshop()

    def haul(self, numbers: range, stopped: threading.Event | None = None) -> Haul:
        """Search some soups. Once stopped, it soon returns something of no use."""
        haul, number, visits = Haul(len(numbers)), numbers.start, 0
        while number < numbers.stop and not (stopped and stopped.is_set()):
            table = rule_table(self._rule, loops.TILE_ARRAY, visits * VISIT_UPDATES)
            number, left_out, visits = search.search(
                self._workshop, self._message, self._images, number, numbers.stop, table
            )
            if left_out:
                self._take_over(number - 1, haul)
            if search.is_crowded(self._workshop.catalogue):
                self._harvest(haul)
                forget(self._workshop.catalogue)
        rule_table(self._rule, loops.TILE_ARRAY, visits * VISIT_UPDATES)
        self._harvest(haul)
        return haul

    def _take_over(self, number: int, haul: Haul) -> None:
        plane = OnPlane(self._rule, "auto", MEMORY, 0)
        plane.edit(None, Sparse.of_cells(soup_of(f"{self._root}{number}", self._symmetry)).blocks())
        try:
            outcome = outcome_of(plane, GENERATIONS, WORK)
        except MemoryError:
            outcome = Outcome(None, None)
        if outcome.pieces is None:
            haul.unsettled[number] = outcome.growth
        for code, count in outcome.objects(self._rule).items():
            haul.count(code, count, [number])

    def _harvest(self, haul: Haul) -> None:
        w = self._workshop
        entries = np.flatnonzero(w.counts[: w.catalogue.counters[ENTRIES]]).tolist()
        found = zip(entries, w.counts[entries].tolist(), w.samples[entries].tolist(), strict=True)
        for entry, count, samples in found:
            for code, each in objects_in(shape_of(w.catalogue, entry), self._rule).items():
                haul.count(code, count * each, samples)
        w.counts[entries], w.samples[entries] = 0, -1
