"""Sweeps that sample their runs, and ranges of rules."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastlife import Board, collect, results, sweep
from tests.reference_noise import noisy_frames
from tests.support import BRAIN
from tests.sweeps.support import read_table

BASE = {"sizes": [(5, 7)], "densities": 0.4, "runs": 3, "seed": 1, "boundary": "wrap"}
NOISY = BASE | {"generations": 7, "every": 3, "updates": [0.5, 1], "births": [0, 0.1]}
FLAGS = "sweep --size 7x5 --density 0.4 --runs 3 --seed 1 --boundary wrap --out d"


@pytest.mark.parametrize(
    ("options", "times"),
    [
        (NOISY | {"rules": ["B3/S23", "B2-a/S12"], "deaths": 0.05}, [0, 3, 6, 7]),
        (NOISY | {"rules": ["B3/S23", BRAIN]}, [0, 3, 6, 7]),
        (BASE | {"at": [9, 2, 3], "runs": 70, "rules": ["B3/S23", "B2/S"]}, [2, 3, 9]),
        (BASE | {"generations": 0, "updates": 0.5}, [0]),
    ],
    ids=["noise", "states", "no noise", "no time"],
)
def test_each_row_says_how_to_repeat_its_run(here, options, times):
    done = sweep("d", **options)
    runs = results("d").reshape(done, len(times))
    for samples in runs[:: 1 + done // 25]:
        first = samples[0]
        start = Board.random((5, 7), first["density"], seed=int(first["seed"]))
        chances = first["update"], first["birth"], first["death"]
        settings = {"seed": first["seed"], "rule": str(first["rule"]), "boundary": "wrap"}
        frames = noisy_frames(start, times[-1], *chances, **settings)[times]
        assert samples["generation"].tolist() == times
        assert_array_equal(samples["population"], np.count_nonzero(frames, axis=(1, 2)))
        assert_array_equal(samples["activity"][1:], (frames[1:] != frames[:-1]).sum((1, 2)))


def test_collect_has_a_mean_for_each_combination_and_sample(here):
    sweep("d", **NOISY)
    table = results("d")
    summaries = collect("d", "d.csv")
    keys = ["update", "birth", "generation"]
    expected = itertools.product([0.5, 1], [0, 0.1], [0, 3, 6, 7])
    assert [tuple(map(summary.get, keys)) for summary in summaries] == list(expected)
    for summary, name in itertools.product(summaries, ["population", "activity"]):
        values = table[name][np.all([table[key] == summary[key] for key in keys], axis=0)]
        assert summary["runs"] == len(values) == 3
        assert summary[name] == pytest.approx(values.mean())
        assert summary[f"{name}_error"] == pytest.approx(values.std(ddof=1) / 3**0.5)
    names = table.dtype.names
    assert read_table("d.csv") == [
        dict(zip(names, map(str, r), strict=True)) for r in table.tolist()
    ]


@pytest.mark.parametrize("options", [BASE, NOISY], ids=["settled", "sampled"])
def test_summaries_with_undefined_errors_compare_equal(here, options):
    sweep("d", **options | {"runs": 1})
    assert collect("d") == collect("d")


def test_it_grows_shards_and_resumes_to_the_same_table(here):
    whole = NOISY | {
        "updates": [0.2, 0.5, 1],
        "deaths": [0, 0.1],
        "runs": 4,
        "densities": [0.1, 0.4],
    }
    total = sweep("fresh", **whole)
    done = sweep("d", **NOISY | {"births": 0.1})
    done += sweep("d", **NOISY | {"births": 0})
    done += sum(sweep("d", **whole, shard=(n, 3)) for n in range(3))
    assert done == total
    for chunk in sorted(here.glob("d/chunks/*"))[::5]:
        chunk.write_bytes(b"")
    assert 0 < len(results("d", partial=True)) < len(results("fresh"))
    assert sweep("d", **NOISY) + sweep("d", **whole) == -(-total // 5)
    assert_array_equal(results("d"), results("fresh"))


def test_the_same_samples_by_another_name_are_the_same_sweep(here):
    sweep("d", **BASE, generations=7, every=3)
    assert sweep("d", **BASE, at=[0, 3, 6, 7]) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (BASE, "its runs are sampled over time"),
        (NOISY | {"generations": 8}, "generations is 7 there, not 8"),
        (NOISY | {"every": 1}, "every is 3 there, not 1"),
        (NOISY | {"updates": [0.5, 90]}, "update must be between 0 and 1, not 90"),
        (NOISY | {"deaths": []}, "deaths is empty"),
        (NOISY | {"max_generations": 5}, "max_generations is for settling"),
        (NOISY | {"generations": 2**61, "every": 2**60}, "limited to"),
        (BASE | {"updates": 0.5}, "noise has no period to settle to"),
        (BASE | {"every": 2}, "every is for a sweep over time"),
        (NOISY | {"rules": "B36/S23..B38/S23"}, "no rule is between B36/S23 and B38/S23"),
        (NOISY | {"rules": "B3/S23..B3/S234i"}, "needs Life-like ends, which B3/S234i is not"),
    ],
)
def test_refusals_change_nothing(here, options, message):
    sweep("d", **NOISY)
    before = (here / "d/manifest.json").read_bytes()
    with pytest.raises(ValueError, match=message):
        sweep("d", **options)
    assert (here / "d/manifest.json").read_bytes() == before


def test_too_many_samples_are_refused_before_a_folder_is_made(here):
    with pytest.raises(MemoryError, match="samples"):
        sweep("d", **BASE, generations=10**15)
    assert not (here / "d").exists()


def test_a_lost_parameter_is_not_replaced_by_its_default(here):
    sweep("d", **NOISY)
    manifest = json.loads((here / "d/manifest.json").read_text())
    del manifest["parameters"]["births"]
    (here / "d/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="lacks the parameter 'births'"):
        results("d")


@pytest.mark.parametrize("noise", ["", "--update 0.5:1:0.5 --death 0,0.1"])
def test_the_commands(cli, here, noise):
    pytest.importorskip("matplotlib")
    cli(f"{FLAGS} --generations 30 --every log {noise}")
    assert "final density" in cli("collect d --plot p.svg")
    plot = (here / "p.svg").read_text()
    assert ("chance of update" in plot) == ("chance of death" in plot) == bool(noise)
    times = [0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 30]
    assert sorted({int(row["generation"]) for row in read_table("d/results.csv")}) == times
    facts = json.loads(cli("info d --json"))
    assert (facts["format"], facts["samples"]) == ("sweep, version 3", len(times))


@pytest.mark.parametrize("separator", ["..", "-", ":", "\N{EN DASH}"])
@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_range_of_rules(cli, here, separator, in_a_file):
    (here / "rules.txt").write_text(f"B2-a/S12\nB38/S238 {separator} Life\n", "utf-8")
    rules = "rules.txt" if in_a_file else f"B3/S23{separator}B38/S238,B2-a/S12"
    cli(f"{FLAGS} --generations 1 --rule {rules}")
    expected = {"B3/S23", "B38/S23", "B3/S238", "B38/S238", "B2-a/S12"}
    assert set(results("d")["rule"]) == expected
