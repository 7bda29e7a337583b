"""The census of soups, beside apgluxe."""

import dataclasses
import functools
import os
from pathlib import Path

import pytest

import fastlife

from . import fresh, programs
from .boards import standard_run
from .harness import Trial, timing
from .internals import VECTOR_BITS
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

row = functools.partial(Row, Subject.SOUPS)

ROOT = "fastlife_"  # a soup's seed is this, followed by its number
COMMONEST = "xs4_33"  # the apgcode of the 2 × 2 still life, whose count is the check


def _count_commonest(soups: int, rule: str, threads: int | None = None) -> int:
    return fastlife.census(soups, seed=ROOT, rule=rule, threads=threads).counts[COMMONEST]


def _census(soups: int, rule: str = "B3/S23", threads: int = 1) -> Trial:
    """Checked against a census on all threads. The tests check objects against a reference."""
    return Trial(
        "census",
        timing(lambda: soups, functools.partial(_count_commonest, rule=rule, threads=threads)),
        expected=_count_commonest(soups, rule),
        work=soups,
        threads=str(threads),
    )


def _apgluxe(soups: int, rule: str) -> Trial:
    """Its counts are not exact, so they have only to be within 1% of ours."""
    name = "apgluxe-" + rule.lower().replace("/", "")
    program = Path(os.environ.get("APGLUXE", ""), name)
    if not program.is_file():
        pytest.skip("apgluxe needs $APGLUXE")
    right_count = _count_commonest(soups, rule)

    def run() -> tuple[float, bool]:
        seconds, counts = programs.apgluxe(program, ROOT, soups)
        is_close = abs(counts[COMMONEST] - right_count) <= right_count / 100
        return seconds, is_close

    return Trial("apgluxe", run, expected=True, work=soups)


@pytest.mark.parametrize(
    ("rule", "our_soups", "its_soups", "target"),
    [("B3/S23", 25_000, 25_000, 2), ("B3/S2-i34q", 20_000, 400, 5)],
    ids=["B3/S23", "B3/S2-i34q"],
)
def bench_census_against_apgluxe(
    record: Recorder, scale: Scale, rule: str, our_soups: int, its_soups: int, target: float
) -> None:
    rival = _apgluxe(scale.pick(its_soups, tiny=max(2, its_soups // 250)), rule)
    record.race(
        _census(scale.pick(our_soups, tiny=100), rule),
        rival,
        rows=[row(f"`census` under {rule}", "apgluxe (C++ and assembly)", at_least=target)],
        rounds=scale.few_rounds,
    )


def bench_cost_of_a_soup(record: Recorder, scale: Scale) -> None:
    """A yardstick for machines with no apgluxe: a soup against so many cell updates."""
    millions = 21 if VECTOR_BITS == 512 else 12
    board = standard_run(scale)
    rival = dataclasses.replace(board, work=board.work / (millions * 10**6))
    against = f"{millions} million cell updates of a `Board`"
    record.race(
        _census(scale.pick(25_000, tiny=100)),
        rival,
        rows=[row("One soup of a `census`", against, at_least=1, in_summary=False)],
        rounds=scale.few_rounds,
    )


def bench_census_on_two_threads(record: Recorder, scale: Scale) -> None:
    soups = scale.pick(50_000, tiny=100)
    record.race(
        _census(soups, threads=2),
        _census(soups, threads=1),
        rows=[row("`census` on two threads", "one thread", at_least=1.7)],
        rounds=scale.few_rounds,
    )


def bench_census_memory(record: Recorder, scale: Scale) -> None:
    many = scale.pick(1_000_000, tiny=100)
    few = many // 4
    fastlife.census(few, seed=ROOT)  # so that neither process compiles
    peak_of_many = programs.in_new_process(fresh.peak_of_census, many, ROOT)
    peak_of_few = programs.in_new_process(fresh.peak_of_census, few, ROOT)
    shown = Row(
        Subject.RESOURCES,
        "Peak memory of a `census` of a million soups",
        unit="times that of 250,000",
        at_most=1.1,
    )
    record.figure(peak_of_many / peak_of_few, shown)
