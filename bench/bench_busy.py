"""Targets for a machine whose cores are wanted by other processes too."""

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

from fastlife._kernels.machine import host

from .harness import Trial
from .jobs import JOBS

SIDES = [512, 1024, 2048, 4096]
LOAD = 2  # busy processes for each core
SPIN = "print(flush=True)\nwhile True: pass"


@contextlib.contextmanager
def _started(count: int, *arguments: object) -> Iterator[list[subprocess.Popen[str]]]:
    """Some Python processes, once each has printed a line to say that it is ready."""
    command = [sys.executable, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        processes = []
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(process.kill)
            processes.append(process)
        for process in processes:
            process.stdout.readline()
        yield processes


def _busy_cores() -> contextlib.AbstractContextManager[object]:
    return _started(LOAD * host.cores(), "-c", SPIN)


def _tell(process: subprocess.Popen[str], *request: object) -> None:
    print(json.dumps(request), file=process.stdin, flush=True)


def _answer(process: subprocess.Popen[str]) -> tuple[float, int]:
    return json.loads(process.stdout.readline())


def _trials(processes: list[subprocess.Popen[str]], seconds: float) -> list[Trial]:
    """The default threads and then one, on work that takes one thread about so many seconds."""

    def run(repeats: int, threads: int | None) -> tuple[float, int]:
        for process in processes:
            _tell(process, repeats, threads)
        times, results = zip(*map(_answer, processes), strict=True)
        assert len(set(results)) == 1
        return max(times), results[0]

    repeats = 1
    taken, expected = run(repeats, 1)
    while taken < seconds / 4:
        repeats *= 2
        taken, _ = run(repeats, 1)
    repeats = math.ceil(repeats * seconds / taken)
    return [
        Trial(name, functools.partial(run, repeats, threads), expected, threads=name)
        for name, threads in (("all", None), ("1", 1))
    ]


def _skip_if_tiny(scale, job: str, size: int) -> None:
    if scale(False, (job, size) != ("step", 1024)):
        pytest.skip("not at this size")


@pytest.mark.parametrize("size", SIDES)
@pytest.mark.parametrize("job", JOBS)
def bench_busy_machine(race, scale, job, size):
    _skip_if_tiny(scale, job, size)
    title = f"`{job}` beside two busy processes a core, 512² to 4096², against one thread"
    with _started(1, "-m", "bench.jobs", job, size) as processes, _busy_cores():
        trials = _trials(processes, scale(1, 0.01))
        race(*trials, worst=(title, 0.67), case=f"{size}²")


@pytest.mark.parametrize("size", [1024, 4096])
@pytest.mark.parametrize("job", JOBS)
def bench_process_for_each_core(race, scale, job, size):
    _skip_if_tiny(scale, job, size)
    title = "A process for each core, 1024² and 4096², against one thread each"
    with _started(host.cores(), "-m", "bench.jobs", job, size) as processes:
        trials = _trials(processes, scale(1, 0.01))
        race(*trials, worst=(title, 0.8), case=f"`{job}`, {size}²")


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def bench_busy_ctrl_c(measure, scale):
    """Each job is under way on a quiet machine when the cores become busy."""
    delays = []
    for job in scale(JOBS, ["step"]):
        with _started(1, "-m", "bench.jobs", job, scale(2048, 1024)) as (process,):
            _tell(process, 10**9, None)
            time.sleep(0.2)
            with _busy_cores():
                time.sleep(0.1)
                start = time.perf_counter()
                process.send_signal(signal.SIGINT)
                assert process.stdout.readline() == "stopped\n"
                delays.append(time.perf_counter() - start)
    measure(max(delays), title="Seconds to answer Ctrl-C on that busy machine, at worst", at_most=1)
