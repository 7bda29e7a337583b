"""`fastlife run` and `fastlife sweep` on real MPI ranks."""

import os
import signal
import sys

import pytest

from fastlife import Board, Noise, load, results
from tests.support import FASTLIFE, execute, launch, mpiexec, wait_until

RUN = "run --random 0.4 --size 333x1031 --seed 1 --boundary wrap --checkpoint c.pbm"

# Code that makes one rank fail.
FULL_DISK = """
import os
def fail(descriptor):
    raise OSError(28, "No space left on device")
os.fsync = fail
"""
BUG = """
from fastlife._mpi.on_ranks import OnRanks
OnRanks.advance = None
"""


def board_of_run(generations):
    """The board that `RUN` should reach."""
    board = Board.random((1031, 333), 0.4, seed=1, boundary="wrap")
    board.step(generations)
    return board


def on_ranks(ranks, command):
    return [*mpiexec(ranks), *FASTLIFE, *command.split()]


def with_a_faulty_second_rank(command, fault):
    script = f"{fault}\nfrom fastlife._cli.main import main\nraise SystemExit(main())"
    _, *one_rank = mpiexec(1)
    faulty = [*one_rank, sys.executable, "-c", script, *command.split()]
    return [*on_ranks(1, command), ":", *faulty]


@pytest.mark.slow
def test_a_run_resumes_on_other_numbers_of_ranks(here):
    for ranks, n in ((3, 60), (1, 120), (2, 200)):
        result = execute(on_ranks(ranks, f"{RUN} --series s.csv --every 50 --activity -n {n}"))
        assert result.stdout.count("population") == 1, result.stderr
    assert load("c.pbm") == board_of_run(200)
    series = board_of_run(0).series(200, every=50)
    _, *rows = (here / "s.csv").read_text().split()
    assert rows == [",".join(map(str, sample)) for sample in zip(*series, strict=True)]


@pytest.mark.slow
def test_a_noisy_run_that_is_killed_resumes_on_other_ranks(here):
    process = launch([*FASTLIFE, *f"{RUN} --update 0.9 -n 1e12 --checkpoint-every 0".split()])
    wait_until(lambda: os.path.exists("c.pbm"), process)
    process.kill()
    process.communicate()
    generations = load("c.pbm").generation + 50
    result = execute(on_ranks(3, f"{RUN} --update 0.9 -n {generations}"))
    board = board_of_run(0)
    board.step(generations, noise=Noise(0.9, seed=1))
    assert load("c.pbm") == board, result.stderr


@pytest.mark.slow
def test_ranks_share_a_sweep_over_time(cli):
    command = "sweep --size 20 --density 0.5 --runs 9 --seed 1 --generations 30 --update 0.5,1"
    cli(f"{command} --out alone")
    result = execute(on_ranks(2, f"{command} --out shared"))
    assert results("shared").tolist() == results("alone").tolist(), result.stderr


@pytest.mark.slow
def test_a_signal_saves_a_true_generation(here):
    process = launch(on_ranks(2, f"{RUN} -n 1e12 --checkpoint-every 0"))
    wait_until(lambda: os.path.exists("c.pbm"), process)
    process.send_signal(signal.SIGTERM)
    _, errors = process.communicate(timeout=60)
    saved = load("c.pbm")
    assert f"stopped at generation {saved.generation};" in errors
    assert saved == board_of_run(saved.generation)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ranks", "command", "message"),
    [
        (2, "run --random 0.5 --size 9 --boundary :S9", "boundary ':S9'"),
        pytest.param(3, "run glider.rle", "an infinite pattern", marks=pytest.mark.slow),
        pytest.param(3, "run --random 0.5 --size 1e8", "needs", marks=pytest.mark.slow),
        pytest.param(
            3,
            "run --random 0.5 --size 9x2",
            "3 ranks cannot share a board of only 2 rows",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_board_that_cannot_be_split_gives_one_message(cli, ranks, command, message):
    result = execute(on_ranks(ranks, command))
    assert result.returncode == 1
    assert result.stderr.count("fastlife:") == 1
    assert message in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"), [(FULL_DISK, "No space left"), (BUG, "TypeError")], ids=["disk", "bug"]
)
def test_a_failure_on_one_rank_ends_all_and_keeps_the_checkpoint(cli, here, fault, message):
    cli(f"{RUN} -n 5")
    result = execute(with_a_faulty_second_rank(f"{RUN} -n 99", fault))
    assert result.returncode != 0
    assert message in result.stderr
    assert load("c.pbm") == board_of_run(5)
    assert not list(here.glob(".*.tmp"))


@pytest.mark.slow
def test_a_failure_on_one_rank_ends_a_sweep(here):
    command = "sweep --size 8 --density 0.5 --runs 1e9 --seed 1 --out d"
    result = execute(with_a_faulty_second_rank(command, FULL_DISK))
    assert result.returncode != 0
    assert "error on rank 1" in result.stderr


def test_without_mpi4py_the_processes_stop_and_do_not_run_separately(here):
    (here / "mpi4py.py").write_text("raise ImportError('not installed')")
    result = execute(on_ranks(2, RUN))
    assert result.returncode == 1
    assert result.stderr.count("mpi4py cannot be used") == 1
    assert not os.path.exists("c.pbm")
