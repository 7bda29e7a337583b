"""Targets for bounded boards. `at_least` and `at_most` are reported, and never asserted."""

import functools
import json
import sys

import pytest

from fastlife._kernels.machine import host, processor

from . import ceilings, programs
from .contenders import available
from .harness import Trial, board_trial, soup


@pytest.mark.parametrize(("name", "target"), [("lifealg", 3), ("plain bit-packed Numba", 3.3)])
def bench_board_against(race, scale, square, name, target):
    side = scale(4096, 256)
    rival = available(name).trial(soup(side, side), scale(1000, 20))
    race(
        square,
        rival,
        title=f"`Board.step`, 4096², 1,000 generations, against {name}",
        at_least=target,
    )


def bench_board_against_ceiling(race, scale, square):
    rival = ceilings.logic(8, scale(3 * 10**7, 10))
    race(
        square, rival, title="The same, against the eight-gate ceiling", at_least=0.55, ceiling=True
    )


def bench_board_against_own_ceiling(race, scale, square):
    rival = ceilings.logic(ceilings.GATES_A_CELL, scale(3 * 10**7, 10))
    race(
        square,
        rival,
        title=f"The same, against the ceiling at our {ceilings.GATES_A_CELL} gates",
        ceiling=True,
    )


def bench_two_cores(race, scale):
    """What a second thread can add on this machine, where cores may be shared."""
    two, one = (ceilings.logic(8, scale(3 * 10**7, 10), threads) for threads in (2, 1))
    race(two, one, title="Bare logic on two threads, against one")


AVX2_ONLY = """
import bench.harness as h
trial = h.board_trial(({0}, {0}), {1})
trial.seconds()
print(trial.seconds())
"""


def bench_avx2_only(race, scale):
    if "avx2" not in processor.FEATURES:
        pytest.skip("AVX2 is missing")
    side, generations = scale((4096, 1000), (256, 2))
    rival = available("lifealg").trial(soup(side, side), generations)
    command = [sys.executable, "-c", AVX2_ONLY.format(side, generations)]
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi2,+popcnt"}
    # The child checks its own cells.
    ours = Trial(
        "AVX2", lambda: (float(programs.timed_command(command, **target)[1]), 0), 0, rival.work
    )
    race(
        ours,
        rival,
        title="4096², 1,000 generations, compiled for AVX2 only, against lifealg",
        at_least=1.2,
    )


@pytest.mark.parametrize(
    ("title", "shape", "options", "target"),
    [
        ("32768²", (32768, 32768), {}, 0.8),
        ("4093×4099", (4093, 4099), {}, 0.7),
        ("256×65536", (256, 65536), {}, 0.7),
        ("65536×256", (65536, 256), {}, 0.7),
        ("Wrapped edges", (4096, 4096), {"boundary": "wrap"}, 0.7),
        ("Two threads", (4096, 4096), {"threads": 2}, 1.7),
    ],
)
def bench_variation(race, scale, square, title, shape, options, target):
    generations = 100 if shape[0] == 32768 else 1000
    small = tuple(side // 32 for side in shape)
    ours = board_trial(scale(shape, small), scale(generations, 13), **options)
    race(
        ours, square, title=f"{title}, {generations:,} generations, against 4096²", at_least=target
    )


PEAK_MEMORY = """
import json, fastlife, bench.memory
def use(side):
    board = fastlife.Board.random((side, side), seed=1)
    for generations in (1, 13, 1):
        board.step(generations)
        assert board.population
use(4096)
before = bench.memory.resident()
use({0})
print(json.dumps(8 * (bench.memory.peak() - before) / {0} ** 2))
"""


def bench_peak_memory(measure, scale):
    side = scale(65536, 4096)
    if side * side // 2 > host.memory():
        pytest.skip("too little memory")
    bits = json.loads(programs.timed_command([sys.executable, "-c", PEAK_MEMORY.format(side)])[1])
    measure(bits, title="Peak memory of a 65536² `Board`, in bits a cell", at_most=2.2)


FIRST_STEP = "import fastlife; print(fastlife.evolve([[1, 1], [1, 0]]))"
FIRST_BOARD = (
    "import fastlife; b = fastlife.Board.empty((4096, 4096)); b.step(99); print(b.population)"
)
TRIVIAL = "import numba\n@numba.njit(cache=True)\ndef one(): return 1\nprint([[one()] * 2] * 2)"


def _script(name: str, path, text: str, expected: str, **variables) -> Trial:
    path.write_text(text)
    run = functools.partial(
        programs.timed_command, [sys.executable, path], PYTHONPATH=".", **variables
    )
    return Trial(name, run, expected + "\n")


def bench_start_up(race, tmp_path):
    ours = _script("fastlife", tmp_path / "ours.py", FIRST_STEP, "[[1, 1], [1, 1]]")
    rival = _script("one function", tmp_path / "trivial.py", TRIVIAL, "[[1, 1], [1, 1]]")
    title = "Time to import and step once, against one cached Numba function"
    race(ours, rival, title=title, at_most=1.5)


@pytest.mark.parametrize(
    ("what", "script", "printed"),
    [
        ("a small `step`", FIRST_STEP, "[[1, 1], [1, 1]]"),
        ("a large `Board.step`", FIRST_BOARD, "0"),
    ],
    ids=["step", "Board"],
)
def bench_compilation(measure, scale, tmp_path, what, script, printed):
    cache = scale({"NUMBA_CACHE_DIR": str(tmp_path)}, {})
    seconds = _script("cold", tmp_path / "cold.py", script, printed, **cache).seconds()
    measure(seconds, title=f"Seconds to {what} from a cold cache")
