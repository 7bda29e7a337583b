"""One board that is shared between two MPI ranks."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import pytest

from . import programs
from .boards import CORNER, board_trial
from .harness import Trial
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale


def _on_two_ranks(side: int, generations: int) -> dict[str, Any]:
    """What `rank.py` reports."""
    pytest.importorskip("mpi4py", reason="the MPI benchmarks need mpi4py")
    beside_python = shutil.which("mpiexec", path=Path(sys.executable).parent)
    launcher = beside_python or shutil.which("mpiexec")
    if not launcher:
        pytest.skip("the MPI benchmarks need mpiexec")
    rank = [sys.executable, "-m", "bench.rank", side, generations, CORNER]
    return json.loads(programs.output_of([launcher, "-n", 2, *rank]))


def bench_two_ranks(record: Recorder, scale: Scale) -> None:
    side, generations = scale.pick((32768, 1000), tiny=(256, 20))
    rival = board_trial((side, side), generations, threads=2)

    def run() -> tuple[float, list[list[int]]]:
        report = _on_two_ranks(side, generations)
        return report["seconds"], report["corner"]

    shown = Row(Subject.LONG_RUNS, "32768² on two MPI ranks", "one process", at_least=0.85)
    record.race(
        Trial("ranks", run, rival.expected, work=rival.work, threads="2 × 1"),
        rival,
        rows=[shown],
        rounds=scale.few_rounds,
    )


def bench_rank_memory(record: Recorder, scale: Scale) -> None:
    side, generations = scale.pick((32768, 400), tiny=(256, 20))
    shown = Row(
        Subject.RESOURCES,
        "Peak memory of each MPI rank",
        unit="bits a cell of its band",
        at_most=2.3,
    )
    record.figure(_on_two_ranks(side, generations)["bits"], shown)
