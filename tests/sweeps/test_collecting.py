"""Reading a sweep: `collect`, `results` and `info`."""

import gzip
import re
import shutil

import numpy as np
import pytest
from PIL import Image

import fastlife
from tests.sweeps.support import SMALL, read_table


def test_the_table_is_ordered_by_rule_size_density_and_run(cli):
    cli(SMALL)
    cli("collect d -o t.csv")
    rows = read_table("t.csv")
    assert " ".join(rows[0]) == (
        "rule width height boundary density run seed "
        "initial_population settled lifetime period population"
    )
    assert [(row["rule"], row["width"], row["density"], row["run"]) for row in rows] == [
        (rule, width, density, str(run))
        for rule in ("B2/S", "B3/S23")
        for width in ("6", "9")
        for density in ("0.3", "0.5")
        for run in range(40)
    ]


def test_the_summary_and_the_plot_show_the_settled_runs(cli):
    cli(SMALL)
    *_, last_line, _ = cli("collect d -o t.csv --plot p.png").splitlines()
    last_rows = read_table("t.csv")[-40:]
    lifetimes = np.array([int(row["lifetime"]) for row in last_rows if row["settled"] == "1"])
    unsettled = 40 - len(lifetimes)
    error = lifetimes.std(ddof=1) / len(lifetimes) ** 0.5
    expected = f"B3/S23 9x4 0.5 40 {unsettled} {lifetimes.mean():.1f} +- {error:.1f}"
    assert last_line.split()[:8] == expected.split()
    assert Image.open("p.png").width > 500


def test_results_has_the_rows_and_columns_of_the_table(cli):
    def as_text(value):
        return str(int(value) if isinstance(value, bool) else value)

    cli(SMALL)
    cli("collect d -o t.csv")
    runs = fastlife.results("d")
    assert runs["settled"].dtype == bool
    rows = [dict(zip(runs.dtype.names, map(as_text, run), strict=True)) for run in runs.tolist()]
    assert rows == read_table("t.csv")


def test_a_table_has_the_format_that_its_name_says(cli, here):
    cli(SMALL)
    for name in ("t.csv", "t.txt", "t.csv.gz", "t.tsv"):
        cli(f"collect d -o {name}")
    plain = (here / "t.csv").read_bytes()
    assert (here / "t.txt").read_bytes() == plain
    assert gzip.decompress((here / "t.csv.gz").read_bytes()) == plain
    assert (here / "t.tsv").read_bytes() == plain.replace(b",", b"\t")


def test_a_rule_that_never_settles_still_has_a_final_density(cli):
    cli(
        "sweep --size 20,24 --density .5 --rule B2/S --runs 9 --seed 1 --max-generations 50 --out d"
    )
    assert "at the last generation" in cli("collect d --plot p.png")
    summary = fastlife.collect("d")[0]
    populations = fastlife.results("d")["population"][:9]
    assert summary["unsettled"] == 9
    assert summary["final_density"] == pytest.approx(populations.mean() / 20**2)
    assert summary["unsettled_density"] == summary["final_density"]
    assert Image.open("p.png").width > 1500  # two sizes give it a third panel


@pytest.fixture
def unfinished(cli, here):
    """Make a sweep in d, and spoil two of its chunks. Gives the rows that it had when whole."""
    cli(SMALL)
    whole = fastlife.results("d").tolist()
    (here / "d/chunks/6x6-000000000064.npz").write_bytes(b"damaged")
    (here / "d/chunks/9x4-000000000000.npz").unlink()
    return whole


def test_an_unfinished_sweep_is_refused(unfinished):
    with pytest.raises(ValueError, match=r"lacks 2 chunks.*partial"):
        fastlife.results("d")


def test_partial_takes_the_runs_that_are_done(cli, unfinished):
    part = fastlife.results("d", partial=True).tolist()
    assert len(part) == 192
    assert part == [row for row in unfinished if row in part]
    assert "192 of 320 runs are done" in cli("collect d --partial --plot p.png")
    assert len(read_table("d/results.csv")) == 192
    assert [row["runs"] for row in fastlife.collect("d", partial=True)] == [40, 24, 16, 32, 40, 40]


def test_partial_works_with_no_chunks_at_all(cli):
    cli(SMALL)
    shutil.rmtree("d/chunks")
    assert "0 of 320" in cli("collect d --partial --plot p.png")


def test_info_says_how_much_is_done(cli, unfinished):
    facts = dict(re.split("  +", line) for line in cli("info d").splitlines())
    assert facts["done"] == "192 of 320 runs (60%)"
    assert facts["sizes"] == "6x6, 9x4"


@pytest.mark.parametrize("command", ["collect", "info"])
def test_a_folder_with_no_manifest_is_refused(cli, command):
    assert "not a sweep" in cli(f"{command} .", status=1)


def test_a_folder_of_a_later_version_is_refused(cli, here):
    cli(SMALL)
    manifest = here / "d/manifest.json"
    manifest.write_text(manifest.read_text().replace('"version": 2', '"version": 9'))
    assert "format version 9" in cli(SMALL, status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o d/manifest.json", "part of the sweep"),
        ("-o link.csv", "part of the sweep"),
        ("-o d/../d/chunks/6x6-000000000000.npz", "part of the sweep"),
        ("--plot d/chunks/p.png", "part of the sweep"),
        ("-o t.parquet", "use .csv or .tsv"),
        ("-o t.csv.bz2", "use .csv or .tsv"),
        ("-o p.png --plot p.png", "use .csv or .tsv"),
    ],
)
def test_collect_overwrites_nothing_that_it_should_not(cli, here, flags, message):
    cli(SMALL)
    (here / "link.csv").symlink_to("d/manifest.json")
    before = {path: path.read_bytes() for path in here.rglob("*.*")}
    assert message in cli(f"collect d {flags}", status=1)
    assert {path: path.read_bytes() for path in here.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.3", "1" + "0" * 400, "density must be between 0 and 1"),
        ("0.3", "NaN", "density must be between 0 and 1"),
        ("0.3", '"high"', "density must be a number"),
        ('"runs"', '"\\u001b[2J"', r"unknown parameter '\x1b[2J'"),
        ('"runs"', '"seed"', "lacks the parameter 'runs'"),
        ('"format"', '"kind"', "its format is not"),
        ('"parameters"', '"p"', "no parameters"),
        ('"earlier": []', '"earlier": 0', "no list of earlier"),
        ('"first_version": 2', '"first_version": 9', "format version 9"),
        ("}", "", "not valid JSON"),
    ],
)
def test_a_damaged_manifest_is_explained(cli, here, old, new, message):
    cli(SMALL)
    manifest = here / "d/manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert message in cli("collect d", status=1)
