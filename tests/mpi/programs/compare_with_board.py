"""Check on every rank that a `DistributedBoard` does what a `Board` does.

The arguments name the checks to run. Each rank prints "done" if they all pass.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mpi4py import MPI
from numpy.testing import assert_array_equal

from fastlife import Board, DistributedBoard, Noise
from fastlife._kernels.bounded import tuning
from tests.families.support import SPREADING

comm = MPI.COMM_WORLD


def random_pair(shape, density, **options):
    """The same board twice: whole, and split between the ranks."""
    whole = Board.random(shape, density, **options)
    split = DistributedBoard.random(comm, shape, density, **options)
    return whole, split


def assert_same_cells(whole, split):
    assert_array_equal(split.local_array(), whole[split.rows.start : split.rows.stop])


def assert_same_steps(shape, boundary, rule):
    whole, split = random_pair(shape, 0.4, seed=1, rule=rule, boundary=boundary)
    for generations in (0, 1, 7, 150):
        whole.step(generations)
        split.step(generations, threads=2)
        assert_same_cells(whole, split)
    assert split.population == whole.population
    assert split.generation == 158
    return whole, split


def assert_same_series(whole, split):
    for generations, every in [(200, 1), (100, 7), (450, 200)]:
        expected = whole.series(generations, every=every)
        assert_array_equal(split.series(generations, every=every), expected)
    assert_same_cells(whole, split)


def life_on_a_torus():
    whole, split = assert_same_steps((131, 70), "wrap", "B3/S23")
    split.save("b.pbm")
    assert Board.load("b.pbm") == whole


def rules_and_edges():
    for height, width in [(4, 70), (13, 5), (1031, 333)]:
        for boundary, rule in [
            ("dead", "B3/S23"),
            ("wrap", "B3/S23"),
            ("dead", "B013/S23"),
            ("mirror", "B2-a/S12"),
            ("alive,reflect", "B2/S34H"),
            ("klein", "tlife"),
            ("klein", "B2/S34H"),
            (f":T{width}-3,{height}", "B2/S34H"),
        ]:
            assert_same_steps((height, width), boundary, rule)


def series():
    assert_same_series(*random_pair((50, 70), 0.4, seed=2, boundary="dead"))
    assert_same_series(*random_pair((1031, 333), 0.4, seed=2, boundary="wrap"))


def series_while_tiles_sleep():
    whole, split = random_pair((4100, 1100), 0.005, seed=2, boundary="wrap")
    tuning.PATIENCE = 1
    split.step(300)
    whole.step(300)
    assert split._pattern._local.storage.layout.name == "tiled"
    assert_same_series(whole, split)


def saving_and_loading():
    whole, split = assert_same_steps((1031, 333), ":T333-3,1031", "B2/S34H")
    loadable = ["b.pbm", "b.rle", "b.npy", "b.pbm.gz"]
    for name in [*loadable, "b.png"]:
        split.save(name)
        if comm.rank == 0:
            whole.save(f"whole-{name}")
            assert Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()
    for name in loadable:
        assert_array_equal(DistributedBoard.load(comm, name).local_array(), split.local_array())


def other_families():
    for shape, boundary, rule in [
        ((131, 70), "klein", "345/2/4"),
        ((1031, 333), "wrap", "/2/3"),
        ((20, 30), "mirror", "Bosco"),
        ((300, 70), "wrap", "R2,C4,S4-7,9,B5-6,NN"),
        ((60, 60), "wrap", SPREADING),
    ]:
        whole, split = assert_same_steps(shape, boundary, rule)
        assert_array_equal(split.series(9, every=2), whole.series(9, every=2))
        name = "b.pgm" if whole.states > 2 else "b.pbm"
        split.save(name)
        assert Board.load(name) == whole
        assert_same_cells(whole, DistributedBoard.load(comm, name))
    if comm.size > 1:
        with pytest.raises(ValueError, match="each rank needs that many rows"):
            DistributedBoard.random(comm, (9, 9), rule="Bosco")


def noise():
    for shape, boundary, rule in [
        ((131, 70), "wrap", "B3/S23"),
        ((13, 5), "dead", "B013/S23"),
        ((131, 333), "klein", "B3/S23"),
        ((131, 70), ":T70-3,131", "B2/S34H"),
        ((60, 70), "wrap", "R2,C4,S4-7,9,B5-6,NN"),
    ]:
        whole, split = assert_same_steps(shape, boundary, rule)
        ours = Noise(0.8, 0.01, 0.02)  # each rank picks a seed, and rank 0's is taken
        split.step(7, noise=ours)
        theirs = Noise(0.8, 0.01, 0.02, ours.seed)
        whole.step(7, noise=theirs)
        expected = whole.series(9, every=2, noise=theirs)
        assert_array_equal(split.series(9, every=2, noise=ours), expected)
        whole.step(5)
        split.step(5)
        assert_same_cells(whole, split)
        assert ours == theirs


def a_failed_save_raises_on_every_rank():
    split = DistributedBoard.random(comm, (9, 9))
    try:
        split.save("nowhere/b.pbm")
    except FileNotFoundError:
        return
    raise AssertionError("this rank saw no error")


def a_second_thread_may_read_but_not_step():
    whole, split = random_pair((999, 999), 0.5, seed=1, boundary="wrap")
    with ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(split.step, 3000)
        while not stepping.done():
            split.local_array()
        whole.step(3000)
        assert_same_cells(whole, split)
        with split._collective():
            assert "one thread at a time" in str(pool.submit(split.step).exception())


def more_boards_than_mpi_has_communicators():
    for _ in range(2500):
        DistributedBoard.random(comm, (4, 4))


if __name__ == "__main__":
    for check in sys.argv[1:]:
        globals()[check]()
    print("done")
