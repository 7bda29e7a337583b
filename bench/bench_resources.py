"""Memory, start-up, compilation and saving."""

import functools
import os
import sys
import tempfile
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
FIRST_LONG_RUN = """
    import fastlife
    board = fastlife.Board.random((4096, 4096), seed=1)
    board.step(1000)
    print(min(4, board.population))
"""
PLAIN_LOOP = """
    from bench.peers import np, pad, plain_loop
    old, new = pad(np.array([[1, 1], [1, 0]], np.uint8))
    plain_loop(old, new)
    print(new.sum())
"""
ONE_NUMBA_FUNCTION = """
    import numba
    @numba.njit(cache=True)
    def four():
        return 4
    print(four())
"""


def _script_trial(path: Path, script: str, *, cold: bool = False) -> Trial:
    """A script from start to finish. It is a file, since Numba caches nothing else."""
    path.write_text(textwrap.dedent(script))

    def make_variables() -> dict[str, str]:
        variables = {"PYTHONPATH": str(Path(fastlife.__file__).parents[1])}
        if cold:
            variables["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=path.parent)
            variables["NUMBA_NUM_THREADS"] = "1"
        return variables

    def run_script(variables: dict[str, str]) -> str:
        return programs.output_of([sys.executable, path], variables=variables)

    return Trial(path.stem, timing(make_variables, run_script, read=int), expected=4)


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
    ("job", "script", "times_as_long"),
    [("A first `step` on lists", FIRST_STEP, 2), ("A first long run", FIRST_LONG_RUN, 5)],
    ids=["step", "Board"],
)
def bench_compilation(
    record: Recorder, scale: Scale, tmp_path: Path, job: str, script: str, times_as_long: int
) -> None:
    """Both sides are whole processes, on one thread."""
    cold = scale.pick(True, tiny=False)
    shown = row(f"{job}, with nothing compiled yet", "the plain loop", at_least=1 / times_as_long)
    record.race(
        _script_trial(tmp_path / "first.py", script, cold=cold),
        _script_trial(tmp_path / "plain_loop.py", PLAIN_LOOP, cold=cold),
        rows=[shown],
        rounds=scale.few_rounds,
    )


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
