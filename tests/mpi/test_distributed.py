"""`DistributedBoard` on real MPI ranks. The ranks run the programs in `programs/`."""

import os
import sys
from pathlib import Path

import pytest

from fastlife import Board, load
from tests.support import execute, mpiexec

PROGRAMS = Path(__file__).with_name("programs")


def run_program(ranks, name, *arguments):
    """With `-m mpi4py`, an exception on one rank ends them all."""
    return execute([*mpiexec(ranks), sys.executable, "-m", "mpi4py", PROGRAMS / name, *arguments])


def assert_checks_pass(ranks, *checks):
    result = run_program(ranks, "compare_with_board.py", *checks)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("done") == ranks


def test_two_ranks_step_and_save_a_board_as_one_process_does(here):
    assert_checks_pass(2, "life_on_a_torus", "a_failed_save_raises_on_every_rank")


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_any_number_of_ranks_match_one_process(here, ranks):
    assert_checks_pass(
        ranks,
        "rules_and_edges",
        "series",
        "series_while_tiles_sleep",
        "saving_and_loading",
        "other_families",
        "noise",
        "a_second_thread_may_read_but_not_step",
        "a_failed_save_raises_on_every_rank",
    )


@pytest.mark.slow
def test_boards_do_not_use_up_communicators(here):
    assert_checks_pass(1, "more_boards_than_mpi_has_communicators")


@pytest.mark.slow
def test_no_page_has_two_writers_and_a_bad_draft_is_not_published(here):
    result = run_program(3, "watch_writers.py")
    assert result.stdout.count("b.pbm: what the ranks wrote does not read back") == 3, result.stderr
    assert os.listdir() == ["b.pbm"]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["load", "run"])
def test_ranks_read_one_file_while_it_is_replaced(here, way):
    Board.random((9, 9), seed=1).save("in.npy")
    new = Board.random((9, 9), seed=2)
    new.save("new.npy")
    result = run_program(2, "replace_while_opening.py", way)
    assert load("out.pbm") == new, result.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")
def test_ranks_write_where_locks_are_mandatory(here):
    result = run_program(2, "save_with_mandatory_locks.py")
    assert os.listdir() == ["b.pbm"], result.stderr
    assert load("b.pbm") == Board.random((9, 9), seed=1)


def test_ranks_divide_the_cores_only_for_their_own_work():
    script = """
from mpi4py import MPI
from fastlife._kernels.machine import host
from fastlife._mpi.world import World

host._guessed_sharing = lambda: 1
all_cores = len(host.affinity())
print(World(MPI.COMM_WORLD).thread_limit(None) == max(1, all_cores // 2))
print(host.cores() == all_cores)
"""
    assert execute([*mpiexec(2), sys.executable, "-c", script]).stdout.count("True") == 4
