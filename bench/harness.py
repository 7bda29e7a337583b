"""Timing fastlife and its rivals in turn, and checking each result before its time counts.

A shared machine's speed drifts from one minute to the next. So each round runs every trial once,
and gives one ratio. The drift then affects both sides of a ratio alike.
"""

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .internals import host
from .results import Speed

# Runs something once, and gives the seconds that it took and its result.
Timed = Callable[[], tuple[float, Any]]

_SPIN_SECONDS = 0.015  # idle OpenMP threads spin for this long, and slow whatever runs next
_LEAST_SECONDS = 1e-9  # a peer's own clock may round a short run down to zero


@dataclass(frozen=True)
class Trial:
    """Something to time. The result that `run` gives must equal `expected`."""

    name: str
    run: Timed
    expected: Any
    work: float = 1  # what one run gets done; a ratio compares work a second
    threads: str = "1"
    calls: int = 1  # how many calls one run makes

    def seconds(self) -> float:
        """Run it once, check the result, and return the time."""
        seconds, result = self.run()
        assert np.array_equal(result, self.expected), f"{self.name} gave a wrong result"
        return max(seconds, _LEAST_SECONDS)


def threads_label(threads: int | None) -> str:
    """A `threads` argument as the tables show it."""
    return "all" if threads is None else str(threads)


def timing(
    prepare: Callable[[], Any],
    act: Callable[[Any], Any],
    read: Callable[[Any], Any] = np.asarray,
    repeats: int = 1,
) -> Timed:
    """Time `act` alone, on something that `prepare` makes afresh for each repeat.

    `act` returns its outcome, or works in place. `read` turns the last outcome into the result.
    """

    def run() -> tuple[float, Any]:
        states = [prepare() for _ in range(repeats)]
        start = time.perf_counter()
        for state in states:
            outcome = act(state)
        seconds = (time.perf_counter() - start) / repeats
        return seconds, read(state if outcome is None else outcome)

    return run


class Outcome(NamedTuple):
    """Our speed, the best rival's, and the ratio of the two in each round."""

    ours: Speed
    rival: Speed
    ratios: list[float]


def alternate(races: Sequence[Sequence[Trial]], rounds: int) -> list[Outcome]:
    """Run each race's trials in turn, after a round to warm up. A race lists our trial first.

    Every race has its first round before any has its second, and so on.
    """
    for trials in races:
        for trial in trials:
            trial.seconds()
    by_round = [[_round(trials, number) for trials in races] for number in range(rounds)]
    by_race = zip(*by_round, strict=True)
    return [_outcome(trials, times) for trials, times in zip(races, by_race, strict=True)]


def _outcome(trials: Sequence[Trial], timed_rounds: Sequence[list[float]]) -> Outcome:
    """Compare our trial with the best rival."""
    ours, *rivals = trials
    our_times, *rivals_times = zip(*timed_rounds, strict=True)
    rival, rival_times = max(
        zip(rivals, rivals_times, strict=True), key=lambda pair: _speed(*pair).rate
    )
    ratios = [
        (ours.work / our_seconds) / (rival.work / rival_seconds)
        for our_seconds, rival_seconds in zip(our_times, rival_times, strict=True)
    ]
    return Outcome(_speed(ours, our_times), _speed(rival, rival_times), ratios)


def _speed(trial: Trial, times: Sequence[float]) -> Speed:
    seconds = statistics.median(times)
    return Speed(trial.name, trial.threads, seconds / trial.calls, trial.work / seconds)


def _round(trials: Sequence[Trial], number: int) -> list[float]:
    """Each trial's seconds. A trial leaves the caches in some state, so the order alternates."""
    direction = 1 if number % 2 else -1
    in_order = trials[::direction]
    if all(trial.threads == "1" for trial in trials):
        with _on_one_core(turn=number // 2):  # each core sees both orders
            times = [trial.seconds() for trial in in_order]
    else:
        times = []
        for trial in in_order:
            _busy_wait(_SPIN_SECONDS)
            times.append(trial.seconds())
    return times[::direction]


def _busy_wait(seconds: float) -> None:
    """Wait without sleeping, since a core that has slept is slow for a while."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


@contextlib.contextmanager
def _on_one_core(turn: int) -> Iterator[None]:
    """Keep this process and its children on one core.

    Left alone, a peer's process starts on an idle core, and virtual cores differ in speed.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = sorted(host.affinity())
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cores[turn % len(cores)]})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
