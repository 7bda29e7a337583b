"""`census` and its report."""

import csv
import pickle
from collections import Counter, defaultdict
from typing import get_args

import pytest
from PIL import Image

import fastlife
from fastlife import Census, Universe, census
from fastlife._census import workers
from fastlife._kernels.ash import workspace
from tests.reference import cornered

SYMMETRIES = get_args(fastlife.Symmetry)


def one_by_one(soups, root, **options):
    """The objects by the slow way, which has no tile array, escaping ships or shared fate cache."""
    counts = Counter()
    for number in range(soups):
        soup = Universe.from_seed(f"{root}{number}", **options)
        counts.update(soup.analyse(max_generations=2**17).objects)
    return counts


def order_of(symmetry):
    """How many of the eight rotations and reflections leave a soup as it is."""
    if symmetry.startswith(("C", "D")):
        return int(symmetry[1])
    return 2 if symmetry == "1x256" else 1  # a single row is its own reflection


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_a_soup_has_the_symmetry_that_was_asked_for(symmetry):
    soup = Universe.from_seed("a0", symmetry=symmetry)
    images = [side.rotated(turns) for side in (soup, soup.flipped(0)) for turns in range(4)]
    unchanged = [image for image in images if cornered(image.cells()) == cornered(soup.cells())]
    assert len(unchanged) == order_of(symmetry)


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_a_census_agrees_with_analyse_for_each_symmetry(symmetry):
    assert census(4, seed="a", symmetry=symmetry).counts == one_by_one(4, "a", symmetry=symmetry)


@pytest.mark.parametrize("rule", ["B3/S2-i34q", "B36/S125", "B2-a/S12", "B245/S3H", "B3/S23V"])
def test_a_census_agrees_with_analyse_for_other_rules(rule):
    assert census(25, seed="a", rule=rule).counts == one_by_one(25, "a", rule=rule)


# These lengths put the seeds on each side of the ends of SHA-256's blocks.
@pytest.mark.parametrize("root", ["", "é" * 27, "x" * 55, "x" * 63, "x" * 200], ids=len)
def test_a_census_agrees_with_analyse_for_roots_of_any_length(root):
    assert census(11, seed=root).counts == one_by_one(11, root)


def test_a_soup_that_does_not_settle_is_listed_with_its_growth():
    found = census(10, seed="fastlife_", first=21530)
    assert found.soups == 10
    assert found.unsettled == {"fastlife_21535": "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"}
    assert pickle.loads(pickle.dumps(found)) == found


def test_samples_are_the_first_three_seeds_that_make_each_object():
    found = census(10, seed="fastlife_", first=21530)
    makers = defaultdict(list)
    for seed in (f"fastlife_{number}" for number in range(21530, 21540)):
        for code in Universe.from_seed(seed).analyse().objects or ():
            makers[code].append(seed)
    assert found.samples == {code: makers[code][:3] for code in found.counts}


def test_a_census_of_no_soups_is_empty():
    assert census(0, seed="a") == Census(soups=0, counts={}, samples={}, unsettled={})


def test_nothing_depends_on_threads_or_on_the_fate_cache(monkeypatch):
    expected = census(3000, seed="b", threads=1)
    monkeypatch.setattr(workspace, "CACHE_ENTRIES", 128)
    monkeypatch.setattr(workers, "SOUPS_PER_TASK", 37)
    found = census(3000, seed="b", threads=2)
    assert repr(found) == repr(expected)  # which compares the order too


def test_a_small_census_of_a_rule_that_explodes_gives_a_warning():
    with pytest.warns(RuntimeWarning, match="nearly all soups"):
        found = census(10, seed="a", rule="B1/S1")
    unsettled = {f"a{number}": None for number in range(10)}
    assert found == Census(soups=10, counts={}, samples={}, unsettled=unsettled)


def test_a_large_census_of_a_rule_that_explodes_is_refused(here):
    with pytest.raises(ValueError, match="nearly all soups of B1/S1 explode"):
        census(10**9, seed="a", rule="B1/S1", folder="d")
    assert not (here / "d").exists()


def test_the_command_prints_tabulates_and_draws_the_objects(cli, here):
    shown = cli('census --soups 900 --seed =a,"b --out d -o t.tsv --plot p.png')
    assert "900 soups left" in shown
    assert "block" in shown
    assert "The rarest" in shown

    found = census(900, seed='=a,"b')
    rows = list(csv.DictReader((here / "t.tsv").read_text().splitlines(), delimiter="\t"))
    assert [(row["apgcode"], int(row["count"])) for row in rows] == list(found.counts.items())
    assert sum(float(row["frequency"]) for row in rows) == pytest.approx(1)
    # The quote stops a spreadsheet from taking these seeds for a formula.
    assert rows[0]["samples"] == "'" + " ".join(found.samples["xs4_33"])

    colours = Image.open("p.png").getcolors(maxcolors=1 << 24)
    assert len(colours) > 2


def test_the_command_names_a_switch_engine(cli):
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
def test_bad_arguments_are_refused_before_a_folder_is_made(here, options, error, message):
    arguments = {"seed": "a", "folder": "d"} | options
    with pytest.raises(error, match=message):
        census(5, **arguments)
    assert not (here / "d").exists()
