"""A census in a folder: sharded, resumed, grown or refused."""

import signal
import threading
from collections import Counter

import pytest

import fastlife
from fastlife import census
from tests.support import FASTLIFE, execute, launch, mpiexec, wait_until

LONG = "census --soups 16000 --seed k --out"


def test_whole_sharded_ranked_or_killed_the_table_is_the_same(cli, here):
    cli(f"{LONG} whole")
    for shard in range(3):
        cli(f"{LONG} shards --shard {shard}/3 --threads 1")
    ranks = execute([*mpiexec(2), *FASTLIFE, *LONG.split(), "ranks"])
    assert ranks.returncode == 0 and ranks.stdout.count("16,000 soups left") == 1
    for number, status in ((signal.SIGKILL, -9), (signal.SIGTERM, 143)):
        done = len(list(here.glob("killed/chunks/*.npz")))
        process = launch([*FASTLIFE, *LONG.split(), "killed"])
        wait_until(lambda n=done: len(list(here.glob("killed/chunks/*.npz"))) > n, process)
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == ("", status)
    assert "run the census again" in cli("collect killed", 1)
    assert "of 16,000 soups are done" in cli("collect killed --partial")
    assert "already there  0" not in cli(f"{LONG} killed")
    for folder in ("whole", "shards", "ranks", "killed"):
        cli(f"collect {folder} -o {folder}.csv")
        assert (here / f"{folder}.csv").read_bytes() == (here / "whole.csv").read_bytes()


def test_a_folder_grows_and_gives_just_what_is_asked_for(cli, here):
    for first, soups in ((100, 200), (50, 400), (450, 10), (77, 101)):
        options = {"seed": "a", "first": first}
        assert census(soups, folder="d", **options) == census(soups, **options)
    assert "410 of 410 soups" in cli("info d")
    counts = {row["apgcode"]: row["count"] for row in fastlife.collect("d")}
    assert counts == census(410, seed="a", first=50).counts
    parts = [census(410, seed="a", first=50, shard=(n, 3)) for n in range(3)]
    assert all(part.soups for part in parts)
    assert sum((part.counts for part in parts), Counter()) == counts
    assert not [thread for thread in threading.enumerate() if "fastlife" in thread.name]


def test_a_folder_is_not_mixed_up_or_trusted(cli, here):
    expected = census(100, seed="a", folder="d")
    for change, reason in [
        ({"seed": "b"}, "seed is 'a' there"),
        ({"first": 101}, "a gap"),
        ({"first": 100, "soups": 2**40}, "limited to"),
    ]:
        with pytest.raises(ValueError, match=reason):
            census(**{"soups": 5, "seed": "a", "folder": "d"} | change)
    assert "not 'fastlife-sweep'" in cli(
        "sweep --size 4 --density 0.5 --runs 1 --seed 1 --out d", 1
    )
    assert "part of the census" in cli("collect d -o d/manifest.json", 1)
    cut, swapped, other, *_ = sorted(here.glob("d/chunks/*"))
    cut.write_bytes(cut.read_bytes()[:-30])
    swapped.write_bytes(other.read_bytes())
    assert cli("collect d", 1).count("is damaged") == 2
    assert census(100, seed="a", folder="d") == expected and fastlife.collect("d")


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
