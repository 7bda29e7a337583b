"""Long runs of a `Board` of fresh soup, in which every cell is stepped."""

import functools

import pytest

from . import ceilings, programs
from .boards import board_trial, soup, standard_run, standard_size
from .contenders import BY_NAME, require
from .harness import Trial
from .internals import VECTOR_BITS, VECTOR_NAME
from .recorder import Recorder
from .results import Row, Subject
from .scales import NOT_APPLICABLE, Scale

row = functools.partial(Row, Subject.LONG_RUNS)

STANDARD_RUN = "4096² for 1,000 generations"

# lifealg is written for AVX2, so our lead depends on the width of our own vectors.
LIFEALG = "lifealg (C++ with AVX2)"
LEAD_WITH_AVX512 = 3
LEAD_WITH_AVX2 = 2.3
AVX2_ONLY = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi2,+popcnt"}


def _with_avx512(target: float) -> float | None:
    """A target that takes three-input gates to meet."""
    return target if VECTOR_BITS == 512 else None


def _standard_run_by(name: str, scale: Scale) -> Trial:
    side, generations = standard_size(scale)
    return require(name).trial(soup(side, side), generations)


@pytest.mark.parametrize("name", ["plain bit-packed Numba", "lifealg"])
def bench_board_against(record: Recorder, scale: Scale, name: str) -> None:
    if name == "lifealg":
        target = LEAD_WITH_AVX512 if VECTOR_BITS == 512 else LEAD_WITH_AVX2
        shown = row(f"{STANDARD_RUN}, with {VECTOR_NAME}", LIFEALG, at_least=target)
    else:
        shown = row(STANDARD_RUN, name, at_least=_with_avx512(3.5))
    record.race(standard_run(scale), _standard_run_by(name, scale), rows=[shown])


def seconds_of_second_run(side: int, generations: int) -> float:
    """The time of a checked long run, once a first has loaded the kernels."""
    trial = board_trial((side, side), generations)
    trial.seconds()
    return trial.seconds()


def bench_avx2_only(record: Recorder, scale: Scale) -> None:
    """Where the host has AVX-512, this compares like with like."""
    if VECTOR_BITS != 512:
        pytest.skip(NOT_APPLICABLE)
    side, generations = scale.pick((4096, 1000), tiny=(256, 2))
    rival = require("lifealg").trial(soup(side, side), generations)

    def run() -> tuple[float, None]:
        """There is no result, since the new process checks its own cells."""
        seconds = programs.in_new_process(
            seconds_of_second_run, side, generations, variables=AVX2_ONLY
        )
        return seconds, None

    record.race(
        Trial("AVX2 only", run, expected=None, work=rival.work),
        rival,
        rows=[row(f"{STANDARD_RUN}, with AVX2 only", LIFEALG, at_least=LEAD_WITH_AVX2)],
    )


def _logic(scale: Scale, gates_a_cell: float, threads: int = 1) -> Trial:
    return ceilings.logic(gates_a_cell, scale.pick(30_000_000, tiny=10), threads)


def bench_board_against_ceiling(record: Recorder, scale: Scale) -> None:
    target = _with_avx512(0.6)
    shown = row(STANDARD_RUN, "bare logic at 8 gates a cell", at_least=target, in_summary=False)
    rival = _logic(scale, gates_a_cell=8)
    record.race(standard_run(scale), rival, rows=[shown], rival_is_ceiling=True)


def bench_board_against_own_ceiling(record: Recorder, scale: Scale) -> None:
    shown = row(STANDARD_RUN, f"bare logic at fastlife's {ceilings.GATES_A_CELL} gates a cell")
    rival = _logic(scale, ceilings.GATES_A_CELL)
    record.race(standard_run(scale), rival, rows=[shown], rival_is_ceiling=True)


def bench_two_cores(record: Recorder, scale: Scale) -> None:
    """What a second thread can add on this machine, whose virtual cores may share a real one."""
    record.race(
        _logic(scale, gates_a_cell=8, threads=2),
        _logic(scale, gates_a_cell=8, threads=1),
        rows=[row("Bare logic on two threads", "one thread")],
    )


def bench_two_threads(record: Recorder, scale: Scale) -> None:
    record.race(
        standard_run(scale, threads=2),
        standard_run(scale, threads=1),
        rows=[row("4096² on two threads", "one thread", at_least=1.7)],
    )


@pytest.mark.parametrize(("side", "target"), [(256, 0.45), (512, 0.65), (1024, 0.8), (2048, 0.9)])
def bench_middling_board(record: Recorder, scale: Scale, side: int, target: float) -> None:
    """Each board is new, so its time includes setting up and changing layout."""
    generations, repeats = scale.pick((256, 4096 // side), tiny=(2, 1))
    record.race(
        board_trial((side, side), generations, repeats=repeats),
        standard_run(scale),
        rows=[row(f"{side}² for 256 generations", "4096², cell for cell", at_least=target)],
    )


@pytest.mark.parametrize("name", ["fastlife Board", "fastlife step"])
@pytest.mark.parametrize("side", [16, 25, 32, 48, 64, 100, 128, 200])
def bench_small_board(record: Recorder, scale: Scale, side: int, name: str) -> None:
    """Each board is new. `step` has to pack and unpack, which is not timed for its rivals."""
    cells = soup(side, side)
    repeats = scale.pick(100, tiny=1)
    names = name, "plain Numba", "plain bit-packed Numba"
    trials = [BY_NAME[name].trial(cells, 256, repeats=repeats) for name in names]
    what = "A `Board`" if name == "fastlife Board" else "An array"
    sides, target = ("16² to 64²", 1.5) if side <= 64 else ("100² to 200²", 1)
    shown = row(f"{what} of {sides} for 256 generations", "the better plain loop")
    record.race(
        *trials, rows=[shown.worst(at_least=target)], case=f"{side}²", rounds=scale.many_rounds
    )


def bench_large_board(record: Recorder, scale: Scale) -> None:
    side, generations = scale.pick((32768, 100), tiny=(1024, 13))
    record.race(
        board_trial((side, side), generations),
        standard_run(scale),
        rows=[row("32768² for 100 generations", "4096², cell for cell", at_least=0.8)],
    )


@pytest.mark.parametrize(("height", "width"), [(4093, 4099), (256, 65536), (65536, 256)])
def bench_awkward_shape(record: Recorder, scale: Scale, height: int, width: int) -> None:
    shape = scale.pick((height, width), tiny=(height // 32, width // 32))
    shown = row("Odd, wide and tall boards", "4096², cell for cell")
    record.race(
        board_trial(shape, generations=scale.pick(1000, tiny=13)),
        standard_run(scale),
        rows=[shown.worst(at_least=0.7)],
        case=f"{height}×{width}",
    )
