"""Targets for the soup census, beside apgluxe."""

import functools
import os
import sys
from pathlib import Path

import pytest

import fastlife
from fastlife._kernels.machine import processor

from . import programs
from .harness import Trial, timing

ROOT = "fastlife_"


def _census(soups: int, rule: str = "B3/S23", threads: int = 1) -> Trial:
    """Checked against all threads. The tests check objects against a reference."""
    search = functools.partial(fastlife.census, soups, seed=ROOT, rule=rule)
    run = timing(lambda: threads, lambda n: search(threads=n), lambda c: c.counts["xs4_33"])
    return Trial("census", run, search().counts["xs4_33"], soups, str(threads))


@pytest.mark.parametrize(
    ("rule", "name", "soups", "fewer", "target"),
    [("B3/S23", "b3s23", 25_000, 1, 2), ("B3/S2-i34q", "b3s2-i34q", 20_000, 50, 5)],
)
def bench_census_against_apgluxe(race, scale, rule, name, soups, fewer, target):
    program = Path(os.environ.get("APGLUXE", ""), f"apgluxe-{name}")
    if not program.is_file():
        pytest.skip("apgluxe needs $APGLUXE")
    soups = scale(soups, 100)
    blocks = fastlife.census(soups // fewer, seed=ROOT, rule=rule).counts["xs4_33"]

    def run() -> tuple[float, bool]:
        seconds, counts = programs.apgluxe(program, ROOT, soups // fewer)
        return seconds, abs(counts["xs4_33"] - blocks) <= blocks / 100  # it is not exact

    rival = Trial("apgluxe", run, True, soups // fewer)
    race(_census(soups, rule), rival, title=f"`census`, {rule}, against apgluxe", at_least=target)


def bench_census_against_board(race, scale, square):
    ours, updates = _census(scale(25_000, 100)), 10**6
    rival = Trial(square.name, square.run, square.expected, square.work / updates)
    title = "Time for a soup, in millions of updates of a 4096² `Board`"
    race(ours, rival, title=title, at_most=21 if processor.BITS == 512 else 12)


def bench_census_on_two_threads(race, scale):
    two, one = (_census(scale(50_000, 100), threads=threads) for threads in (2, 1))
    race(two, one, title="`census` on two threads, against one", at_least=1.7)


def _peak(soups: int) -> int:
    """In a process of its own, since the allocator keeps the pages of an earlier census."""
    script = f"import fastlife, bench.memory; fastlife.census({soups}, seed={ROOT!r})"
    command = [sys.executable, "-c", f"{script}; print(bench.memory.peak())"]
    return int(programs.timed_command(command)[1])


def bench_census_memory(measure, scale):
    soups = scale(10**6, 100)
    fastlife.census(soups // 4, seed=ROOT)  # so that neither process compiles
    ratio = _peak(soups) / _peak(soups // 4)
    measure(ratio, title="Peak memory for a million soups, against a quarter of them", at_most=1.1)
