"""`census` and its report."""

import csv
import pickle
from collections import Counter
from typing import get_args

import pytest
from PIL import Image

import fastlife
from fastlife import Universe, census
from fastlife._census import workers
from fastlife._kernels.ash import search
from tests.reference import cornered


def one_by_one(soups, root, **options):
    """The objects, by the slow way that has no field, flyers or shared catalogue."""
    counts = Counter()
    for number in range(soups):
        counts.update(Universe.from_seed(f"{root}{number}", **options).analyse(2**17).objects)
    return counts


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
    monkeypatch.setattr(search, "CATALOGUE_ENTRIES", 128)
    monkeypatch.setattr(workers, "SOUPS_AT_ONCE", 37)
    assert repr(census(3000, seed="b", threads=2)) == repr(expected)


def test_a_rule_that_explodes(here):
    with pytest.warns(RuntimeWarning, match="nearly all soups"):
        found = census(10, seed="a", rule="B1/S1")
    assert found == (10, {}, {}, {f"a{n}": None for n in range(10)})
    with pytest.raises(ValueError, match="nearly all soups of B1/S1 explode"):
        census(10**9, seed="a", rule="B1/S1", folder="d")
    assert not (here / "d").exists()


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
