"""Every contender at every size on the same work, for the charts and the tables of rates.

Each takes turns with a `Board` on one thread, so that all are measured against the same thing.
"""

import dataclasses
import functools
import time
from typing import Any

import numpy as np
import pytest

from fastlife import Board

from .boards import board_trial, soup
from .charts import CHARTED
from .contenders import BY_NAME, Contender, Program, require, skip_if_missing
from .harness import Trial
from .peers import Cells
from .recorder import Recorder
from .results import Point, Row, Subject, Workload
from .scales import NOT_APPLICABLE, Scale, cases

SIDES = [
    pytest.param(17, marks=pytest.mark.only_in("tiny")),
    *cases(always=[256], default=[16, 64, 1024, 4096], full=[16384]),
]
LONG_RUN = 256  # generations
GENERATIONS_TO_ASH = 10_000
WAKING_SECONDS = 0.01  # a run shorter than this is slowed by cold caches and sleeping threads
LONGEST_SECONDS = 1.5  # a contender that would take longer for one run is left out


@functools.cache
def _ash(side: int) -> Cells:
    board = Board(soup(side, side))
    board.step(GENERATIONS_TO_ASH)
    return board.to_array()


def _start(workload: Workload, side: int) -> Cells:
    return _ash(side) if workload is Workload.ASH else soup(side, side)


def _warmed(trial: Trial) -> Trial:
    """A trial that goes again if it was too short to outlast waking up."""

    def run() -> tuple[float, Any]:
        seconds, result = trial.run()
        if seconds < WAKING_SECONDS:
            return trial.run()
        return seconds, result

    return dataclasses.replace(trial, run=run)


@functools.lru_cache(maxsize=1)
def _board_trial(workload: Workload, side: int, generations: int, calls: int) -> Trial:
    return BY_NAME["fastlife Board"].trial(_start(workload, side), generations, calls)


def _is_in_run(contender: Contender | Program, workload: Workload, scale: Scale) -> bool:
    """The default run has only the lines of the charts, and the user's own steppers."""
    is_guest = contender.name not in BY_NAME
    is_charted = contender.name in CHARTED.get(workload, ())
    return scale.name != "default" or is_guest or is_charted


def _is_too_slow(contender: Contender, cells: Cells, generations: int, calls: int) -> bool:
    """Judged by the best of three runs of a few generations."""
    few = min(4, generations)
    trial = contender.trial(cells, few)
    seconds_a_generation = min(trial.seconds() for _ in range(3)) / few
    return seconds_a_generation * generations * calls > LONGEST_SECONDS


def _seconds_to_load(contender: Contender, cells: Cells) -> float:
    start = time.perf_counter()
    contender.load(cells)
    return time.perf_counter() - start


def _compete(
    record: Recorder,
    scale: Scale,
    contender: Contender | Program,
    workload: Workload,
    side: int,
    generations: int,
    calls: int = 1,
) -> None:
    if side not in contender.sides or not _is_in_run(contender, workload, scale):
        pytest.skip(NOT_APPLICABLE)
    skip_if_missing(contender)
    cells = _start(workload, side)
    if isinstance(contender, Program):
        trial = contender.trial(cells, generations)
        loading_seconds = None
    else:
        if _is_too_slow(contender, cells, generations, calls):
            pytest.skip(NOT_APPLICABLE)
        trial = contender.trial(cells, generations, calls)
        loading_seconds = _seconds_to_load(contender, cells)
    record.race(
        _warmed(trial),
        _warmed(_board_trial(workload, side, generations, calls)),
        point=Point(workload, side, generations, loading_seconds),
    )


@pytest.mark.parametrize("side", SIDES)
def bench_a_generation_a_call(
    record: Recorder, scale: Scale, side: int, contender: Contender | Program
) -> None:
    if isinstance(contender, Program):
        pytest.skip(NOT_APPLICABLE)
    calls = scale.pick(int(np.clip(2**26 // side**2, 8, 300)), tiny=2)
    _compete(record, scale, contender, Workload.CALLS, side, generations=1, calls=calls)


@pytest.mark.parametrize("side", SIDES)
def bench_long_run(
    record: Recorder, scale: Scale, side: int, contender: Contender | Program
) -> None:
    generations = scale.pick(LONG_RUN, tiny=4)
    _compete(record, scale, contender, Workload.LONG, side, generations)


def bench_ash(record: Recorder, scale: Scale, contender: Contender | Program) -> None:
    side, generations = scale.pick((1024, LONG_RUN), tiny=(32, 4))
    _compete(record, scale, contender, Workload.ASH, side, generations)


@pytest.mark.parametrize(("against", "target"), [("Golly's QuickLife", 2), ("fresh soup", 3)])
def bench_short_run_of_ash(record: Recorder, scale: Scale, against: str, target: float) -> None:
    """The board is new, so it has to find out that it could sleep."""
    side, generations = scale.pick((1024, LONG_RUN), tiny=(32, 4))
    if against == "fresh soup":
        rival = board_trial((side, side), generations)
    else:
        rival = require("bgolly QuickLife").trial(_ash(side), generations)
    job = f"Settled ash of 1024², for only {LONG_RUN} generations"
    record.race(
        _warmed(_board_trial(Workload.ASH, side, generations, calls=1)),
        _warmed(rival),
        rows=[Row(Subject.SLEEPING, job, against, at_least=target)],
        rounds=scale.many_rounds,
    )
