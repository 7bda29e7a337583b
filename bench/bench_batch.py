"""Stacks of many small boards, and sweeps."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pytest

import fastlife
from tests.reference import fate

from . import peers
from .boards import oracle, soup, standard_run
from .harness import Trial, threads_label, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

row = functools.partial(Row, Subject.STACKS)
settle_tori = functools.partial(fastlife.settle, boundary="wrap")

ONE_BOARD = "one `Board` of 4096², cell for cell"


def _stack(count: int, side: int) -> peers.Cells:
    return soup(count * side, side).reshape(count, side, side)


def bench_short_stack(record: Recorder, scale: Scale) -> None:
    stack = _stack(count=scale.pick(50_000, tiny=300), side=25)
    evolve = functools.partial(fastlife.evolve, generations=5, boundary="wrap")
    with_numpy = functools.partial(peers.numpy_slices, generations=5, wrap=True)
    expected = with_numpy(stack)
    record.race(
        Trial("stack", timing(lambda: stack, evolve), expected, threads="all"),
        Trial("NumPy", timing(lambda: stack, with_numpy), expected),
        rows=[row("`evolve` on 50,000 tori of 25², for 5 generations", "NumPy", at_least=10)],
    )


def bench_long_stack(record: Recorder, scale: Scale) -> None:
    count, generations = scale.pick((4096, 1000), tiny=(300, 3))
    stack = _stack(count, side=64)
    checked = slice(None, None, 97)  # a prime, so that they fall in many places within a vector
    run = timing(
        prepare=lambda: stack,
        act=lambda boards: fastlife.evolve(boards, generations),
        read=lambda boards: boards[checked],
    )
    expected = [oracle(board, generations) for board in stack[checked]]
    shown = row("`evolve` on 4,096 boards of 64², for 1,000 generations", ONE_BOARD, at_least=0.6)
    record.race(
        Trial("stack", run, expected, work=stack.size * generations, threads="all"),
        standard_run(scale, threads=None),
        rows=[shown],
    )


def _settling(count: int, side: int, threads: int | None = None) -> Trial:
    """`settle` on a stack, checked by its last three. Its work is lifetimes times cells."""
    stack = _stack(count, side)
    expected = [fate(board, cap=100_000, boundary="wrap") for board in stack[-3:]]
    settle = functools.partial(settle_tori, threads=threads)
    run = timing(lambda: stack, settle, read=lambda fates: np.transpose(fates)[-3:])
    work = int(settle_tori(stack).lifetime.sum()) * side * side
    return Trial("settle", run, expected, work=work, threads=threads_label(threads))


@pytest.mark.parametrize("threads", [1, None])
def bench_settle(record: Recorder, scale: Scale, threads: int | None) -> None:
    count, side = scale.pick((20_000, 64), tiny=(300, 8))
    shown = row("`settle` on 20,000 tori of 64², over their lifetimes", ONE_BOARD, at_least=0.4)
    record.race(
        _settling(count, side, threads),
        standard_run(scale, threads),
        rows=[shown],
        rounds=scale.few_rounds,
    )


def _sweep(parent: Path, runs: int, side: int) -> str:
    """Run a sweep of tori in a new folder, and return the folder."""
    folder = tempfile.mkdtemp(dir=parent)
    fastlife.sweep(folder, sizes=side, densities=0.5, runs=runs, seed=1, boundary="wrap")
    return folder


def bench_sweep(record: Recorder, scale: Scale, tmp_path: Path) -> None:
    """The tests check a sweep's rows. Here, each round has to repeat the first one's summary."""
    runs, side = scale.pick((50_000, 64), tiny=(300, 8), full=(2_000_000, 64))
    sweep = functools.partial(_sweep, runs=runs, side=side)

    def summary(folder: str) -> dict:
        return fastlife.collect(folder)[0]

    expected = summary(sweep(tmp_path))
    work = expected["lifetime"] * runs * side * side
    run = timing(lambda: tmp_path, sweep, read=summary)
    record.race(
        Trial("sweep", run, expected, work=work, threads="all"),
        _settling(min(runs, 20_000), side),
        rows=[row(f"A `sweep` of {runs:,} tori of {side}²", "`settle` alone", at_least=0.8)],
        rounds=scale.pick(3, tiny=1),
    )


@pytest.mark.parametrize(("runs", "size"), [(512, 200), (10_000, 64)])
def bench_modest_sweep(
    record: Recorder, scale: Scale, tmp_path: Path, runs: int, size: int
) -> None:
    """A short sweep shows the cost of its folder, against `settle` on the very same boards."""
    count, side = scale.pick((runs, size), tiny=(300, 8))
    sweep = functools.partial(_sweep, runs=count, side=side)
    first = fastlife.results(sweep(tmp_path))
    boards = np.array([fastlife.random((side, side), seed=seed) for seed in first["seed"]])
    swept = timing(lambda: tmp_path, sweep, lambda folder: fastlife.results(folder)["lifetime"])
    settled = timing(lambda: boards, settle_tori, lambda fates: fates.lifetime)
    record.race(
        Trial("sweep", swept, first["lifetime"], threads="all"),
        Trial("settle", settled, first["lifetime"], threads="all"),
        rows=[row("A short `sweep`", "`settle` alone").worst(at_least=0.8)],
        case=f"{runs:,} tori of {size}²",
        rounds=scale.few_rounds,
    )
