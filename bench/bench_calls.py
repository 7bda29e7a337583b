"""One generation a call, as users make it: with `auto`, the default threads and every check."""

import functools

import numpy as np
import pytest

import fastlife
from tests.reference import GLIDER, moved, next_world

from . import ceilings, peers
from .boards import all_stepped, oracle, soup
from .calls import calls_of, calls_of_plain_loop
from .contenders import BY_NAME, Contender, require
from .harness import Trial, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import NOT_APPLICABLE, Scale, cases

row = functools.partial(Row, Subject.ONE_GENERATION)

# Ranges of sides, and the least mean speed of `step` against the plain loop in each.
SMALL = (8, 16, 25, 50, 64, 100, 128)
MEDIUM = (200, 256, 300, 512)
LARGE = (1000, 2048, 4096)
LOOP_TARGETS = {SMALL: 0.6, MEDIUM: 1, LARGE: 2}


@pytest.mark.parametrize(
    ("size", "sides"),
    cases(
        always=[(size, sides) for sides in (SMALL, MEDIUM) for size in sides],
        default=[(size, LARGE) for size in LARGE],
    ),
    ids=str,
)
def bench_plain_loop(record: Recorder, scale: Scale, size: int, sides: tuple[int, ...]) -> None:
    shown = row(f"`step` on arrays from {min(sides)}² to {max(sides)}²", "a plain Numba loop")
    record.race(
        calls_of(fastlife.step, size),
        calls_of_plain_loop(size),
        rows=[shown.mean(at_least=LOOP_TARGETS[sides])],
        case=f"{size}², {fastlife.choose_kernel((size, size))}",
        rounds=scale.many_rounds,
    )


@pytest.mark.parametrize("name", ["OpenCV boxFilter", "SciPy convolve"])
@pytest.mark.parametrize("size", [8, 4096])
def bench_libraries(record: Recorder, scale: Scale, size: int, name: str) -> None:
    side = scale.pick(size, tiny=8)
    calls = scale.pick(max(2, 4000 // size), tiny=1)
    cells = soup(side, side)
    record.race(
        BY_NAME["fastlife step"].trial(cells, generations=1, calls=calls),
        require(name).trial(cells, generations=1, calls=calls),
        rows=[row(f"`step` on an array of {size}²", name)],
    )


@pytest.mark.parametrize(("size", "dtype"), [(16384, "uint8"), (4096, "int64"), (4096, "float64")])
def bench_memory_bandwidth(record: Recorder, scale: Scale, size: int, dtype: str) -> None:
    side = scale.pick(size, tiny=64)
    calls = 5
    step = Contender("step", fastlife.step, load=lambda cells: cells.astype(dtype), threads="all")
    shown = row(
        f"`step` on {size}² of `{dtype}`",
        "only reading and writing the array",
        at_least=0.65,
        in_summary=dtype == "uint8",
    )
    record.race(
        step.trial(soup(side, side), generations=1, calls=calls),
        ceilings.memory(side, dtype, passes=calls),
        rows=[shown],
        rival_is_ceiling=True,
    )


@pytest.mark.parametrize("size", [8, 25, 64, 128, 256])
def bench_board_a_call(record: Recorder, scale: Scale, size: int) -> None:
    shown = row("`Board.step()` from 8² to 256²", "`step` on an array", in_summary=False)
    record.race(
        calls_of(fastlife.Board.step, size, load=fastlife.Board),
        calls_of(fastlife.step, size),
        rows=[shown.worst(at_least=1)],
        case=f"{size}²",
        rounds=scale.many_rounds,
    )


def _read_a_cell(board: fastlife.Board, calls: int) -> None:
    for _ in range(calls):
        board.step(threads=1)
        board[7, 9]


def _read_the_population(board: fastlife.Board, calls: int) -> None:
    for _ in range(calls):
        board.step(threads=1)
        board.population  # noqa: B018


READS = {"one cell": _read_a_cell, "`population`": _read_the_population}


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("size", cases(always=[512], default=[768, 1024, 2048, 3072, 4096]))
def bench_watched_board(record: Recorder, scale: Scale, size: int, read: str) -> None:
    """The plain loop only steps, and reads nothing."""
    cells = soup(size, size)
    calls = scale.pick(500, tiny=2)
    run = timing(lambda: fastlife.Board(cells), lambda b: READS[read](b, calls), all_stepped)
    rival = BY_NAME["plain bit-packed Numba"].trial(cells, generations=1, calls=calls)
    shown = row(f"`Board.step()` and a read of {read}, 512² to 4096²", rival.name)
    record.race(
        Trial("Board", run, rival.expected, work=rival.work, calls=calls),
        rival,
        rows=[shown.worst(at_least=1.5)],
        case=f"{size}²",
        rounds=scale.many_rounds,
    )


def bench_kernels_chosen(record: Recorder) -> None:
    kernels = {fastlife.choose_kernel((2**n, 2**n)) for n in range(15)}
    shown = row("Kernels that `choose_kernel` names, 1² to 16384²", at_least=3, in_summary=False)
    record.figure(len(kernels), shown)


@pytest.mark.parametrize("generations", [1, 10, 1000])
@pytest.mark.parametrize(
    "size", cases(always=[4, 16], default=[128, 512, 1024], full=[64, 256, 2048, 4096, 16384])
)
def bench_auto(record: Recorder, scale: Scale, size: int, generations: int) -> None:
    """`auto` is likeliest to choose badly at the sizes where it changes its choice."""
    if size * size * generations > scale.pick(2**32, tiny=2**10, full=2**39):
        pytest.skip(NOT_APPLICABLE)
    effort = (size + 64) * size * generations  # in cell updates, with an overhead for each row
    forced = ["bitpacked"]
    if effort < 2**31:  # beyond this, the two-pass kernels are hopeless
        forced = ["parallel", "serial", "bitpacked"]
    most_calls = 1000 // generations + 9
    calls = scale.pick(int(np.clip(2**26 // effort, 1, most_calls)), tiny=1)

    def trial(kernel: str) -> Trial:
        step = functools.partial(fastlife.step, kernel=kernel)
        return Contender(kernel, step, threads="all").trial(soup(size, size), generations, calls)

    shown = row("`auto`, for 1 to 1,000 generations", "the best forced kernel", in_summary=False)
    record.race(
        trial("auto"),
        *map(trial, forced),
        rows=[shown.worst(at_least=0.8)],
        case=f"{size}² × {generations}",
        rounds=scale.many_rounds if size <= 4096 else scale.few_rounds,
    )


# The work of stepping lists and sets depends on their cells, so each call gets a fresh copy.


def bench_lists(record: Recorder, scale: Scale) -> None:
    cells = soup(25, 25)
    expected = oracle(cells, 1)
    pure_python = functools.partial(peers.pure_python, generations=1)
    ours = timing(cells.tolist, fastlife.step, repeats=scale.pick(100, tiny=1))
    theirs = timing(cells.tolist, pure_python, repeats=scale.pick(10, tiny=1))
    record.race(
        Trial("step", ours, expected),
        Trial("pure Python", theirs, expected),
        rows=[row("`step` on lists of 25²", "pure Python", at_least=80)],
        rounds=scale.many_rounds,
    )


World = set[tuple[int, int]]


def _soup_set(side: int) -> World:
    return {(y, x) for y, x in np.argwhere(soup(side, side)).tolist()}


def _gliders(count: int) -> World:
    return {cell for n in range(count) for cell in moved(GLIDER, 1000 * n, 777 * n)}


SETS = {
    "a glider": lambda: GLIDER,
    "25² soup": lambda: _soup_set(25),
    "60 scattered gliders": lambda: _gliders(60),
    "300² soup": lambda: _soup_set(300),
    "5,000 scattered gliders": lambda: _gliders(5000),
}


@pytest.mark.parametrize("case", SETS)
def bench_sets(record: Recorder, scale: Scale, case: str) -> None:
    cells = SETS[case]()
    expected = sorted(next_world(cells))
    repeats = scale.pick(max(1, 2000 // len(cells)), tiny=1)
    rival = "Python's `Counter`"
    if case == "a glider":
        shown = row("`step` on a set of 5 cells", rival, at_least=1)
    else:
        shown = row("`step` on sets of 300 to 45,000 cells", rival).worst(at_least=4)
    record.race(
        Trial("step", timing(cells.copy, fastlife.step, sorted, repeats), expected),
        Trial("Counter", timing(cells.copy, peers.counter, sorted, repeats), expected),
        rows=[shown],
        case=case,
    )
