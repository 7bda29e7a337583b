"""Targets for stacks, sweeps, MPI and checkpoints."""

import functools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import fastlife
from tests.reference import fate

from . import peers, programs
from .harness import Trial, board_trial, oracle, soup, timing


def _stack(count: int, side: int) -> peers.Cells:
    return soup(count * side, side).reshape(count, side, side)


@pytest.fixture
def square(scale):
    """The yardstick, on all threads like the stacks."""
    return board_trial(scale((4096, 4096), (256, 256)), scale(1000, 20), None)


def bench_long_stack(race, scale, square):
    count, generations = scale((4096, 1000), (300, 3))
    stack = _stack(count, 64)
    run = timing(lambda: stack, lambda s: fastlife.evolve(s, generations), lambda s: s[::97])
    ours = Trial(
        "stack", run, [oracle(b, generations) for b in stack[::97]], stack.size * generations, "all"
    )
    race(
        ours,
        square,
        title="`evolve`, 4,096 of 64², 1,000 generations, against `Board`",
        at_least=0.6,
    )


def bench_short_stack(race, scale):
    stack = _stack(scale(50_000, 300), 25)
    numpy = functools.partial(peers.numpy_slices, generations=5, wrap=True)
    ours = functools.partial(fastlife.evolve, generations=5, boundary="wrap")
    trials = (
        Trial(n, timing(lambda: stack, f), numpy(stack), threads=threads)
        for n, f, threads in (("stack", ours, "all"), ("NumPy", numpy, "1"))
    )
    race(*trials, title="`evolve`, 50,000 tori of 25², 5 generations, against NumPy", at_least=10)


def _settling(count: int, side: int) -> Trial:
    stack, settle = _stack(count, side), functools.partial(fastlife.settle, boundary="wrap")
    expected = [fate(board, 100_000, boundary="wrap") for board in stack[-3:]]
    run = timing(lambda: stack, settle, lambda fates: np.transpose(fates)[-3:])
    return Trial("settle", run, expected, int(settle(stack).lifetime.sum()) * side * side, "all")


def bench_settle(race, scale, square):
    title = "`settle`, 20,000 tori of 64², lifetime × cells, against `Board`"
    race(_settling(*scale((20_000, 64), (300, 8))), square, title=title, at_least=0.15)


def bench_sweep(race, scale, tmp_path):
    runs, side = scale((200_000, 64), (300, 8), (2_000_000, 64))

    def sweep(folder: str) -> str:
        fastlife.sweep(folder, sizes=side, densities=0.5, runs=runs, seed=1, boundary="wrap")
        return folder

    def summary(folder: str) -> dict:
        return fastlife.collect(folder)[0]

    fresh = functools.partial(tempfile.mkdtemp, dir=tmp_path)
    first = summary(sweep(fresh()))  # the tests check rows; here, each round must repeat this one
    ours = Trial(
        "sweep", timing(fresh, sweep, summary), first, first["lifetime"] * runs * side * side, "all"
    )
    title = f"A sweep of {runs:,} such tori, against bare `settle`"
    race(ours, _settling(min(runs, 20_000), side), title=title, at_least=0.8, rounds=scale(3, 1))


@pytest.mark.parametrize(("runs", "size"), [(512, 200), (10_000, 64)])
def bench_modest_sweep(race, scale, tmp_path, runs, size):
    title = f"A sweep of {runs:,} tori of {size}², against `settle` on those boards"
    runs, side = scale((runs, size), (300, 8))

    def sweep(folder: str) -> str:
        fastlife.sweep(folder, sizes=side, densities=0.5, runs=runs, seed=1, boundary="wrap")
        return folder

    fresh = functools.partial(tempfile.mkdtemp, dir=tmp_path)
    table = fastlife.results(sweep(fresh()))
    boards = np.array([fastlife.random((side, side), seed=seed) for seed in table["seed"]])
    settle = functools.partial(fastlife.settle, boundary="wrap")
    ours = timing(fresh, sweep, lambda folder: fastlife.results(folder)["lifetime"])
    bare = timing(lambda: boards, settle, lambda fates: fates.lifetime)
    trials = (Trial("sweep", run, table["lifetime"], threads="all") for run in (ours, bare))
    race(*trials, title=title, at_least=0.8)


def _on_two_ranks(side: int, generations: int) -> dict:
    launcher = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
    pytest.importorskip("mpi4py", reason="the MPI benchmarks need mpi4py")
    if not launcher:
        pytest.skip("the MPI benchmarks need mpiexec")
    command = [launcher, "-n", 2, sys.executable, "-m", "bench.rank", side, generations]
    return json.loads(programs.timed_command(command)[1])


def bench_two_ranks(race, scale):
    side, generations = scale((32768, 1000), (256, 20))
    rival = board_trial((side, side), generations, 2)

    def run() -> tuple[float, list]:
        report = _on_two_ranks(side, generations)
        return report["seconds"], report["corner"]

    title = "32768², 1,000 generations, two ranks against one"
    race(
        Trial("ranks", run, rival.expected, rival.work, "2 × 1"),
        rival,
        title=title,
        at_least=0.85,
        rounds=scale(3, 1, 9),
    )


def bench_rank_memory(measure, scale):
    bits = _on_two_ranks(*scale((32768, 400), (256, 20)))["bits"]
    measure(bits, title="Peak memory of each rank, in bits a cell of its band", at_most=2.3)


def bench_saving(race, scale, tmp_path):
    side, path = scale(32768, 256), tmp_path / "board.pbm"
    board = fastlife.Board.random((side, side), seed=1)
    board.save(path)
    data = path.read_bytes()

    def write_plainly(_: object) -> None:
        with open(path, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    ours = Trial(
        "save",
        timing(path.unlink, lambda _: board.save(path), lambda _: fastlife.load(path) == board),
        True,
    )
    plain = Trial(
        "plain write", timing(path.unlink, write_plainly, lambda _: path.stat().st_size), len(data)
    )
    race(ours, plain, title="Time to save 32768², against a plain synced write", at_most=2)
