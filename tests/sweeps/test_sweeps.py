"""`sweep`: which runs it does, and how it shares and resumes them."""

import contextlib
import json
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board
from fastlife._files.disk import atomic
from tests.reference import fate
from tests.support import FASTLIFE, execute, launch, mpiexec, wait_until, with_file_size_limit
from tests.sweeps.support import SMALL, read_table

LONG = "sweep --size 24 --density 0.4 --runs 80000 --seed 1 --max-generations 600"


def test_each_row_has_the_fate_of_the_board_that_its_seed_gives(cli):
    cli(SMALL)
    cli("collect d -o t.csv")
    rows = read_table("t.csv")
    assert len(rows) == 320
    for row in rows:
        shape = int(row["height"]), int(row["width"])
        board = Board.random(shape, float(row["density"]), seed=int(row["seed"]))
        assert int(row["initial_population"]) == board.population
        found = tuple(int(row[name]) for name in ("settled", "lifetime", "period", "population"))
        assert found == fate(board, 30, row["rule"], "wrap")


def test_a_run_depends_only_on_its_own_parameters(cli):
    cli(SMALL)
    fastlife.collect("d", "all.csv")
    options = {"sizes": [(4, 9)], "densities": 0.5, "boundary": "wrap", "max_generations": 30}
    assert fastlife.sweep("e", runs=25, seed=7, threads=1, **options) == 25
    assert fastlife.sweep("e", runs=25, seed=7, **options) == 0
    assert fastlife.collect("e", "some.csv")[0]["runs"] == 25
    assert read_table("some.csv") == read_table("all.csv")[-40:-15]


def test_shards_add_up_to_the_whole_sweep(cli):
    cli(f"{SMALL} --out whole")
    for shard in range(3):
        cli(f"{SMALL} --shard {shard}/3")
    assert_array_equal(fastlife.results("d"), fastlife.results("whole"))


@pytest.mark.slow
def test_whole_sharded_ranked_or_killed_the_table_is_the_same(cli, here):
    cli(f"{LONG} --out whole")

    for shard in range(3):
        cli(f"{LONG} --out shards --shard {shard}/3 --threads 1")

    ranks = execute([*mpiexec(2), *FASTLIFE, *f"{LONG} --out ranks".split()])
    assert ranks.returncode == 0
    assert ranks.stdout.count("runs done") == 1

    def chunks_done():
        return len(list(here.glob("killed/chunks/*.npz")))

    killed = f"{LONG} --out killed"
    statuses = {signal.SIGKILL: -signal.SIGKILL, signal.SIGTERM: 128 + signal.SIGTERM}
    for number, status in statuses.items():
        before = chunks_done()
        process = launch([*FASTLIFE, *killed.split()])
        wait_until(lambda before=before: chunks_done() > before + 2, process)
        process.send_signal(number)
        _, errors = process.communicate()
        assert errors == ""
        assert process.returncode == status
    full_disk = execute([*with_file_size_limit(200), *killed.split()])
    assert full_disk.returncode == 1
    assert "File too large" in full_disk.stderr
    runs_left = int(re.match(r"runs done +(\d+)", cli(killed))[1])
    assert 0 < runs_left < 80000
    assert not list(here.glob("killed/chunks/.*"))

    cli("collect whole")
    expected = (here / "whole/results.csv").read_bytes()
    for folder in ("shards", "ranks", "killed"):
        cli(f"collect {folder}")
        assert (here / folder / "results.csv").read_bytes() == expected


def test_missing_and_damaged_chunks_are_named_and_redone(cli, here):
    cli(SMALL)
    cli("collect d -o good.csv")
    gone, cut, flipped, swapped, other, _ = sorted(here.glob("d/chunks/*"))
    gone.unlink()
    cut.write_bytes(cut.read_bytes()[:-30])
    data = bytearray(flipped.read_bytes())
    data[data.rindex(b"NUMPY") + 130] ^= 1  # past the header of the last array
    flipped.write_bytes(data)
    shutil.copy(other, swapped)
    message = cli("collect d -o t.csv", status=1)
    assert f"{gone.name} is missing" in message
    assert not (here / "t.csv").exists()
    assert all(f"{chunk.name} is damaged" in message for chunk in (cut, flipped, swapped))
    cli(SMALL)
    cli("collect d -o t.csv")
    assert read_table("t.csv") == read_table("good.csv")


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--seed 8", 1, "seed is 7 there, not 8"),
        ("--max-generations 31", 1, "max_generations is 30 there, not 31"),
        ("--boundary dead", 1, "boundary is 'wrap' there, not 'dead'"),
        ("--runs 39 --size 7", 1, "adds sizes but leaves out some of its sizes and runs"),
        ("--rule B9", 1, "unsupported rule"),
        ("--rule rules.txt", 1, "neither a rule nor a file"),
        ("--rule r.rle", 1, "r.rle, line 1: unsupported rule"),
        ("--density 1.5", 1, "density"),
        ("--density 0:1:0", 2, "0.1:0.9:0.1"),
        ("--shard 3/3", 2, "I/N"),
        ("--runs 1e15", 1, "2^40"),
        ("--size 1e9", 1, "needs"),
    ],
)
def test_a_mistake_is_explained(cli, flags, status, message):
    cli(SMALL)
    assert message in cli(f"{SMALL} {flags}", status)


def test_rules_may_come_from_a_file_with_a_heading_and_comments(cli, here):
    (here / "rules.txt").write_bytes(b"\xef\xbb\xbfRule\r\n# mine\r\n23/3  # Life\r\n\r\nb2/s\r\n")
    cli(SMALL)
    assert "already there  320" in cli(SMALL + " --rule rules.txt")


@pytest.mark.slow
def test_all_rules_are_stored_as_one_word(cli, here):
    cli("sweep --size 2 --density 0.5 --rule all --runs 1 --seed 1 --out d --shard 255/256")
    assert json.loads((here / "d/manifest.json").read_text())["parameters"]["rules"] == "all"
    assert "lacks 255 chunks" in cli("collect d", status=1)


def test_two_copies_of_a_sweep_both_finish(cli, here):
    cli(SMALL)
    cli("collect d -o good.csv")
    chunk = sorted(here.glob("d/chunks/*"))[0]
    data = chunk.read_bytes()
    chunk.unlink()
    with atomic.replacing(chunk) as first_copys_draft:
        assert "runs done      64" in cli(SMALL)
        first_copys_draft.write(data)
    cli("collect d -o t.csv")
    assert read_table("t.csv") == read_table("good.csv")


def test_of_different_sweeps_that_start_at_once_in_one_folder_only_one_runs(here):
    def is_accepted(seed):
        with contextlib.suppress(ValueError):
            fastlife.sweep("d", sizes=4, densities=0.5, runs=3, seed=seed)
            return True
        return False

    seeds = [0, 1, 2, 3] * 2
    accepted = list(ThreadPoolExecutor(8).map(is_accepted, seeds))
    winner = json.loads((here / "d/manifest.json").read_text())["parameters"]["seed"]
    assert accepted == [seed == winner for seed in seeds]
    assert fastlife.collect("d")[0]["runs"] == 3
