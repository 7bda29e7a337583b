"""On a quiet machine, the default threads should never be slower than one."""

import functools
import itertools

import numpy as np

import fastlife

from .boards import soup
from .contenders import Contender
from .harness import Trial, threads_label
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

# The function that steps, and the one that makes its board.
WAYS = {"step": (fastlife.step, np.copy), "Board.step": (fastlife.Board.step, fastlife.Board)}

# The sizes at which a second thread begins to be used.
SIDES = [512, 768, 1024, 1280, 1536, 1664, 2048, 2112]
MORE_SIDES = [256, 640, 3072, 4096]


def _trial(way: str, side: int, generations: int, calls: int, threads: int | None) -> Trial:
    step, load = WAYS[way]
    limited = functools.partial(step, threads=threads)
    contender = Contender(way, limited, load, threads=threads_label(threads))
    return contender.trial(soup(side, side), generations, calls)


def bench_default_threads(record: Recorder, scale: Scale) -> None:
    """A shared host may put both threads on one core for a second, which is a whole case's rounds.

    The worst case would then be whichever ran in that second, so the cases are interleaved.
    """
    sides = scale.pick(SIDES, tiny=[512], full=SIDES + MORE_SIDES)
    lengths = scale.pick([1, 4, 32, 256], tiny=[1, 4])
    races = {}
    for way, side, generations in itertools.product(WAYS, sides, lengths):
        calls = scale.pick(max(2, 512 // generations), tiny=1)
        trial = functools.partial(_trial, way, side, generations, calls)
        races[f"`{way}`, {side}² × {generations}"] = trial(threads=None), trial(threads=1)

    shown = Row(Subject.LONG_RUNS, "The default threads, for 1 to 256 generations", "one thread")
    record.interleave(races, shown.worst(at_least=0.95), scale.many_rounds)
