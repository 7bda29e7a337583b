"""Every contender at every size, each in turn with a `Board`, and all on the same work."""

import dataclasses
import functools
import time

import pytest

from fastlife import Board

from .contenders import BY_NAME, Contender, Program, available
from .harness import Trial, soup

LONG_RUN = 256  # generations
_SHORT, _PATIENCE = 0.01, 1.5  # seconds for one run


@functools.cache
def _cells(side: int, ash: bool):
    board = Board(soup(side, side))
    board.step(10_000 * ash)
    return board.to_array()


def _warmed(trial: Trial) -> Trial:
    """A trial that goes again if it was too short to outlast waking up."""

    def run():
        seconds, result = trial.run()
        return trial.run() if seconds < _SHORT else (seconds, result)

    return dataclasses.replace(trial, run=run)


@functools.lru_cache(maxsize=1)
def _yardstick(side: int, ash: bool, generations: int, calls: int):
    return BY_NAME["fastlife Board"].trial(_cells(side, ash), generations, calls)


def _compete(race, contender: Contender, table: str, side: int, generations: int, calls: int):
    cells, loading = _cells(side, table == "ash"), None
    if side not in available(contender).sides:
        pytest.skip("not at this size")
    if not isinstance(contender, Program):
        start = time.perf_counter()
        contender.load(cells)
        loading, probe = time.perf_counter() - start, contender.trial(cells, min(4, generations))
        if (
            min(probe.seconds() for _ in range(3)) * generations * calls / min(4, generations)
            > _PATIENCE
        ):
            pytest.skip("not at this size")
    ours = _yardstick(side, table == "ash", generations, calls)
    notes = {"table": table, "side": side, "generations": generations, "loading": loading}
    race(_warmed(contender.trial(cells, generations, calls)), _warmed(ours), **notes)


def bench_a_generation_a_call(race, scale, side, contender):
    if isinstance(contender, Program):
        pytest.skip("not at this size")
    calls = scale(max(8, min(300, 2**26 // side**2)), 2)
    _compete(race, contender, "calls", side, 1, calls)


def bench_long_run(race, scale, side, contender):
    _compete(race, contender, "long", side, scale(LONG_RUN, 4), 1)


def bench_ash(race, scale, contender):
    _compete(race, contender, "ash", scale(1024, 32), scale(LONG_RUN, 4), 1)
