"""A machine whose cores are wanted by other processes too, where threads can lose time.

Each job runs in a worker process (`jobs.py`), with the default threads and then with one.
"""

import contextlib
import functools
import json
import math
import signal
import subprocess
import sys
import time
from collections.abc import Iterator

import pytest

from .harness import Trial
from .internals import host
from .jobs import JOBS
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale, cases

row = functools.partial(Row, Subject.BUSY)
Process = subprocess.Popen[str]

BUSY_PROCESSES_A_CORE = 2
SPIN = "print(flush=True)\nwhile True: pass"

# Threads have most to lose on the smallest board that uses them, whose parallel loops are shortest.
HARDEST_SIDE = dict.fromkeys(JOBS, 1024)
HARDEST_SIDE |= {"Board.step()": 2048, "Board.step(1024)": 1280, "series": 1280}


def _job_cases(sides: list[int], default_jobs: list[str]) -> list[object]:
    """Every job at every side in a full run, and some at their hardest side by default."""
    always = [("step", HARDEST_SIDE["step"])]
    default = [(job, HARDEST_SIDE[job]) for job in default_jobs if job != "step"]
    every = [(job, side) for job in JOBS for side in sides]
    full = [case for case in every if case not in always + default]
    return cases(always=always, default=default, full=full)


@contextlib.contextmanager
def _started(count: int, *arguments: object) -> Iterator[list[Process]]:
    """Some Python processes, once each has printed a line to say that it is ready."""
    command = [sys.executable, *map(str, arguments)]
    with contextlib.ExitStack() as stack:
        processes = []
        for _ in range(count):
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        for process in processes:
            process.stdout.readline()
        yield processes


def _workers(job: str, side: int, count: int) -> contextlib.AbstractContextManager[list[Process]]:
    return _started(count, "-m", "bench.jobs", job, side)


def _busy_cores() -> contextlib.AbstractContextManager[object]:
    return _started(BUSY_PROCESSES_A_CORE * host.cores(), "-c", SPIN)


def _request(worker: Process, repeats: int, threads: int | None) -> None:
    print(json.dumps([repeats, threads]), file=worker.stdin, flush=True)


def _run_together(workers: list[Process], repeats: int, threads: int | None) -> tuple[float, int]:
    """The slowest worker's seconds, and the count of cells on which they all agree."""
    for worker in workers:
        _request(worker, repeats, threads)
    answers = [json.loads(worker.stdout.readline()) for worker in workers]
    times, counts = zip(*answers, strict=True)
    assert len(set(counts)) == 1, "the workers disagree"
    return max(times), counts[0]


def _trials(workers: list[Process], scale: Scale) -> tuple[Trial, Trial]:
    """The default threads and one thread, on work that takes one thread about a second."""
    wanted_seconds = scale.pick(1, tiny=0.01)
    repeats = 1
    seconds, expected = _run_together(workers, repeats, threads=1)
    while seconds < wanted_seconds / 4:
        repeats *= 2
        seconds, _ = _run_together(workers, repeats, threads=1)
    repeats = math.ceil(repeats * wanted_seconds / seconds)

    run = functools.partial(_run_together, workers, repeats)
    return (
        Trial("default threads", lambda: run(threads=None), expected, threads="all", calls=repeats),
        Trial("one thread", lambda: run(threads=1), expected, calls=repeats),
    )


@pytest.mark.parametrize(
    ("job", "size"), _job_cases([512, 1024, 2048, 4096], default_jobs=list(JOBS))
)
def bench_busy_machine(record: Recorder, scale: Scale, job: str, size: int) -> None:
    shown = row(f"`{job}` beside two busy processes a core", "`threads=1`")
    with _workers(job, size, count=1) as workers, _busy_cores():
        record.race(
            *_trials(workers, scale),
            rows=[shown.worst(at_least=0.67)],
            case=f"{size}²",
            rounds=scale.few_rounds,
        )


@pytest.mark.parametrize(
    ("job", "size"), _job_cases([1024, 4096], default_jobs=["step", "Board.step(1024)", "series"])
)
def bench_process_for_each_core(record: Recorder, scale: Scale, job: str, size: int) -> None:
    shown = row("A fastlife process for each core", "`threads=1`")
    with _workers(job, size, count=host.cores()) as workers:
        record.race(
            *_trials(workers, scale),
            rows=[shown.worst(at_least=0.8)],
            case=f"`{job}`, {size}²",
            rounds=scale.few_rounds,
        )


def _seconds_to_interrupt(job: str, side: int) -> float:
    """The job is under way on a quiet machine when the cores become busy."""
    with _workers(job, side, count=1) as (worker,):
        _request(worker, repeats=10**9, threads=None)
        time.sleep(0.2)
        with _busy_cores():
            time.sleep(0.1)
            start = time.perf_counter()
            worker.send_signal(signal.SIGINT)
            assert worker.stdout.readline() == "stopped\n"
            return time.perf_counter() - start


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def bench_busy_ctrl_c(record: Recorder, scale: Scale) -> None:
    jobs = scale.pick(list(JOBS), tiny=["step"])
    side = scale.pick(2048, tiny=1024)
    record.figure(
        max(_seconds_to_interrupt(job, side) for job in jobs),
        row("The longest wait after Ctrl-C, beside those busy processes", unit="s", at_most=1),
    )
