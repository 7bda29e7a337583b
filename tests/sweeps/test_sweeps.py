"""`sweep` and `collect`."""

import contextlib
import csv
import gzip
import json
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

import fastlife
from fastlife import Board
from fastlife._files import atomic
from tests.reference import fate
from tests.support import FASTLIFE, execute, launch, mpiexec, wait_until, with_file_size_limit

SMALL = "sweep --size 6,9x4 --density 0.3:0.5:0.2 --rule B3/S23,B2/S --runs 40 --seed 7 --out d"
SMALL += " --boundary wrap --max-generations 30"
LONG = "sweep --size 24 --density 0.4 --runs 80000 --seed 1 --max-generations 600 --out"


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_each_row_is_its_boards_fate(cli):
    cli(SMALL)
    printed, rows = cli("collect d -o t.csv --plot p.png"), table("t.csv")
    assert " ".join(rows[0]) == (
        "rule width height boundary density run seed "
        "initial_population settled lifetime period population"
    )
    assert [(r["rule"], r["width"], r["density"], int(r["run"])) for r in rows] == [
        (rule, width, density, run)
        for rule in ("B2/S", "B3/S23")
        for width in "69"
        for density in ("0.3", "0.5")
        for run in range(40)
    ]
    for row in rows:
        shape = int(row["height"]), int(row["width"])
        board = Board.random(shape, float(row["density"]), seed=int(row["seed"]))
        expected = board.population, *fate(board, 30, row["rule"], "wrap")
        assert tuple(map(int, list(row.values())[7:])) == expected

    lifetimes = np.array([int(r["lifetime"]) for r in rows[-40:] if r["settled"] == "1"])
    error = lifetimes.std(ddof=1) / len(lifetimes) ** 0.5
    last = [
        "B3/S23",
        "9x4",
        "0.5",
        "40",
        str(40 - len(lifetimes)),
        f"{lifetimes.mean():.1f}",
        "+-",
        f"{error:.1f}",
    ]
    assert printed.splitlines()[-2].split()[:8] == last
    assert Image.open("p.png").width > 500


def test_a_run_depends_only_on_its_own_parameters(cli):
    cli(SMALL)
    fastlife.collect("d", "all.csv")
    options = {"sizes": [(4, 9)], "densities": 0.5, "boundary": "wrap", "max_generations": 30}
    assert fastlife.sweep("e", runs=25, seed=7, threads=1, **options) == 25
    assert fastlife.sweep("e", runs=25, seed=7, **options) == 0
    assert fastlife.collect("e", "some.csv")[0]["runs"] == 25
    assert table("some.csv") == table("all.csv")[-40:-15]


def test_whole_sharded_ranked_or_killed_the_table_is_the_same(cli, here):
    cli(f"{LONG} whole")
    for shard in range(3):
        cli(f"{LONG} shards --shard {shard}/3 --threads 1")
    ranks = execute([*mpiexec(2), *FASTLIFE, *LONG.split(), "ranks"])
    assert ranks.returncode == 0 and ranks.stdout.count("runs done") == 1

    for number, status in ((signal.SIGKILL, -9), (signal.SIGTERM, 143)):
        done = len(list(here.glob("killed/chunks/*.npz")))
        process = launch([*FASTLIFE, *LONG.split(), "killed"])
        wait_until(lambda n=done: len(list(here.glob("killed/chunks/*.npz"))) > n + 2, process)
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == ("", status)
    full = execute([*with_file_size_limit(200), *LONG.split(), "killed"])
    assert full.returncode == 1 and "File too large" in full.stderr
    assert 0 < int(cli(f"{LONG} killed").split()[2]) < 80000
    assert not list(here.glob("killed/chunks/.*"))

    for folder in ("whole", "shards", "ranks", "killed"):
        cli(f"collect {folder}")
        assert (here / folder / "results.csv").read_bytes() == (
            here / "whole/results.csv"
        ).read_bytes()


def test_missing_and_damaged_chunks_are_named_and_redone(cli, here):
    cli(SMALL)
    cli("collect d -o good.csv")
    gone, cut, flipped, swapped, other, _ = sorted(here.glob("d/chunks/*"))
    gone.unlink()
    cut.write_bytes(cut.read_bytes()[:-30])
    data = bytearray(flipped.read_bytes())
    data[data.rindex(b"NUMPY") + 130] ^= 1
    flipped.write_bytes(data)
    shutil.copy(other, swapped)
    message = cli("collect d -o t.csv", 1)
    assert f"{gone.name} is missing" in message and not (here / "t.csv").exists()
    assert all(f"{chunk.name} is damaged" in message for chunk in (cut, flipped, swapped))
    cli(SMALL)
    cli("collect d -o t.csv")
    assert table("t.csv") == table("good.csv")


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
def test_mistakes(cli, flags, status, message):
    cli(SMALL)
    assert message in cli(f"{SMALL} {flags}", status)


def test_rules_from_a_file(cli, here):
    (here / "rules.txt").write_bytes(b"\xef\xbb\xbfRule\r\n# mine\r\n23/3  # Life\r\n\r\nb2/s\r\n")
    cli(SMALL)
    assert "already there  320" in cli(SMALL + " --rule rules.txt")


def test_all_rules(cli, here):
    cli("sweep --size 2 --density 0.5 --rule all --runs 1 --seed 1 --out d --shard 255/256")
    assert json.loads((here / "d/manifest.json").read_text())["parameters"]["rules"] == "all"
    assert "lacks 255 chunks" in cli("collect d", 1)


def test_other_folders_are_refused(cli, here):
    assert "not a sweep" in cli("collect .", 1)
    cli(SMALL)
    manifest = here / "d/manifest.json"
    manifest.write_text(manifest.read_text().replace('"version": 2', '"version": 3'))
    assert "format version 3" in cli(SMALL, 1)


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
    assert table("t.csv") == table("good.csv")


def test_of_sweeps_that_start_at_once_in_one_folder_only_one_design_runs(here):
    def start(seed):
        with contextlib.suppress(ValueError):
            fastlife.sweep("d", sizes=4, densities=0.5, runs=3, seed=seed % 4)
            return seed % 4

    survivors = [seed for seed in ThreadPoolExecutor(8).map(start, range(8)) if seed is not None]
    seed = json.loads((here / "d/manifest.json").read_text())["parameters"]["seed"]
    assert survivors == [seed, seed] and fastlife.collect("d")[0]["runs"] == 3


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
    assert message in cli(f"collect d {flags}", 1)
    assert {path: path.read_bytes() for path in here.rglob("*.*")} == before


def test_a_table_is_what_its_name_says(cli, here):
    cli(SMALL)
    for name in ("t.csv", "t.txt", "t.csv.gz", "t.tsv"):
        cli(f"collect d -o {name}")
    plain = (here / "t.csv").read_bytes()
    assert (
        plain == (here / "t.txt").read_bytes() == gzip.decompress((here / "t.csv.gz").read_bytes())
    )
    assert (here / "t.tsv").read_bytes() == plain.replace(b",", b"\t")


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
        ('"first_version": 2', '"first_version": 3', "format version 3"),
        ("}", "", "not valid JSON"),
    ],
)
def test_a_damaged_manifest_is_explained(cli, here, old, new, message):
    cli(SMALL)
    manifest = here / "d/manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert message in cli("collect d", 1)


def parameters(**axes):
    return {"seed": 3, "boundary": "wrap", "max_generations": 20} | axes


def some_of(*values):
    return st.sets(st.sampled_from(values), min_size=1)


additions = st.fixed_dictionaries(
    {
        "sizes": some_of(3, 5, (4, 6)),
        "densities": some_of(0.2, 0.5, 0.7),
        "rules": some_of("B3/S23", "B2/S", "B36/S23"),
        "runs": st.sampled_from([1, 7, 30]),
    }
)


@given(st.lists(additions, min_size=2, max_size=3))
@settings(max_examples=15)
def test_a_grown_sweep_has_the_rows_of_a_fresh_one(tmp_path_factory, steps):
    grown, fresh = (tmp_path_factory.mktemp("sweep") for _ in range(2))
    axes, done = steps[0], 0
    for more in steps:
        axes = {
            name: max(old, more[name]) if name == "runs" else old | more[name]
            for name, old in axes.items()
        }
        done += sum(fastlife.sweep(grown, shard=(n, 2), **parameters(**axes)) for n in (1, 0))
    assert done == fastlife.sweep(fresh, **parameters(**axes))
    assert fastlife.sweep(grown, **parameters(**steps[0])) == 0
    assert_array_equal(fastlife.results(grown), fastlife.results(fresh))


def test_one_more_value_is_enough_to_ask_for(cli, here):
    cli(f"{SMALL} --shard 0/2")
    assert "runs done      160" in cli(f"{SMALL} --density 0.4")
    assert "runs done      160" in cli(SMALL)
    cli(f"{SMALL} --density 0.3,0.4,0.5 --out fresh")
    assert_array_equal(fastlife.results("d"), fastlife.results("fresh"))


def test_shards_that_start_at_once_grow_a_sweep_once(cli, here):
    cli(SMALL)
    axes = {"sizes": [6, (4, 9)], "densities": [0.3, 0.5], "rules": ["B3/S23", "B2/S"], "runs": 99}

    def start(shard):
        return fastlife.sweep(
            "d", shard=(shard, 4), **parameters(**axes, seed=7, max_generations=30)
        )

    assert sum(ThreadPoolExecutor(4).map(start, range(4))) == 8 * 59
    assert len(json.loads((here / "d/manifest.json").read_text())["earlier"]) == 1


def test_results_are_the_table(cli):
    cli(SMALL)
    cli("collect d -o t.csv")
    found = fastlife.results("d")
    assert found["settled"].dtype == bool
    as_text = [[str(int(v) if type(v) is bool else v) for v in row] for row in found.tolist()]
    assert [dict(zip(found.dtype.names, row, strict=True)) for row in as_text] == table("t.csv")


def test_an_unfinished_sweep_can_be_looked_at(cli, here):
    cli(SMALL)
    whole = fastlife.results("d")
    (here / "d/chunks/6x6-000000000064.npz").write_bytes(b"damaged")
    (here / "d/chunks/9x4-000000000000.npz").unlink()
    with pytest.raises(ValueError, match=r"lacks 2 chunks.*partial"):
        fastlife.results("d")
    part = fastlife.results("d", partial=True)
    assert part.tolist() == [row for row in whole.tolist() if row in part.tolist()]
    assert "192 of 320 runs are done" in cli("collect d --partial --plot p.png")
    assert len(part) == len(table("d/results.csv")) == 192
    assert [row["runs"] for row in fastlife.collect("d", partial=True)] == [40, 24, 16, 32, 40, 40]
    facts = dict(re.split("  +", line) for line in cli("info d").splitlines())
    assert (facts["done"], facts["sizes"]) == ("192 of 320 runs (60%)", "6x6, 9x4")
    shutil.rmtree("d/chunks")
    assert "0 of 320" in cli("collect d --partial --plot p.png")
    assert "not a sweep" in cli("info .", 1)


def test_a_rule_that_never_settles_has_a_density(cli):
    cli(
        "sweep --size 20,24 --density .5 --rule B2/S --runs 9 --seed 1 --max-generations 50 --out d"
    )
    assert "at the last generation" in cli("collect d --plot p.png")
    row, runs = fastlife.collect("d")[0], fastlife.results("d")[:9]
    assert (row["unsettled"], row["final_density"]) == (
        9,
        pytest.approx(runs["population"].mean() / 400),
    )
    assert row["unsettled_density"] == row["final_density"]
    assert Image.open("p.png").width > 1500  # with lifetime against size
