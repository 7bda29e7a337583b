"""Memory, start-up, compilation and saving."""

import functools
import os
import sys
import textwrap
from pathlib import Path

import pytest

import fastlife

from . import fresh, programs
from .harness import Trial, timing
from .internals import host
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

row = functools.partial(Row, Subject.RESOURCES)

# Each of these scripts prints the number 4.
FIRST_STEP = """
    import fastlife
    top, bottom = fastlife.evolve([[1, 1], [1, 0]])
    print(sum(top + bottom))
"""
FIRST_BOARD = """
    import fastlife
    board = fastlife.Board.empty((4096, 4096))
    board.step(99)
    print(4 + board.population)
"""
ONE_NUMBA_FUNCTION = """
    import numba
    @numba.njit(cache=True)
    def four():
        return 4
    print(four())
"""


def _script_trial(path: Path, script: str, **variables: str) -> Trial:
    """A script from start to finish. It is a file, since Numba caches nothing else."""
    path.write_text(textwrap.dedent(script))
    variables["PYTHONPATH"] = str(Path(fastlife.__file__).parents[1])
    run = timing(
        prepare=lambda: [sys.executable, path],
        act=functools.partial(programs.output_of, variables=variables),
        read=int,
    )
    return Trial(path.stem, run, expected=4)


def bench_start_up(record: Recorder, tmp_path: Path) -> None:
    shown = row(
        "Starting Python, importing fastlife and stepping once",
        "calling one cached Numba function",
        at_least=1 / 1.5,
    )
    record.race(
        _script_trial(tmp_path / "first_step.py", FIRST_STEP),
        _script_trial(tmp_path / "one_function.py", ONE_NUMBA_FUNCTION),
        rows=[shown],
    )


@pytest.mark.parametrize(
    ("job", "script"),
    [("A small `step`", FIRST_STEP), ("A large `Board.step`", FIRST_BOARD)],
    ids=["step", "Board"],
)
def bench_compilation(
    record: Recorder, scale: Scale, tmp_path: Path, job: str, script: str
) -> None:
    empty_cache = scale.pick({"NUMBA_CACHE_DIR": str(tmp_path)}, tiny={})
    trial = _script_trial(tmp_path / "cold.py", script, **empty_cache)
    record.figure(trial.seconds(), row(f"{job}, with nothing compiled yet", unit="s"))


def bench_peak_memory(record: Recorder, scale: Scale) -> None:
    side = scale.pick(65536, tiny=4096)
    bytes_with_room_to_spare = side * side // 2
    if bytes_with_room_to_spare > host.memory():
        pytest.skip("there is too little memory for a board of 65536²")
    record.figure(
        programs.in_new_process(fresh.bits_for_each_cell, side),
        row("Peak memory of a `Board` of 65536²", unit="bits a cell", at_most=2.2),
    )


def bench_saving(record: Recorder, scale: Scale, tmp_path: Path) -> None:
    side = scale.pick(32768, tiny=256)
    board = fastlife.Board.random((side, side), seed=1)
    path = tmp_path / "board.pbm"
    board.save(path)
    data = path.read_bytes()

    def without_old_file() -> Path:
        path.unlink()
        return path

    def write_plainly(path: Path) -> None:
        with open(path, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    saving = timing(without_old_file, board.save, read=lambda path: fastlife.load(path) == board)
    writing = timing(without_old_file, write_plainly, read=os.path.getsize)
    record.race(
        Trial("save", saving, expected=True),
        Trial("plain write", writing, expected=len(data)),
        rows=[row("Saving a `Board` of 32768²", "writing and syncing its bytes", at_least=0.5)],
    )
