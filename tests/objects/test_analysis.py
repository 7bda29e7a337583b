"""`analyse`."""

import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastlife
from fastlife import Universe, object_name, pattern
from tests.reference import GLIDER, apgcode, cycle, moved, next_world, picture
from tests.support import BLOCK, live_cells, seeds, soup


@pytest.mark.parametrize(
    ("name", "lifespan", "population"),
    [
        ("diehard", 130, 0),
        ("R-pentomino", 1103, 116),
        ("acorn", 5206, 633),
        ("rabbits", 17331, 1744),
    ],
)
def test_methuselahs(name, lifespan, population):
    found = (start := pattern(name)).analyse()
    assert found[:3] == (True, lifespan, population) and found.growth is None
    assert (start, start.generation) == (pattern(name), 0)
    assert pickle.loads(pickle.dumps(found)) == found


def test_lidka(patterns):
    assert fastlife.load(patterns / "lidka.rle").analyse()[:3] == (True, 29055, 1625)


def test_generations_count_from_now_and_stop_where_asked():
    (later := pattern("R-pentomino")).step(1000)
    assert later.analyse().lifespan == later.analyse(103).lifespan == 103
    assert later.analyse(102) == (False, None, None, None, None)
    assert Universe().analyse(0) == (True, 0, 0, Counter(), None)


@settings(max_examples=25)
@given(seeds, st.sampled_from(["B3/S23", "B36/S125", "B3/S2-i34q", "B2-a/S12"]))
def test_what_has_settled_goes_on_as_its_objects_do(seed, rule):
    world = live_cells(soup((5, 5), seed))
    found = Universe(world, rule=rule).analyse(200)
    if found.settled:
        cycles = [cycle(Universe.loads(code).cells(), rule) for code in found.objects.elements()]
        assert Counter(apgcode(worlds[0], rule) for worlds in cycles) == found.objects
        counts = [len(world)] + [len(world := next_world(world, rule)) for _ in range(400)]
        period = next(p for p in range(1, 161) if counts[200:-p] == counts[200 + p :])
        odd = [t + 1 for t in range(200) if counts[t] != counts[t + period]]
        assert found[1:3] == (max(odd, default=0), counts[found.lifespan])
        mean = sum(sum(map(len, worlds)) / len(worlds) for worlds in cycles)
        assert sum(counts[-period:]) / period == pytest.approx(mean)


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("2ob2o$2ob2o!", {"xs4_33": 2}),
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"xp2_7": 4}),
        ("2o$o2bo$2b2o!", {"xs6_39c": 1}),
        ("2o$o$3bo$2b2o!", {"xp2_318c": 1}),
        ("2o$2o2$4o$o2bo!", {"xs10_32qr": 1}),  # a table that needs its block
        ("bo5bo$2bo5bo$3o3b3o!", {"xq4_153": 2}),
    ],
)
def test_what_counts_as_one_object(text, objects):
    assert Universe.loads(text).analyse().objects == objects


def test_a_knot_of_islands_is_split_as_far_as_it_goes():
    # Each table is held by its own block, and the two pairs only lie side by side.
    pair = picture("OO.. OO.. .... OOOO O..O")
    world = pair | {(r, 8 - c) for r, c in pair}
    assert next_world(world) == world
    assert Universe(world).analyse().objects == {apgcode(pair): 2}


def test_a_glider_has_not_settled_while_it_can_still_hit_something():
    near, far = (Universe(GLIDER | moved(BLOCK, n, n)).analyse() for n in (10, 3010))
    assert (far.lifespan - near.lifespan, far.objects) == (12_000, near.objects)
    assert not Universe(GLIDER | moved(BLOCK, 10**8, 10**8)).analyse(10_000).settled
    missing = Universe(GLIDER | moved(BLOCK, 10**8, 10**8 + 20)).analyse(0)
    assert missing.objects == {"xq4_153": 1, "xs4_33": 1}


def test_nor_has_a_ship_that_a_faster_one_will_catch():
    chase = pattern("loafer") | pattern("LWSS").shifted(3, 900)
    assert not chase.analyse(2000).settled
    assert (pattern("LWSS") | pattern("loafer").shifted(3, 900)).analyse(0).settled


def test_a_gun_grows_unless_its_gliders_are_eaten():
    gun = pattern("Gosper gun")
    assert gun.analyse()[:4] == (False, None, None, None)
    assert gun.analyse().growth.startswith("yl30_1_5_")
    eaten = (gun | pattern("eater").shifted(500, 514)).analyse()
    assert eaten.settled and eaten.objects == {"ov_p30": 1}


@pytest.mark.parametrize(
    ("number", "kind"), [(21535, "block-laying"), (616896, "glider-producing")]
)
def test_switch_engines_have_catagolues_codes(number, kind):
    growth = Universe.from_seed(f"fastlife_{number}").analyse().growth
    assert object_name(growth) == f"{kind} switch engine"


def test_an_explosion_is_given_up():
    assert Universe.from_seed("a", rule="Seeds").analyse() == (False, None, None, None, None)


def test_bad_arguments():
    with pytest.raises(ValueError, match="max_generations"):
        Universe().analyse(-1)
    with pytest.raises(ValueError, match=r"2\^30 across"):
        Universe({(0, 0), (0, 2**31)}).analyse()
    with pytest.raises(TypeError, match="apgcode must be"):
        object_name(4)


def test_oscillators_in_the_ash_do_not_change_a_puffers_code():
    soup = Universe.from_seed("fastlife_21535")
    others = pattern("beacon").shifted(-900, 0) | pattern("pentadecathlon").shifted(0, 900)
    assert (soup | others).analyse().growth == soup.analyse().growth
