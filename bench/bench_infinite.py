"""Patterns on the infinite plane, and loading them, beside Golly and lifelib."""

import contextlib
import functools
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

import fastlife

from . import internals, programs
from .boards import population_on_plane, soup
from .contenders import require
from .harness import Trial, threads_label, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale, cases

row = functools.partial(Row, Subject.PLANE)

GOLLY_PATTERNS = Path(os.environ.get("GOLLY_PATTERNS", "/usr/share/golly/Patterns"))
QUICKLIFE_MOST_GENERATIONS = 2**30  # for finding out whether it has a chance


class Job(NamedTuple):
    """An RLE file, how far to run it, and the right population at the end."""

    path: Path
    generations: int
    population: int


def _universe(job: Job, threads: int | None = 1) -> Trial:
    def advance(universe: fastlife.Universe) -> int:
        universe.step(job.generations, threads=threads)
        return universe.population

    run = timing(lambda: fastlife.load(job.path), advance, read=int)
    return Trial("Universe", run, job.population, threads=threads_label(threads))


def _golly(job: Job, algorithm: str) -> Trial:
    run = functools.partial(programs.bgolly, job.path, job.generations, algorithm)
    return Trial(algorithm, run, job.population)


def _golly_algorithms(job: Job) -> list[Trial]:
    """HashLife, and QuickLife too unless it takes over twice as long."""
    hashlife = _golly(job, "HashLife")
    generations = min(job.generations, QUICKLIFE_MOST_GENERATIONS)
    with contextlib.suppress(subprocess.TimeoutExpired):
        programs.bgolly(job.path, generations, "QuickLife", timeout=2 * hashlife.seconds())
        return [hashlife, _golly(job, "QuickLife")]
    return [hashlife]


def _lifelib(job: Job, rule: str = "B3/S23") -> Trial:
    run = functools.partial(programs.lifelib, job.path, job.generations, rule)
    return Trial("lifelib", run, job.population)


def _soup_file(side: int, rule: str = "B3/S23") -> Path:
    return programs.as_rle(fastlife.Universe.from_array(soup(side, side), rule=rule))


# Files from LifeWiki, with their generations and final populations.
CLASSICS = {
    "lidka.rle": (32_768, 1_623),
    "breeder1.rle": (2**40, 1_574_122_161_887_697_318_401),
    "puffer2.rle": (32_768, 103_952),
    "primer.rle": (65_536, 248_406),
    "turingmachine.rle": (2**20, 36_550),
    "otcametapixel.rle": (2**20, 22_446),
}
QUICK_CLASSICS = ["lidka.rle", "breeder1.rle"]


@pytest.mark.parametrize("peer", ["bgolly", "lifelib"])
@pytest.mark.parametrize(
    "name",
    cases(always=QUICK_CLASSICS, default=[name for name in CLASSICS if name not in QUICK_CLASSICS]),
)
def bench_pattern(record: Recorder, peer: str, name: str) -> None:
    path = Path(os.environ.get("FASTLIFE_PATTERNS", ""), name)
    if not path.exists():
        pytest.skip("the classic patterns need $FASTLIFE_PATTERNS")
    generations, population = CLASSICS[name]
    job = Job(path, generations, population)
    if peer == "bgolly":
        require("bgolly QuickLife")
        rivals = _golly_algorithms(job)
        shown = row("Classic patterns", "Golly's better algorithm")
        rows = [shown.mean(at_least=2), shown.worst(at_least=0.8)]
    else:
        require("python-lifelib")
        rivals = [_lifelib(job)]
        shown = row("Classic patterns", "lifelib")
        rows = [shown.mean(at_least=2), shown.worst(at_least=1)]
    record.race(_universe(job), *rivals, rows=rows, case=f"{name}, {generations:,} generations")


# Each starts from a soup of some side, or from one of the patterns that come with Golly.
ISOTROPIC = [
    (1024, "B2-a/S12", 1024),
    (512, "B3/S2-i34q", 4096),
    ("JustFriends/p8256c4dirtyrake.rle", "B2-a/S12", 2**16),
    ("JustFriends/oscillators.rle", "B2-a/S12", 2**14),
    ("pondpuffer-spaceship.rle", "B37/S2-i34q", 2**14),
    ("p42-knightship.rle", "B37/S2-i34q", 2**20),
]


@pytest.mark.parametrize(("start", "rule", "generations"), cases(default=ISOTROPIC))
def bench_isotropic(record: Recorder, start: int | str, rule: str, generations: int) -> None:
    require("bgolly QuickLife")
    require("python-lifelib")
    if isinstance(start, int):
        name = f"{start}² of {rule}"
        path = _soup_file(start, rule)
    else:
        original = GOLLY_PATTERNS / "Non-Totalistic" / start
        if not original.exists():
            pytest.skip("the isotropic patterns need $GOLLY_PATTERNS")
        name = original.name
        path = programs.as_rle(fastlife.load(original))

    job = Job(path, generations, programs.bgolly(path, generations, "HashLife").population)
    shown = row("Patterns of isotropic rules", "the better of Golly and lifelib")
    with internals.compiling_rules_at_once():
        fastlife.load(path).step(generations, threads=1)
        record.race(
            _universe(job),
            *_golly_algorithms(job),
            _lifelib(job, rule),
            rows=[shown.mean(at_least=2), shown.worst()],
            case=f"{name}, {generations:,} generations",
        )


def bench_soup_against_quicklife(record: Recorder, scale: Scale) -> None:
    require("bgolly QuickLife")
    side, generations = scale.pick((2048, 1000), tiny=(64, 10))
    job = Job(_soup_file(side), generations, population_on_plane(soup(side, side), generations))
    record.race(
        _universe(job, threads=None),
        _golly(job, "QuickLife"),
        rows=[row("A soup of 2048² for 1,000 generations", "Golly's QuickLife", at_least=8)],
        rounds=scale.few_rounds,
    )


def _loading(side: int) -> Trial:
    path = _soup_file(side)
    run = timing(lambda: path, fastlife.load, read=lambda universe: universe.population)
    return Trial(f"load {side}²", run, expected=soup(side, side).sum(), work=side * side)


def bench_loading_against_golly(record: Recorder, scale: Scale) -> None:
    require("bgolly QuickLife")
    side = scale.pick(4096, tiny=64)
    ours = _loading(side)
    run = functools.partial(programs.bgolly, _soup_file(side), generations=0, algorithm="QuickLife")
    record.race(
        ours,
        Trial("bgolly", run, ours.expected, work=ours.work),
        rows=[row("Loading a soup of 4096² from RLE", "Golly", at_least=1)],
    )


def bench_loading_is_linear(record: Recorder, scale: Scale) -> None:
    large, small = scale.pick((4096, 1295), tiny=(64, 20))
    shown = row(
        "Loading a soup of 4096² from RLE", "a tenth as many cells, cell for cell", in_summary=False
    )
    record.race(_loading(large), _loading(small), rows=[shown])
