"""A census in a folder: sharded, resumed, grown or refused."""

import signal
import threading
from collections import Counter

import pytest

import fastlife
from fastlife import census
from tests.support import FASTLIFE, execute, launch, mpiexec, wait_until

LONG_CENSUS = "census --soups 16000 --seed k --out"  # to be followed by a folder


def stored_chunks(folder):
    return sorted(folder.glob("chunks/*.npz"))


def interrupt_long_census(folder, signal_number):
    """Signal a census once it has stored another chunk. Returns its exit status and stderr."""
    before = len(stored_chunks(folder))
    process = launch([*FASTLIFE, *LONG_CENSUS.split(), folder.name])
    wait_until(lambda: len(stored_chunks(folder)) > before, process)
    process.send_signal(signal_number)
    _, errors = process.communicate()
    return process.returncode, errors


@pytest.mark.slow
def test_the_table_is_the_same_from_shards_ranks_or_a_census_that_was_killed(cli, here):
    cli(f"{LONG_CENSUS} whole")

    for shard in range(3):
        cli(f"{LONG_CENSUS} shards --shard {shard}/3 --threads 1")

    ranks = execute([*mpiexec(2), *FASTLIFE, *LONG_CENSUS.split(), "ranks"])
    assert ranks.returncode == 0
    assert ranks.stdout.count("16,000 soups left") == 1

    assert interrupt_long_census(here / "killed", signal.SIGKILL) == (-9, "")
    assert interrupt_long_census(here / "killed", signal.SIGTERM) == (143, "")
    assert "run the census again" in cli("collect killed", 1)
    assert "of 16,000 soups are done" in cli("collect killed --partial")
    assert "already there  0" not in cli(f"{LONG_CENSUS} killed")

    for folder in ("whole", "shards", "ranks", "killed"):
        cli(f"collect {folder} -o {folder}.csv")
        assert (here / f"{folder}.csv").read_bytes() == (here / "whole.csv").read_bytes()


def test_a_folder_grows_and_gives_just_what_is_asked_for(cli, here):
    for first, soups in ((100, 200), (50, 400), (450, 10), (77, 101)):
        stored = census(soups, seed="a", first=first, folder="d")
        assert stored == census(soups, seed="a", first=first)
    assert "410 of 410 soups" in cli("info d")
    counts = {row["apgcode"]: row["count"] for row in fastlife.collect("d")}
    assert counts == census(410, seed="a", first=50).counts


def test_shards_add_up_to_the_whole():
    shards = [census(410, seed="a", first=50, shard=(n, 3)) for n in range(3)]
    assert all(shard.soups for shard in shards)
    counts = sum((shard.counts for shard in shards), Counter())
    assert counts == census(410, seed="a", first=50).counts


def test_a_census_leaves_no_threads_behind(here):
    census(410, seed="a", folder="d", threads=2)
    assert not [thread for thread in threading.enumerate() if "fastlife" in thread.name]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": "b"}, "seed is 'a' there"),
        ({"first": 101}, "a gap"),
        ({"first": 100, "soups": 2**40}, "limited to"),
    ],
)
def test_a_folder_refuses_soups_that_do_not_belong_with_its_own(here, change, reason):
    expected = census(100, seed="a", folder="d")
    arguments = {"soups": 5, "seed": "a", "folder": "d"} | change
    with pytest.raises(ValueError, match=reason):
        census(**arguments)
    assert census(100, seed="a", folder="d") == expected


def test_a_folder_is_not_overwritten_by_a_sweep_or_a_report(cli, here):
    expected = census(100, seed="a", folder="d")
    sweep = "sweep --size 4 --density 0.5 --runs 1 --seed 1 --out d"
    assert "not 'fastlife-sweep'" in cli(sweep, 1)
    assert "part of the census" in cli("collect d -o d/manifest.json", 1)
    assert census(100, seed="a", folder="d") == expected


def test_damaged_chunks_are_reported_and_searched_again(cli, here):
    expected = census(100, seed="a", folder="d")
    cut_short, swapped, other, *_ = stored_chunks(here / "d")
    cut_short.write_bytes(cut_short.read_bytes()[:-30])
    swapped.write_bytes(other.read_bytes())
    assert cli("collect d", 1).count("is damaged") == 2
    assert census(100, seed="a", folder="d") == expected
    assert fastlife.collect("d")


def test_a_report_may_go_in_a_folder_that_is_yet_to_be_made(cli, here):
    assert "elsewhere" in cli("census --soups 9 --seed a --out new/d -o elsewhere/t.csv", 1)
    assert not (here / "new").exists()
    cli("census --soups 9 --seed a --out new/d -o new/d/t.csv")
    assert "xs4_33,block" in (here / "new/d/t.csv").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o a/d/table.xlsx", "use .csv"),
        ("-o a/d/table.csv --plot a/d/sheet.bmp", "must end in"),
        ("-o a/d/manifest.json", "part of the census"),
        ("-o a/d", "part of the census"),
    ],
)
def test_a_refused_census_leaves_no_folder(cli, here, flags, message):
    assert message in cli(f"census --soups 1 --seed k --out a/d {flags}", 1)
    assert not (here / "a").exists()
