"""On a quiet machine, the default threads should never be slower than one."""

import functools

import numpy as np
import pytest

import fastlife

from .boards import soup
from .contenders import Contender
from .harness import Trial, threads_label
from .recorder import Recorder
from .results import Row, Subject
from .scales import NOT_APPLICABLE, Scale, cases

# The function that steps, and the one that makes its board.
WAYS = {"step": (fastlife.step, np.copy), "Board.step": (fastlife.Board.step, fastlife.Board)}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("generations", [1, 4, 32, 256])
@pytest.mark.parametrize(
    "size",
    cases(
        always=[512],
        default=[768, 1024, 1280, 1536, 1664, 2048, 2112],
        full=[256, 640, 3072, 4096],
    ),
)
def bench_default_threads(
    record: Recorder, scale: Scale, size: int, generations: int, way: str
) -> None:
    """These are the sizes at which a second thread begins to be used."""
    if generations > scale.pick(256, tiny=4):
        pytest.skip(NOT_APPLICABLE)
    step, load = WAYS[way]
    calls = scale.pick(max(2, 512 // generations), tiny=1)

    def trial(threads: int | None) -> Trial:
        limited = functools.partial(step, threads=threads)
        contender = Contender(way, limited, load, threads=threads_label(threads))
        return contender.trial(soup(size, size), generations, calls)

    shown = Row(Subject.LONG_RUNS, "The default threads, for 1 to 256 generations", "one thread")
    record.race(
        trial(None),
        trial(1),
        rows=[shown.worst(at_least=0.95)],
        case=f"`{way}`, {size}² × {generations}",
        rounds=scale.many_rounds,
    )
