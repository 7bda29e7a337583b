"""Targets for one generation a call, with `auto`, the default threads and every check."""

import functools
import itertools

import numpy as np
import pytest

import fastlife
from tests.reference import GLIDER, moved, next_world

from . import ceilings, peers
from .contenders import BY_NAME, Contender, available
from .harness import Trial, oracle, soup, timing

STEP = BY_NAME["fastlife step"]
SIDES = {(8, 16, 25, 50, 64, 100, 128): 0.6, (200, 256, 300, 512): 1, (1000, 2048, 4096): 2}
MANY_ROUNDS = 15


def _frames(name: str, side: int, load, two_calls, read, threads: str = "all") -> Trial:
    """Direct calls on one board, for long enough that waking the threads hardly counts."""
    cells, pairs = soup(side, side), max(5, min(2000, 2**28 // side**2))

    def act(board):
        two_calls(board, pairs)

    run = timing(lambda: load(cells), act, read)
    return Trial(name, run, oracle(cells, 2 * pairs), 2 * pairs * cells.size, threads)


def _stepping(side: int, kind=np.copy, step=fastlife.step) -> Trial:
    def calls(board, pairs):
        for _ in range(pairs):
            step(board)
            step(board)

    return _frames(step.__qualname__, side, kind, calls, np.asarray)


@pytest.mark.parametrize(("size", "sides"), [(n, sides) for sides in SIDES for n in sides], ids=str)
def bench_plain_loop(race, scale, size, sides):
    def calls(boards, pairs, loop=peers.plain_loop):
        a, b = boards
        for _ in range(pairs):
            loop(a, b)
            loop(b, a)

    if scale(False, size > 300):
        pytest.skip("not at this size")
    rival = _frames("the plain loop", size, peers.pad, calls, peers.unpad, "1")
    title = f"`step`, `uint8`, sides {', '.join(map(str, sides))}, against the plain loop"
    notes = {"table": "loop", "side": size, "kernel": fastlife.choose_kernel((size, size))}
    race(_stepping(size), rival, rounds=scale(MANY_ROUNDS, 1), mean=(title, SIDES[sides]), **notes)


@pytest.mark.parametrize(("size", "dtype"), [(16384, "uint8"), (4096, "int64"), (4096, "float64")])
def bench_memory_bandwidth(race, scale, size, dtype):
    side, ours = (
        scale(size, 64),
        Contender("step", fastlife.step, lambda c: c.astype(dtype), threads="all"),
    )
    title = f"`step`, {size}² `{dtype}`, against reading and writing it once"
    trials = ours.trial(soup(side, side), 1, 5), ceilings.memory(side, dtype, 5)
    race(*trials, title=title, at_least=0.65, ceiling=True)


@pytest.mark.parametrize("size", [8, 25, 64, 128, 256])
def bench_board_a_call(race, scale, size):
    trials = _stepping(size, fastlife.Board, fastlife.Board.step), _stepping(size)
    worst = "`Board.step()`, 8² to 256², against `step`", 1
    race(*trials, rounds=scale(MANY_ROUNDS, 1), worst=worst, case=f"{size}²")


def bench_kernels_chosen(measure):
    names = {fastlife.choose_kernel((2**n, 2**n)) for n in range(15)}
    measure(len(names), title="Kernels that `choose_kernel` names, 1² to 16384²", at_least=3)


@pytest.mark.parametrize("generations", [1, 10, 1000])
@pytest.mark.parametrize("size", [4, 16, 64, 128, 256, 512, 1024, 2048, 4096, 16384])
def bench_auto(race, scale, size, generations):
    if size * size * generations > scale(2**32, 2**10, 2**39):
        pytest.skip("not at this size")
    updates = (size + 64) * size * generations
    kernels = ["auto", *["parallel", "serial"] * (updates < 2**31), "bitpacked"]
    steps = (functools.partial(fastlife.step, kernel=kernel) for kernel in kernels)
    calls = scale(max(1, min(1000 // generations + 9, 2**26 // updates)), 1)
    trials = (
        Contender(kernel, step, threads="all").trial(soup(size, size), generations, calls)
        for kernel, step in zip(kernels, steps, strict=True)
    )
    notes = {"table": "auto", "case": f"{size}² × {generations}"}
    worst = "`auto`, 4² to 16384², 1 to 1,000 generations, against the best forced kernel", 0.8
    race(*trials, rounds=scale(MANY_ROUNDS if size < 9999 else 5, 1), worst=worst, **notes)


@pytest.mark.parametrize("name", ["OpenCV boxFilter", "SciPy convolve"])
@pytest.mark.parametrize("size", [8, 4096])
def bench_libraries(race, scale, size, name):
    cells, calls = soup(*[scale(size, 8)] * 2), scale(max(2, 4000 // size), 1)
    trials = (contender.trial(cells, 1, calls) for contender in (STEP, available(name)))
    race(*trials, title=f"`step`, {size}² `uint8`, against {name}")


def _afresh(name: str, prepare, act, expected, repeats: int, read=np.asarray) -> Trial:
    """One generation of many copies, for work that depends on what the cells are."""
    return Trial(name, timing(prepare, act, read, repeats), expected)


def bench_lists(race, scale):
    cells, python = soup(25, 25), functools.partial(peers.pure_python, generations=1)
    trials = (
        _afresh(name, cells.tolist, act, oracle(cells, 1), scale(repeats, 1))
        for name, act, repeats in (("step", fastlife.step, 100), ("pure Python", python, 10))
    )
    title = "`step`, 25² lists, against pure Python"
    race(*trials, rounds=scale(MANY_ROUNDS, 1), title=title, at_least=80)


def _soup_set(side: int) -> set[tuple[int, int]]:
    return set(map(tuple, np.argwhere(soup(side, side)).tolist()))


def _gliders(count: int) -> set[tuple[int, int]]:
    return set(itertools.chain(*(moved(GLIDER, 1000 * n, 777 * n) for n in range(count))))


SETS = {
    "a glider": lambda: GLIDER,
    "25² soup": lambda: _soup_set(25),
    "60 scattered gliders": lambda: _gliders(60),
    "300² soup": lambda: _soup_set(300),
    "5,000 scattered gliders": lambda: _gliders(5000),
}


@pytest.mark.parametrize("case", SETS)
def bench_sets(race, scale, case):
    cells = SETS[case]()
    repeats = scale(max(1, 2000 // len(cells)), 1)
    trials = (
        _afresh(name, cells.copy, act, sorted(next_world(cells)), repeats, sorted)
        for name, act in (("step", fastlife.step), ("Counter", peers.counter))
    )
    goal = "`step`, sets of 300 to 45,000 cells, dense and scattered, against `Counter`", 4
    notes = {"worst": goal, "case": case}
    if len(cells) < 300:
        notes = {"title": "`step`, a set of 5 cells, against `Counter`", "at_least": 1}
    race(*trials, **notes)
