"""`census`, and its soups, folders and reports."""

import csv
import hashlib
import pickle
import signal
import threading
from collections import Counter
from typing import get_args

import numpy as np
import pytest
from PIL import Image

import fastlife
from fastlife import Universe, census
from fastlife._kernels import tuning
from fastlife._objects.searcher import Searcher

from .reference import cornered
from .support import FASTLIFE, execute, launch, mpiexec, wait_until

LONG = "census --soups 16000 --seed k --out"


def one_by_one(soups, root, **options):
    """The objects, by the slow way that has no field, flyers or shared catalogue."""
    counts = Counter()
    for number in range(soups):
        counts.update(Universe.from_seed(f"{root}{number}", **options).analyse(2**17).objects)
    return counts


def test_the_reference_soups(patterns):
    searcher = Searcher("fastlife_", "C1", Universe()._pattern.rule)
    for line in (patterns.parent / "census" / "soups.tsv").read_text().splitlines():
        seed, *objects = line.split()
        number, expected = int(seed[9:]), dict(pair.split(":") for pair in objects)
        found = searcher.haul(range(number, number + 1)).counts
        assert found == {code: int(count) for code, count in expected.items()}, seed


def test_the_soup_of_a_seed():
    bits = np.unpackbits(np.frombuffer(hashlib.sha256("é7".encode()).digest(), np.uint8))
    assert (Universe.from_seed("é7")[0:16, 0:16].ravel() == bits).all()
    assert (Universe.from_seed("é7", symmetry="4x64")[0:4, 0:64].ravel() == bits).all()
    assert "".join(".o"[c] for c in Universe.from_seed("fastlife_0")[0, 0:16]) == "oooo.ooo.ooo..o."
    shapes = [Universe.from_seed(s, symmetry="C2_2").to_array().shape for s in ("k_1", "l_1")]
    assert shapes == [(32, 31), (31, 32)]


@pytest.mark.parametrize("symmetry", get_args(fastlife.Symmetry))
def test_each_symmetry(symmetry):
    soup = Universe.from_seed("a0", symmetry=symmetry)
    images = [soup.rotated(n) for n in range(4)] + [soup.flipped(0).rotated(n) for n in range(4)]
    order = sum(cornered(image.cells()) == cornered(soup.cells()) for image in images)
    assert order == (int(symmetry[1]) if symmetry[0] in "CD" else 1 + (symmetry == "1x256"))
    assert census(4, seed="a", symmetry=symmetry).counts == one_by_one(4, "a", symmetry=symmetry)


@pytest.mark.parametrize("rule", ["B3/S2-i34q", "B36/S125", "B2-a/S12", "B245/S3H", "B3/S23V"])
def test_other_rules(rule):
    assert census(25, seed="a", rule=rule).counts == one_by_one(25, "a", rule=rule)


@pytest.mark.parametrize("root", ["", "é" * 27, "x" * 55, "x" * 63, "x" * 200])
def test_roots_of_any_length(root):
    assert census(11, seed=root).counts == one_by_one(11, root)


def test_samples_and_soups_that_do_not_settle():
    found = census(10, seed="fastlife_", first=21530)
    assert found.unsettled == {"fastlife_21535": "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"}
    seeds = [f"fastlife_{n}" for n in range(21530, 21540)]
    objects = {seed: Universe.from_seed(seed).analyse().objects or {} for seed in seeds}
    assert found.samples == {c: [s for s in seeds if c in objects[s]][:3] for c in found.counts}
    assert found.soups == 10 and pickle.loads(pickle.dumps(found)) == found
    assert census(0, seed="a") == (0, {}, {}, {})


def test_nothing_depends_on_threads_or_on_what_is_remembered(monkeypatch):
    expected = census(3000, seed="b", threads=1)
    monkeypatch.setattr(tuning, "CATALOGUE_ENTRIES", 128)
    monkeypatch.setattr(tuning, "SOUPS_AT_ONCE", 37)
    assert repr(census(3000, seed="b", threads=2)) == repr(expected)


def test_a_rule_that_explodes(here):
    with pytest.warns(RuntimeWarning, match="nearly all soups"):
        found = census(10, seed="a", rule="B1/S1")
    assert found == (10, {}, {}, {f"a{n}": None for n in range(10)})
    with pytest.raises(ValueError, match="nearly all soups of B1/S1 explode"):
        census(10**9, seed="a", rule="B1/S1", folder="d")
    assert not (here / "d").exists()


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


def test_the_report(cli, here):
    shown = cli('census --soups 900 --seed =a,"b --out d -o t.tsv --plot p.png')
    assert "900 soups left" in shown and "block" in shown and "The rarest" in shown
    rows = list(csv.DictReader((here / "t.tsv").read_text().splitlines(), delimiter="\t"))
    found = census(900, seed='=a,"b')
    assert [(row["apgcode"], int(row["count"])) for row in rows] == list(found.counts.items())
    assert rows[0]["samples"] == "'" + " ".join(found.samples["xs4_33"])
    assert sum(float(row["frequency"]) for row in rows) == pytest.approx(1)
    assert len(Image.open("p.png").getcolors(1 << 24)) > 2
    assert "switch engine" in cli("census --soups 1 --seed fastlife_ --first 21535")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"seed": 1}, TypeError, "seed must be a string"),
        ({"seed": "a\n"}, ValueError, "printable"),
        ({"symmetry": "C3"}, ValueError, "symmetry must be one of"),
        ({"rule": "B03/S"}, ValueError, "has B0"),
        ({"first": 10**18}, ValueError, "limited"),
        ({"shard": (2, 2)}, ValueError, "no shard 2"),
    ],
)
def test_bad_arguments(here, options, error, message):
    with pytest.raises(error, match=message):
        census(5, **{"seed": "a", "folder": "d"} | options)
    assert not (here / "d").exists()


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
