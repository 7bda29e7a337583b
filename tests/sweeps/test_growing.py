"""Adding runs, sizes, densities and rules to a sweep that exists."""

import json
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from tests.sweeps.support import SMALL

FIXED = {"seed": 3, "boundary": "wrap", "max_generations": 20}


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


def union(first, second):
    """The axes of the smallest sweep that includes two others."""
    values = {axis: first[axis] | second[axis] for axis in ("sizes", "densities", "rules")}
    return values | {"runs": max(first["runs"], second["runs"])}


@given(st.lists(additions, min_size=2, max_size=3))
@settings(max_examples=15)
def test_a_grown_sweep_has_the_rows_of_a_fresh_one(tmp_path_factory, steps):
    grown = tmp_path_factory.mktemp("grown")
    fresh = tmp_path_factory.mktemp("fresh")
    axes = steps[0]
    done = 0
    for step in steps:
        axes = union(axes, step)
        for shard in (1, 0):
            done += fastlife.sweep(grown, shard=(shard, 2), **FIXED, **axes)
    assert done == fastlife.sweep(fresh, **FIXED, **axes)
    assert fastlife.sweep(grown, **FIXED, **steps[0]) == 0
    assert_array_equal(fastlife.results(grown), fastlife.results(fresh))


def test_one_axis_can_grow_by_naming_only_its_new_value(cli, here):
    cli(f"{SMALL} --shard 0/2")
    assert "runs done      160" in cli(f"{SMALL} --density 0.4")
    assert "runs done      160" in cli(SMALL)
    cli(f"{SMALL} --density 0.3,0.4,0.5 --out fresh")
    assert_array_equal(fastlife.results("d"), fastlife.results("fresh"))


def test_shards_that_start_at_once_grow_a_sweep_once(cli, here):
    cli(SMALL)

    def grow_to_99_runs(shard):
        return fastlife.sweep(
            "d",
            sizes=[6, (4, 9)],
            densities=[0.3, 0.5],
            rules=["B3/S23", "B2/S"],
            runs=99,
            seed=7,
            boundary="wrap",
            max_generations=30,
            shard=(shard, 4),
        )

    assert sum(ThreadPoolExecutor(4).map(grow_to_99_runs, range(4))) == 8 * (99 - 40)
    assert len(json.loads((here / "d/manifest.json").read_text())["earlier"]) == 1
