"""Targets for infinite boards and for loading files, beside Golly and lifelib."""

import contextlib
import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fastlife
from fastlife._kernels.circuits import tables

from . import programs
from .contenders import available
from .harness import Trial, oracle, soup, timing

GOLLY_PATTERNS = Path(os.environ.get("GOLLY_PATTERNS", "/usr/share/golly/Patterns"))
PATTERNS = [
    ("lidka.rle", 32_768, 1_623),
    ("puffer2.rle", 32_768, 103_952),
    ("primer.rle", 65_536, 248_406),
    ("turingmachine.rle", 2**20, 36_550),
    ("otcametapixel.rle", 2**20, 22_446),
    ("breeder1.rle", 2**40, 1_574_122_161_887_697_318_401),
]


def _ours(path: Path, generations: int, population: int, threads: int | None = 1) -> Trial:
    def advance(universe: fastlife.Universe) -> int:
        universe.step(generations, threads=threads)
        return universe.population

    run = timing(lambda: fastlife.load(path), advance, int)
    return Trial("auto", run, population, threads=str(threads or "all"))


def _golly(path: Path, generations: int, population: int, algorithm: str) -> Trial:
    return Trial(
        algorithm, functools.partial(programs.bgolly, path, generations, algorithm), population
    )


def _gollies(path: Path, generations: int, population: int) -> list[Trial]:
    """HashLife, and QuickLife if it has a chance."""
    rivals = [_golly(path, generations, population, "HashLife")]
    with contextlib.suppress(subprocess.TimeoutExpired):
        programs.bgolly(path, min(generations, 2**30), "QuickLife", 2 * rivals[0].seconds())
        rivals.append(_golly(path, generations, population, "QuickLife"))
    return rivals


def _lifelib(path: Path, generations: int, population: int, rule: str = "B3/S23") -> Trial:
    run = functools.partial(programs.lifelib, path, generations, rule)
    return Trial("lifelib", run, population)


@pytest.mark.parametrize("peer", ["bgolly", "lifelib"])
@pytest.mark.parametrize(
    ("name", "generations", "population"), PATTERNS, ids=[p[0] for p in PATTERNS]
)
def bench_pattern(race, scale, peer, name, generations, population):
    available("bgolly QuickLife" if peer == "bgolly" else "python-lifelib")
    path = Path(os.environ.get("FASTLIFE_PATTERNS", ""), name)
    if not path.exists():
        pytest.skip("the patterns need $FASTLIFE_PATTERNS")
    if scale(False, name not in ("lidka.rle", "breeder1.rle")):
        pytest.skip("not at this size")
    case = path, generations, population
    rivals = [_lifelib(*case)]
    if peer == "bgolly":
        rivals = _gollies(*case)
    title, targets = f"Six patterns, against {peer}", (2, 0.8 if peer == "bgolly" else 1)
    notes = {"mean": (title, targets[0]), "worst": (title, targets[1]), "generations": generations}
    race(_ours(*case), *rivals, table="patterns", case=name, **notes)


# A soup of some side, or one of the patterns that come with Golly.
ISOTROPIC = [
    (1024, "B2-a/S12", 1024),
    (512, "B3/S2-i34q", 4096),
    ("JustFriends/p8256c4dirtyrake.rle", "B2-a/S12", 2**16),
    ("JustFriends/oscillators.rle", "B2-a/S12", 2**14),
    ("pondpuffer-spaceship.rle", "B37/S2-i34q", 2**14),
    ("p42-knightship.rle", "B37/S2-i34q", 2**20),
]


@pytest.mark.parametrize(("start", "rule", "generations"), ISOTROPIC)
def bench_isotropic(race, scale, monkeypatch, start, rule, generations):
    available("bgolly QuickLife")
    available("python-lifelib")
    if scale(False, True):
        pytest.skip("not at this size")
    if isinstance(start, int):
        name = f"{start}² of {rule}"
        pattern = fastlife.Universe.from_array(soup(start, start), rule=rule)
    elif (path := GOLLY_PATTERNS / "Non-Totalistic" / start).exists():
        name, pattern = path.name, fastlife.load(path)
    else:
        pytest.skip("these patterns need $GOLLY_PATTERNS")
    monkeypatch.setattr(tables, "GENERAL_PATIENCE", 0)  # compile in the round that warms up
    tables._kept.cache_clear()
    path = programs.as_rle(pattern)
    pattern.step(generations, threads=1)
    case = path, generations, programs.bgolly(path, generations, "HashLife")[1]
    title = "Isotropic patterns on the plane, against the better of bgolly and lifelib"
    notes = {"mean": (title, 2), "worst": (title, None), "generations": generations}
    race(
        _ours(*case), *_gollies(*case), _lifelib(*case, rule), table="patterns", case=name, **notes
    )


def _soup_file(side: int) -> Path:
    return programs.as_rle(fastlife.Universe.from_array(soup(side, side)))


def bench_soup_against_quicklife(race, scale):
    available("bgolly QuickLife")
    side, generations = scale((2048, 1000), (64, 10))
    case = (
        _soup_file(side),
        generations,
        int(oracle(np.pad(soup(side, side), generations), generations).sum()),
    )
    title = "`Universe`, 2048² soup, 1,000 generations, against QuickLife"
    race(_ours(*case, None), _golly(*case, "QuickLife"), title=title, at_least=8)


def _loading(side: int) -> Trial:
    path = _soup_file(side)
    run = timing(lambda: path, fastlife.load, lambda universe: universe.population)
    return Trial(f"load {side}²", run, soup(side, side).sum(), side * side)


def bench_loading_against_golly(race, scale):
    available("bgolly QuickLife")
    side = scale(4096, 64)
    run = functools.partial(programs.bgolly, _soup_file(side), 0, "QuickLife")
    rival = Trial("bgolly", run, soup(side, side).sum(), side * side)
    race(_loading(side), rival, title="Loading a 4096² soup as RLE, against bgolly", at_least=1)


def bench_loading_is_linear(race, scale):
    large, small = map(_loading, scale((4096, 1295), (64, 20)))
    race(large, small, title="Its rate, against that for a tenth of the cells (1 is linear)")
