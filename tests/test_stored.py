"""What earlier releases stored still opens. The samples in `data/` are never regenerated."""

import gzip
import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, load, results, settle
from tests.reference import R_PENTOMINO, board_after, states_after, world_after
from tests.reference_noise import noisy_frames
from tests.support import DATA

# The rule of the version 2 samples, which have to open without it.
CYCLIC = """@RULE Cyclic
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:rotate4
var a={0,1,2}
var b={0,1,2}
var c={0,1,2}
0,1,a,b,c,1
1,0,0,a,b,2
2,1,a,b,c,0
"""


def check(board, universe, generations):
    start = Board.random((9, 70), 0.4, seed=1)
    assert_array_equal(board, board_after(start, generations[0], "B36/S23", "wrap"))
    assert universe.cells() == world_after(R_PENTOMINO, generations[1])
    assert (board.rule, board.boundary) == ("B36/S23", "wrap")
    assert (board.generation, universe.generation) == generations


@pytest.fixture
def stored(here):
    shutil.copytree(DATA, here, dirs_exist_ok=True)


def test_version_1_checkpoints_load_and_resume(cli, stored):
    check(load("checkpoint-v1.pbm"), load("checkpoint-v1.mc"), (12, 40))
    flags = "--size 70x9 --seed 1 --boundary wrap --rule B36/S23"
    cli(f"run --random 0.4 {flags} -n 20 --checkpoint checkpoint-v1.pbm")
    cli("run r-pentomino.rle -n 50 --checkpoint checkpoint-v1.mc")
    check(load("checkpoint-v1.pbm"), load("checkpoint-v1.mc"), (20, 50))


def test_version_1_pickles():
    check(*pickle.loads((DATA / "pickles-v1.pickle").read_bytes()), (12, 40))


def check_with_states(board, universe, generations):
    start = Board.random((9, 13), 0.4, seed=1).to_array()
    assert_array_equal(board, states_after(start, generations, CYCLIC, "wrap"))
    later = states_after(np.pad([[1, 2], [0, 1]], 9), generations, CYCLIC)
    assert_array_equal(universe[-9:11, -9:11], later)
    assert (
        (board.rule, board.generation)
        == (universe.rule, universe.generation)
        == ("Cyclic", generations)
    )


def test_version_2_checkpoints_load_and_resume(cli, here, stored):
    check_with_states(load("checkpoint-v2.pgm"), load("checkpoint-v2.mc"), 3)
    flags = "--size 13x9 --seed 1 --boundary wrap --rule Cyclic"
    cli(f"run --random 0.4 {flags} -n 5 --checkpoint checkpoint-v2.pgm")
    cli("run cyclic.rle -n 5 --checkpoint checkpoint-v2.mc")
    check_with_states(load("checkpoint-v2.pgm"), load("checkpoint-v2.mc"), 5)


def test_a_version_3_checkpoint_loads_and_resumes(cli, stored):
    frames = noisy_frames(Board.random((9, 70), 0.4, seed=1), 20, 0.9, 0.01, 0.02, seed=1)
    assert_array_equal(load("checkpoint-v3.pbm"), frames[12])
    flags = "--size 70x9 --update 0.9 --birth 0.01 --death 0.02"
    cli(f"run --random 0.4 {flags} -n 20 --checkpoint checkpoint-v3.pbm")
    assert_array_equal(load("checkpoint-v3.pbm"), frames[20])


def test_a_pickled_noise():
    noise = pickle.loads((DATA / "noise-v1.pickle").read_bytes())
    assert repr(noise) == "<Noise update=0.9 birth=0.01 death=0.02 seed=1 generation=12>"


def test_version_2_pickles():
    check_with_states(*pickle.loads((DATA / "pickles-v2.pickle").read_bytes()), 3)


def test_pickled_fates():
    fates = pickle.loads((DATA / "fates-v1.pickle").read_bytes())
    assert type(fates) is type(settle([[0]]))
    assert [column.tolist() for column in fates] == [[True, True], [0, 1], [2, 1], [3, 4]]


def test_pickled_results_whose_modules_have_moved():
    series, analysis, census = pickle.loads((DATA / "results-v1.pickle").read_bytes())
    assert type(series) is fastlife.Series
    assert [column.tolist() for column in series] == [[0, 1], [3, 3], [0, 4]]
    assert analysis == fastlife.pattern("blinker").analyse()
    assert census == fastlife.census(2, seed="k_sample")


def test_a_version_1_sweep_collects_and_resumes(cli, here, stored):
    cli("collect sweep-v1 -o first.csv")
    next(here.glob("sweep-v1/chunks/*")).unlink()
    flags = "--runs 20 --seed 7 --boundary wrap --max-generations 30 --out sweep-v1"
    cli(f"sweep --size 6,9x4 --density 0.3,0.5 --rule B3/S23,B2/S {flags}")
    cli("collect sweep-v1 -o second.csv")
    for name in ("first.csv", "second.csv"):
        assert (here / name).read_bytes() == (DATA / "sweep-v1.csv").read_bytes()


def test_a_version_1_sweep_grows(cli, here, stored):
    before = {path: path.read_bytes() for path in here.glob("sweep-v1/chunks/*")}
    flags = "--size 6,9x4 --density 0.3,0.4,0.5 --rule B3/S23,B2/S --runs 300 --seed 7"
    for folder in ("sweep-v1", "fresh"):
        printed = cli(f"sweep {flags} --boundary wrap --max-generations 30 --out {folder}")
        assert f"already there  {160 * (folder != 'fresh')}" in printed
    assert_array_equal(results("sweep-v1"), results("fresh"))
    assert {path: path.read_bytes() for path in before} == before


def test_a_version_1_sweep_keeps_its_small_chunks(cli, here):
    flags = "sweep --size 4 --density 0.5 --runs 2048 --seed 1 --out d"
    cli(f"{flags} --shard 99/100")
    manifest = here / "d/manifest.json"
    manifest.write_text(manifest.read_text().replace('"version": 2', '"version": 1'))
    cli(flags)
    assert len(list(here.glob("d/chunks/*"))) == 32


def test_a_version_2_sweep_collects_and_resumes(cli, here, stored):
    flags = "--size 4,5 --density 0.3,0.5 --rule B3/S23,B2/S --runs 300 --seed 7"
    cli("collect sweep-v2 -o first.csv")
    for chunk in sorted(here.glob("sweep-v2/chunks/*"))[::2]:
        chunk.unlink()
    cli(f"sweep {flags} --max-generations 30 --out sweep-v2")
    cli("collect sweep-v2 -o second.csv")
    expected = gzip.decompress((DATA / "sweep-v2.csv.gz").read_bytes())
    assert (here / "first.csv").read_bytes() == (here / "second.csv").read_bytes() == expected


def test_a_version_3_sweep_collects_and_resumes(cli, here, stored):
    flags = "--size 6 --density 0.5 --runs 2 --seed 7 --generations 12 --every log"
    cli("collect sweep-v3 -o first.csv")
    for chunk in sorted(here.glob("sweep-v3/chunks/*"))[::2]:
        chunk.unlink()
    cli(f"sweep {flags} --update 0.5,0.9 --birth 0,0.1 --death 0,0.2 --out sweep-v3")
    cli("collect sweep-v3 -o second.csv")
    expected = gzip.decompress((DATA / "sweep-v3.csv.gz").read_bytes())
    assert (here / "first.csv").read_bytes() == (here / "second.csv").read_bytes() == expected


def test_a_version_1_census_collects_resumes_and_grows(cli, here, stored):
    flags = "--seed fastlife_ --first 21532 --out census-v1"
    cli("collect census-v1 -o first.csv")
    for chunk in sorted(here.glob("census-v1/chunks/*"))[::2]:
        chunk.unlink()
    assert "already there  0" not in cli(f"census --soups 6 {flags} -o second.csv")
    for name in ("first.csv", "second.csv"):
        assert (here / name).read_bytes() == (DATA / "census-v1.csv").read_bytes()
    assert "already there  6" in cli(f"census --soups 9 {flags}")


def test_a_later_version_is_refused_by_number(here):
    (here / "c.pbm").write_bytes(
        (DATA / "checkpoint-v1.pbm").read_bytes().replace(b"life 1", b"life 9")
    )
    with pytest.raises(ValueError, match="format version 9"):
        load("c.pbm")
