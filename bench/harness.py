"""Timing two things in turn, and checking their results before either time counts."""

import contextlib
import functools
import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np

from fastlife import Board, Boundary
from fastlife._kernels.bounded import tuning
from fastlife._kernels.machine import host
from tests.reference import board_after

from . import peers


class Clock:
    """pytest-benchmark's timer. It moves only by what trials report, so set-up is left out."""

    def __init__(self) -> None:
        self.now = 0.0

    def __call__(self) -> float:
        return self.now


CLOCK = Clock()
_SPIN_SECONDS = 0.015  # for which idle OpenMP threads spin, slowing whatever runs next


@dataclass(frozen=True)
class Trial:
    """Something to time. `run` gives seconds and a result, which must equal `expected`."""

    name: str
    run: Callable[[], tuple[float, Any]]
    expected: Any
    work: float = 1  # what one run gets done; ratios compare work a second
    threads: str = "1"

    def seconds(self, pause: float = 0) -> float:
        """Run once, and check."""
        start = time.perf_counter()
        while time.perf_counter() < start + pause:  # a core that has slept is slow for a while
            pass
        seconds, result = self.run()
        assert np.array_equal(result, self.expected), f"{self.name} gave a wrong result"
        return max(seconds, 1e-9)


def timing(
    prepare: Callable[[], Any],
    act: Callable[[Any], Any],
    read: Callable[[Any], Any] = np.asarray,
    repeats: int = 1,
) -> Callable[[], tuple[float, Any]]:
    """A `Trial.run` that times `act` alone, each time on something freshly prepared."""

    def run() -> tuple[float, Any]:
        states = [prepare() for _ in range(repeats)]
        start = time.perf_counter()
        for state in states:
            result = act(state)
        seconds = (time.perf_counter() - start) / repeats
        return seconds, read(state if result is None else result)

    return run


@contextlib.contextmanager
def _on_one_core(turn: int) -> Iterator[None]:
    """Left alone, a peer's process starts on the idle core, which may be the quicker or slower."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores, before = sorted(host.affinity()), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cores[turn % len(cores)]})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def race(benchmark: Any, ours: Trial, *rivals: Trial, rounds: int, **notes: Any) -> None:
    """Alternate the trials after a round to warm up, and record ours against the best rival."""
    for trial in (ours, *rivals):
        trial.seconds()
    theirs: list[list[float]] = []
    mine: list[float] = []
    threaded = any(trial.threads != "1" for trial in (ours, *rivals))
    pause = _SPIN_SECONDS * (rounds > 1 and threaded)

    def round_of_all() -> None:
        # Each trial leaves the caches in some state, so the order turns about.
        trials = (ours, *rivals)
        order = range(len(trials))[:: 1 if len(mine) % 2 else -1]
        with contextlib.nullcontext() if threaded else _on_one_core(len(mine) // 2):
            seconds = dict(sorted((n, trials[n].seconds(pause)) for n in order))
        mine.append(seconds.pop(0))
        theirs.append([trials[n].work / time for n, time in seconds.items()])
        CLOCK.now += mine[-1]

    benchmark.pedantic(round_of_all, rounds=rounds)
    rate = ours.work / statistics.median(mine)
    benchmark.extra_info.update(notes, name=ours.name, rate=rate, threads=ours.threads)
    if rivals:
        best = int(np.median(theirs, axis=0).argmax())
        ratios = [
            ours.work / seconds / row[best] for seconds, row in zip(mine, theirs, strict=True)
        ]
        rate = statistics.median(row[best] for row in theirs)
        rival = {"rival": rivals[best].name, "rival_threads": rivals[best].threads}
        benchmark.extra_info.update(rival, rival_rate=rate, ratios=ratios)


@functools.lru_cache(maxsize=4)
def soup(height: int, width: int) -> peers.Cells:
    """The same half-full board for everyone. It is shared, so copy it."""
    return Board.random((height, width), seed=1).to_array()


def oracle(cells: peers.Cells, generations: int) -> peers.Cells:
    """The right answer: the naive reference where that is quick, else a peer checked against it."""
    if cells.size * generations < 1 << 22:
        return board_after(cells, generations)
    return peers.unpack(peers.numba_bits(peers.pack(cells), generations))


def all_stepped(board: Board) -> Board:
    """A board that a rate may be quoted for, since none of its cell updates were skipped."""
    assert not board._pattern.skipped(), "the rate would count cells that were asleep"
    return board


def every_cell(board: Board, generations: int, threads: int | None) -> None:
    """Step a board that never looks for sleep or cycles."""
    with mock.patch.object(tuning, "PATIENCE", 1 << 60):
        board.step(generations, threads=threads)
    all_stepped(board)


def board_trial(
    shape: tuple[int, int],
    generations: int,
    threads: int | None = 1,
    rule: str = "B3/S23",
    boundary: Boundary = "dead",
    repeats: int = 1,
) -> Trial:
    """`Board.step` on fresh soup, checked at a corner by running that corner's light cone."""
    make = functools.partial(Board.random, shape, seed=1, rule=rule, boundary=boundary)
    expected = _corner(shape, generations, rule, boundary)
    run = timing(
        make,
        lambda b: b.step(generations, threads=threads),
        lambda b: all_stepped(b)[:64, :64],
        repeats,
    )
    name = f"Board {shape[0]}×{shape[1]}, {threads or 'all'} thread{'s' * (threads != 1)}"
    return Trial(name, run, expected, shape[0] * shape[1] * generations, str(threads or "all"))


@functools.cache
def _corner(shape: tuple[int, int], generations: int, rule: str, boundary: str) -> peers.Cells:
    board, reach = Board.random(shape, seed=1), 64 + generations
    if boundary == "dead":
        cone = board[:reach, :reach]
        plain = rule == "B3/S23"
        return (oracle(cone, generations) if plain else board_after(cone, generations, rule))[
            :64, :64
        ]
    rows, columns = (np.arange(-generations, reach) % side for side in shape)
    cone = np.array([board[row][columns] for row in rows])
    return oracle(cone, generations)[generations:reach, generations:reach][: shape[0], : shape[1]]
