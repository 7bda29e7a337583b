"""Conway's Game of Life, exact and very fast.

>>> board = [[0, 1, 0], [0, 0, 1], [1, 1, 1], [0, 0, 0]]
>>> step(board)
>>> board
[[0, 0, 0], [1, 0, 1], [0, 1, 1], [0, 1, 0]]
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._animate import animate
    from ._board import Board
    from ._census.jobs import Census, census
    from ._classics import object_name, pattern
    from ._collect import collect
    from ._facade import choose_kernel, evolve, step
    from ._history import history
    from ._loading import load, loads
    from ._make_rule import make_rule
    from ._model.errors import PatternError
    from ._model.options import Boundary, Symmetry
    from ._mpi.distributed import DistributedBoard
    from ._noise import Noise
    from ._objects.analysis import Analysis
    from ._patterns.sampling import Series
    from ._random import random
    from ._series import damage, series
    from ._settle import Fates, settle
    from ._sweeps.jobs import sweep
    from ._sweeps.runs import results
    from ._universe import Universe
    from ._warmup import warmup

__version__ = "0.1.0"

__all__ = [
    "Analysis",
    "Board",
    "Boundary",
    "Census",
    "DistributedBoard",
    "Fates",
    "Noise",
    "PatternError",
    "Series",
    "Symmetry",
    "Universe",
    "animate",
    "census",
    "choose_kernel",
    "collect",
    "damage",
    "evolve",
    "history",
    "load",
    "loads",
    "make_rule",
    "object_name",
    "pattern",
    "random",
    "results",
    "series",
    "settle",
    "step",
    "sweep",
    "warmup",
]

# Each name is imported on first use, so a program pays only for the parts that it needs.
_HOMES = {
    "Analysis": "_objects.analysis",
    "Board": "_board",
    "Boundary": "_model.options",
    "Census": "_census.jobs",
    "DistributedBoard": "_mpi.distributed",
    "Fates": "_settle",
    "Noise": "_noise",
    "PatternError": "_model.errors",
    "Series": "_patterns.sampling",
    "Symmetry": "_model.options",
    "Universe": "_universe",
    "animate": "_animate",
    "census": "_census.jobs",
    "choose_kernel": "_facade",
    "collect": "_collect",
    "damage": "_series",
    "evolve": "_facade",
    "history": "_history",
    "load": "_loading",
    "loads": "_loading",
    "make_rule": "_make_rule",
    "object_name": "_classics",
    "pattern": "_classics",
    "random": "_random",
    "results": "_sweeps.runs",
    "series": "_series",
    "settle": "_settle",
    "step": "_facade",
    "sweep": "_sweeps.jobs",
    "warmup": "_warmup",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fastlife' has no attribute {name!r}")
        from ._kernels.machine.signals import uninterrupted

        with uninterrupted():  # Numba, half imported, cannot be imported again
            globals()[name] = getattr(importlib.import_module(f"fastlife.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
