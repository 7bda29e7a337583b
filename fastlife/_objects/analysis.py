"""Running a plane until it is proved to have settled, or is seen to grow.

The proof is tried at generations that double. Between them the engines run as fast as they can,
except for a stretch of counting while the population rises. Growth found there is only believed for
as long as it predicts the population at each later try.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastlife._convert.sparse import Sparse
from fastlife._convert.windows import unpack_bits
from fastlife._kernels.ash.cells import ROW, WIDEST
from fastlife._kernels.ash.phases import settled_pieces
from fastlife._kernels.infinite.quadtree.frozen import Tree
from fastlife._model.aliases import Ints
from fastlife._model.rule import Rule
from fastlife._patterns import shaping
from fastlife._patterns.on_plane import OnPlane
from fastlife._patterns.sampling import Recorder

from .growth import LONGEST_RUN, Growth, linear_growth
from .naming import code_of, objects_in, periodic

MOST_CELLS, _MOST_GAIN = 1 << 17, 8  # a pattern has exploded when it is past both
_MOST_LISTED = 1 << 24
_FIRST_STRETCH = 128


class Analysis(NamedTuple):
    """What a pattern becomes. Generations count from the one that was analysed."""

    settled: bool  # into still lifes, oscillators and spaceships that never meet again
    lifespan: int | None  # the first generation from which the population is periodic
    population: int | None  # at that generation
    objects: Counter[str] | None  # their apgcodes
    growth: str | None  # the `yl` code of a pattern that grows linearly


Analysis.__module__ = "fastlife"


class Outcome(NamedTuple):
    """How a run ended."""

    pieces: list[tuple[Ints, int]] | None  # if it settled: each shape and its count
    growth: str | None

    def objects(self, rule: Rule) -> Counter[str]:
        """Those of the pieces, commonest first."""
        objects = Counter[str]()
        for cells, count in self.pieces or ():
            objects.update({code: count * n for code, n in objects_in(cells, rule).items()})
        return ranked(objects)


def ranked(counts: Counter[str]) -> Counter[str]:
    """The same counts, from the largest down, and then by name."""
    return Counter(dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))


def _fits(plane: OnPlane) -> bool:
    return plane.count() <= _MOST_LISTED and max(plane.shape) <= WIDEST


def _check(plane: OnPlane) -> None:
    if not _fits(plane):
        raise ValueError("a pattern to be analysed is limited to 2^24 cells, and to 2^30 across")


def _listed(plane: OnPlane) -> Ints:
    rows, places, words, _, _ = Sparse.of_blocks(plane.blocks())
    word, bit = np.nonzero(unpack_bits(words[:, None]))
    return (rows * ROW + 64 * places)[word] + bit


def _populations(plane: OnPlane, generations: int) -> Iterator[Ints]:
    """Those of the next generations, a few at a time, leaving the plane alone."""
    twin = OnPlane(plane.rule, "tiles", plane.max_memory, 0)
    twin.edit(None, plane.blocks())
    recorder = Recorder(twin, 1, activity=False)
    yield recorder.counts()[:, 0]
    while twin.generation < generations:
        yield recorder.advance(generations - twin.generation, 1)[:, 0]


def _look(plane: OnPlane, generations: int, most: int) -> Growth | None:
    """The growth in the next generations, counting no further than some population."""
    counted = []
    for populations in _populations(plane, min(generations, LONGEST_RUN)):
        counted.append(populations)
        if populations.max(initial=0) > most:
            return None
    return linear_growth(plane.generation, np.concatenate(counted))


def _of_source(plane: OnPlane, growth: Growth, most: int) -> Growth:
    """The same growth without the oscillators behind a puffer, which would alter its code."""
    before, laps = plane.tree(), 4 * growth.period
    plane.step(laps, 1)
    source = shaping.reshaped(plane, Tree.combined, before, lambda now, then: now & ~then)
    source.step(laps, 1)
    own = _look(source, laps + _FIRST_STRETCH, most)
    return own if own and own.rate == growth.rate else growth


def outcome_of(plane: OnPlane, generations: int, most_work: float = math.inf) -> Outcome:
    """Step a plane, on one thread, until its end is known or so many generations have passed.

    Unless it grows linearly, it is given up once it explodes, or once its age times its population
    passes `most_work`.
    """
    start, before = plane.generation, plane.count()
    most, growth, due = max(MOST_CELLS, _MOST_GAIN * before), None, 0
    while True:
        now, count = plane.generation - start, plane.count()
        if growth and growth.population(plane.generation) != count:
            growth = None
        if not growth and (count > most or count * now > most_work):
            return Outcome(None, None)
        if now == due:
            if not growth and _fits(plane):
                work = (1 << 14) + 32 * count + 8 * now + now**2 // 4096
                if (pieces := settled_pieces(_listed(plane), plane.rule, work)) is not None:
                    return Outcome(pieces, None)
            if now == generations:
                return Outcome(None, growth and _of_source(plane, growth, most).code)
            due = min(now + max(now, _FIRST_STRETCH), generations)
            if not growth and count > before:
                growth = _look(plane, (due - now) // 2, most)
            before = count
        plane.step(due - now if growth else min(due - now, max(due // 8, _FIRST_STRETCH)), 1)


def _lifespan(start: OnPlane, end: int, pieces: list[tuple[Ints, int]]) -> tuple[int, int]:
    """When the population became that of the pieces found at `end`, and what it was then."""
    by_period: dict[int, Ints] = {}
    for cells, count in pieces:
        sizes = count * np.array(list(map(len, periodic(cells, start.rule).frames)), np.int64)
        by_period[len(sizes)] = by_period.get(len(sizes), 0) + sizes

    def settled(times: Ints) -> Ints:
        return sum((sizes[(times - end) % len(sizes)] for sizes in by_period.values()), 0 * times)

    now = lifespan = 0
    for populations in _populations(start, end):
        times = np.arange(now, now := now + len(populations), dtype=np.int64)
        lifespan = int((times[populations != settled(times)] + 1).max(initial=lifespan))
    return lifespan, int(settled(np.full(1, lifespan, np.int64))[0])


def analyse(plane: OnPlane, generations: int) -> Analysis:
    """What a plane becomes within so many generations. It is left alone."""
    _check(plane)
    outcome = outcome_of(later := plane.copy(), generations)
    if outcome.pieces is None:
        return Analysis(False, None, None, None, outcome.growth)
    lifespan, population = _lifespan(plane, later.generation - plane.generation, outcome.pieces)
    return Analysis(True, lifespan, population, outcome.objects(plane.rule), None)


def apgcode(plane: OnPlane) -> str | None:
    """The code of a plane that returns as a whole."""
    _check(plane)
    return code_of(_listed(plane), plane.rule)
