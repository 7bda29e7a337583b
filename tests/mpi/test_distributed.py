"""One board on real MPI ranks."""

import os
import signal
import sys

import pytest

from fastlife import Board, load
from tests.support import FASTLIFE, execute, launch, mpiexec, wait_until

BANDS = """
import numpy, fastlife
from concurrent.futures import ThreadPoolExecutor
from mpi4py import MPI

comm = MPI.COMM_WORLD
for shape in [(4, 70), (13, 5), (1031, 333)]:
    for boundary, rule in [("dead", "B3/S23"), ("wrap", "B3/S23"), ("dead", "B013/S23"),
                           ("mirror", "B2-a/S12"), ("alive,reflect", "B2/S34H"), ("klein", "tlife"),
                           ("klein", "B2/S34H"), (":T{1}-3,{0}".format(*shape), "B2/S34H")]:
        options = {"seed": 1, "rule": rule, "boundary": boundary}
        whole = fastlife.Board.random(shape, 0.4, **options)
        split = fastlife.DistributedBoard.random(comm, shape, 0.4, **options)
        for n in (0, 1, 7, 150):
            whole.step(n)
            split.step(n, threads=2)
            assert numpy.array_equal(split.local_array(), whole[split.rows.start : split.rows.stop])
        assert (split.population, split.generation) == (whole.population, 158)
for density, boundary, shape in [(0.4, "dead", (50, 70)), (0.4, "wrap", (1031, 333)),
                                 (0.005, "wrap", (4100, 1100))]:
    one = fastlife.Board.random(shape, density, seed=2, boundary=boundary)
    many = fastlife.DistributedBoard.random(comm, shape, density, seed=2, boundary=boundary)
    if density < 0.1:
        fastlife._kernels.bounded.tuning.PATIENCE = 1
        many.step(300)
        one.step(300)
        assert many._pattern._cells.layout.name == "patches"
    for n, every in [(200, 1), (100, 7), (450, 200)]:
        assert numpy.array_equal(many.series(n, every=every), one.series(n, every=every))
    assert numpy.array_equal(many.local_array(), one[many.rows.start : many.rows.stop])
for name in ("b.pbm", "b.rle", "b.npy", "b.pbm.gz", "b.png"):
    split.save(name)
    if comm.rank == 0:
        whole.save("one" + name)
        assert open(name, "rb").read() == open("one" + name, "rb").read()
    if name != "b.png":
        loaded = fastlife.DistributedBoard.load(comm, name)
        assert (loaded.local_array() == split.local_array()).all()
for _ in range(2500 if comm.size == 1 else 0):  # more than MPI has communicators
    fastlife.DistributedBoard.random(comm, (4, 4))
with ThreadPoolExecutor(1) as pool:  # a second thread may look, but not join in
    options = {"shape": (999, 999), "seed": 1, "boundary": "wrap"}
    whole = fastlife.Board.random(**options)
    split = fastlife.DistributedBoard.random(comm, **options)
    running = pool.submit(split.step, 3000)
    while not running.done():
        split.local_array()
    whole.step(3000)
    assert numpy.array_equal(split.local_array(), whole[split.rows.start : split.rows.stop])
    with split._collective():
        assert "one thread at a time" in str(pool.submit(split.step).exception())
try:
    split.save("nowhere/b.pbm")
except FileNotFoundError:
    print("done")
"""
RUN = "run --random 0.4 --size 333x1031 --seed 1 --boundary wrap --checkpoint c.pbm".split()


def expected(generations):
    board = Board.random((1031, 333), 0.4, seed=1, boundary="wrap")
    board.step(generations)
    return board


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_bands_match_one_process(here, ranks):
    result = execute([*mpiexec(ranks), sys.executable, "-m", "mpi4py", "-c", BANDS])
    assert (result.returncode, result.stdout.count("done")) == (0, ranks), result.stderr


def test_a_run_resumes_on_other_numbers_of_ranks(here):
    series = ["--series", "s.csv", "--every", "50", "--activity"]
    for ranks, n in ((3, 60), (1, 120), (2, 200)):
        result = execute([*mpiexec(ranks), *FASTLIFE, *RUN, *series, "-n", n])
        assert result.stdout.count("population") == 1, result.stderr
    assert load("c.pbm") == expected(200)
    rows = ["{},{},{}".format(*row) for row in zip(*expected(0).series(200, every=50), strict=True)]
    assert (here / "s.csv").read_text().split()[1:] == rows


def test_a_signal_saves_a_true_generation(here):
    process = launch([*mpiexec(2), *FASTLIFE, *RUN, "-n", "1e12", "--checkpoint-every", "0"])
    wait_until(lambda: os.path.exists("c.pbm"), process)
    process.send_signal(signal.SIGTERM)
    errors, saved = process.communicate(timeout=60)[1], load("c.pbm")
    assert f"stopped at generation {saved.generation};" in errors
    assert saved == expected(saved.generation)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --random 0.5 --size 9x2", "3 ranks cannot share a board of only 2 rows"),
        ("run glider.rle", "an infinite pattern"),
        ("run --random 0.5 --size 1e8", "needs"),
    ],
)
def test_one_message_before_any_work(cli, command, message):
    result = execute([*mpiexec(3), *FASTLIFE, *command.split()])
    assert (result.returncode, result.stderr.count("fastlife:")) == (1, 1)
    assert message in result.stderr


def one_bad_rank(command, sabotage):
    script = f"import os, sys, fastlife._cli.main as m\n{sabotage}\nsys.exit(m.main())"
    launcher = mpiexec(1)
    bad = [*launcher[1:], sys.executable, "-c", script, *command]
    return execute([*launcher, *FASTLIFE, *command, ":", *bad])


FULL_DISK = "def fail(_): raise OSError(28, 'No space left on device')\nos.fsync = fail"


@pytest.mark.parametrize(
    ("sabotage", "message"),
    [
        (FULL_DISK, "No space left"),
        ("import fastlife._mpi.on_ranks as r; r.OnRanks.advance = None", "TypeError"),
    ],
)
def test_a_failure_on_one_rank_ends_all_and_keeps_the_checkpoint(cli, here, sabotage, message):
    cli(" ".join(RUN) + " -n 5")
    result = one_bad_rank([*RUN, "-n", "99"], sabotage)
    assert result.returncode != 0 and message in result.stderr
    assert load("c.pbm") == expected(5)
    assert not list(here.glob(".*.tmp"))


def test_a_failure_on_one_rank_ends_a_sweep(here):
    command = "sweep --size 8 --density 0.5 --runs 1e9 --seed 1 --out d".split()
    result = one_bad_rank(command, FULL_DISK)
    assert result.returncode != 0 and "error on rank 1" in result.stderr


def test_no_copies_run_without_mpi4py(here):
    (here / "mpi4py.py").write_text("raise ImportError('not installed')")
    result = execute([*mpiexec(2), *FASTLIFE, *RUN])
    assert (result.returncode, result.stderr.count("mpi4py cannot be used")) == (1, 1)
    assert not os.path.exists("c.pbm")


WRITERS = """
import io, fastlife
from fastlife._mpi import writing
from mpi4py import MPI

comm, pages, writing.EXTENT_BYTES = MPI.COMM_WORLD, set(), 4096

class Watched(io.FileIO):
    def write(self, data):
        start = self.tell()
        pages.update(byte // 4096 for byte in range(start, start + len(data)))
        return super().write(data)

writing.open = lambda path, mode: Watched(path, mode)
for shape in [(3, 9), (3, 20_000), (3, 99_999), (1031, 333), (64, 512 * 8)]:
    pages.clear()
    fastlife.DistributedBoard.random(comm, shape, seed=1).save("b.pbm")
    assert fastlife.load("b.pbm") == fastlife.Board.random(shape, seed=1)
    everyones = [page for own in comm.allgather(pages) for page in own]
    assert sorted(everyones) == list(range(max(everyones) + 1))
assert len(pages) > 1

class Forgetful(io.FileIO):
    def write(self, data):
        return super().write(bytes(len(data)) if comm.rank == 1 else data)

before, writing.open = open("b.pbm", "rb").read(), Forgetful
try:
    fastlife.DistributedBoard.random(comm, shape, seed=2).save("b.pbm")
except OSError as error:
    assert open("b.pbm", "rb").read() == before
    print(error)
"""


def test_no_page_has_two_writers_and_a_bad_draft_is_not_published(here):
    result = execute([*mpiexec(3), sys.executable, "-m", "mpi4py", "-c", WRITERS])
    assert result.stdout.count("b.pbm: what the ranks wrote does not read back") == 3, result.stderr
    assert os.listdir() == ["b.pbm"]


def test_ranks_share_cores_only_for_their_own_work():
    script = """
from mpi4py import MPI
from fastlife._kernels.machine import host
from fastlife._mpi.world import World
host._guessed_sharing, before = lambda: 1, len(host.affinity())
print(World(MPI.COMM_WORLD).thread_limit(None) == max(1, before // 2), host.cores() == before)
"""
    assert execute([*mpiexec(2), sys.executable, "-c", script]).stdout.count("True") == 4


REPLACED = """
import os, sys, fastlife
from fastlife._cli.main import main
from fastlife._files.source import Source
from mpi4py import MPI

comm, pinned, pending = MPI.COMM_WORLD, Source.pinned, ["new.npy"]

def pinned_in_turn(source):
    "Another job replaces the file after rank 0 has opened it, and before rank 1 does."
    if not pending:
        return pinned(source)
    if comm.rank == 0:
        source = pinned(source)
        os.replace(pending[0], "in.npy")
    pending.clear()
    comm.barrier()
    return source if comm.rank == 0 else pinned(source)

Source.pinned = pinned_in_turn
exec(sys.argv[1])
"""


@pytest.mark.parametrize(
    "use",
    [
        "fastlife.DistributedBoard.load(comm, 'in.npy').save('out.pbm')",
        "main('run in.npy -n 0 -o out.pbm'.split())",
    ],
    ids=["load", "run"],
)
def test_ranks_read_one_file_while_it_is_replaced(here, use):
    old, new = (Board.random((9, 9), seed=seed) for seed in (1, 2))
    old.save("in.npy")
    new.save("new.npy")
    result = execute([*mpiexec(2), sys.executable, "-c", REPLACED, use])
    assert load("out.pbm") == new, result.stderr


def test_mpi_names_the_edges_that_bands_cannot_hold(here):
    result = execute([*mpiexec(2), *FASTLIFE, *"run --random 0.5 --size 9 --boundary :S9".split()])
    assert result.returncode == 1 and "boundary ':S9'" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")
def test_ranks_write_where_locks_are_mandatory(here):
    script = """
import builtins, errno, fcntl, os, fastlife
from mpi4py import MPI

def strict_open(path, mode="r", *rest, plain_open=open, **options):
    if isinstance(path, str | os.PathLike) and os.path.isfile(path):
        with plain_open(path, "rb") as other:
            try:
                fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PermissionError(errno.EACCES, "Permission denied") from None
    return plain_open(path, mode, *rest, **options)

board = fastlife.DistributedBoard.random(MPI.COMM_WORLD, (9, 9), seed=1)
builtins.open = strict_open
board.save("b.pbm")
"""
    result = execute([*mpiexec(2), sys.executable, "-c", script])
    assert os.listdir() == ["b.pbm"], result.stderr
    assert load("b.pbm") == Board.random((9, 9), seed=1)
