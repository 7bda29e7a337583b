"""One generation a call, of arrays that are not contiguous bytes."""

import functools

import numpy as np
import pytest

import fastlife

from .calls import calls_of_plain_loop, calls_on_one_thread
from .peers import Cells
from .recorder import Recorder
from .results import Row, Subject
from .scales import cases

row = functools.partial(Row, Subject.ONE_GENERATION)

# Each gives an array with the same cells, and the least speed against a contiguous one.
VIEWS = {
    "a window": (lambda cells: np.pad(cells, 1)[1:-1, 1:-1], 0.7),
    "flipped rows": (lambda cells: cells[::-1].copy()[::-1], 0.7),
    "Fortran order": (np.asfortranarray, 0.7),
    "one channel of an RGB image": (lambda cells: np.dstack([cells] * 3)[..., 1], 0.15),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("size", cases(always=[32], default=[128, 512, 1000, 4096]))
def bench_view(record: Recorder, size: int, view: str) -> None:
    load, target = VIEWS[view]
    shown = row(f"`step` on {view}, 32² to 4096²", "a contiguous array")
    record.race(
        calls_on_one_thread(fastlife.step, size, load),
        calls_on_one_thread(fastlife.step, size),
        rows=[shown.worst(at_least=target)],
        case=f"{size}²",
    )


def _as_int64(cells: Cells) -> np.ndarray:
    return cells.astype(np.int64)


@pytest.mark.parametrize(
    "size", cases(always=[32], default=[33, 40, 48, 64, 100, 200, 400, 1000], full=[2048, 4096])
)
def bench_int64(record: Recorder, size: int) -> None:
    shown = row("`step` on `int64`, from 32² up", "a plain Numba loop on `int64`")
    record.race(
        calls_on_one_thread(fastlife.step, size, _as_int64),
        calls_of_plain_loop(size, "int64"),
        rows=[shown.worst(at_least=1)],
        case=f"{size}²",
    )
