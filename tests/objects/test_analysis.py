"""`Universe.analyse`: whether a pattern settles, when it does, and into which objects."""

import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastlife
from fastlife import Analysis, Universe, object_name, pattern
from tests.reference import GLIDER, apgcode, cycle, moved, next_world, picture
from tests.support import BLOCK, live_cells, seeds, soup

NOT_SETTLED = Analysis(settled=False, lifespan=None, population=None, objects=None, growth=None)

# The seeds of two soups that make a switch engine.
BLOCK_LAYER = "fastlife_21535"
GLIDER_PRODUCER = "fastlife_616896"


@pytest.mark.parametrize(
    ("name", "lifespan", "population"),
    [
        ("diehard", 130, 0),
        ("R-pentomino", 1103, 116),
        ("acorn", 5206, 633),
        ("rabbits", 17331, 1744),
    ],
)
def test_methuselahs_have_their_known_lifespans(name, lifespan, population):
    methuselah = pattern(name)
    found = methuselah.analyse()
    assert found.settled
    assert found.lifespan == lifespan
    assert found.population == population
    assert found.growth is None
    assert pickle.loads(pickle.dumps(found)) == found
    # The pattern itself is left alone.
    assert methuselah == pattern(name)
    assert methuselah.generation == 0


def test_lidka_has_its_known_lifespan(patterns):
    found = fastlife.load(patterns / "lidka.rle").analyse()
    assert found.settled
    assert found.lifespan == 29055
    assert found.population == 1625


def test_generations_count_from_now_and_stop_where_asked():
    later = pattern("R-pentomino")
    later.step(1000)
    assert later.analyse().lifespan == 103
    assert later.analyse(max_generations=103).lifespan == 103
    assert later.analyse(max_generations=102) == NOT_SETTLED


def test_an_empty_universe_has_already_settled():
    expected = Analysis(settled=True, lifespan=0, population=0, objects=Counter(), growth=None)
    assert Universe().analyse(max_generations=0) == expected


@settings(max_examples=25)
@given(seeds, st.sampled_from(["B3/S23", "B36/S125", "B3/S2-i34q", "B2-a/S12"]))
def test_what_has_settled_goes_on_as_its_objects_do(seed, rule):
    world = live_cells(soup((5, 5), seed))
    found = Universe(world, rule=rule).analyse(max_generations=200)
    if not found.settled:
        return  # the analysis claims nothing

    # Each code is that of a periodic object, by the reference.
    cycles = [cycle(Universe.loads(code).cells(), rule) for code in found.objects.elements()]
    assert Counter(apgcode(phases[0], rule) for phases in cycles) == found.objects

    # The population becomes periodic just when the analysis says.
    populations = [len(world)]
    for _ in range(400):
        world = next_world(world, rule)
        populations.append(len(world))
    period = next(p for p in range(1, 161) if populations[200:-p] == populations[200 + p :])
    irregular = [t for t in range(200) if populations[t] != populations[t + period]]
    assert found.lifespan == max(irregular, default=-1) + 1
    assert found.population == populations[found.lifespan]

    # On average, the objects account for all of it.
    mean_of_objects = sum(sum(map(len, phases)) / len(phases) for phases in cycles)
    assert sum(populations[-period:]) / period == pytest.approx(mean_of_objects)


@pytest.mark.parametrize(
    ("rle", "objects"),
    [
        pytest.param("2ob2o$2ob2o!", {"xs4_33": 2}, id="bi-block"),
        pytest.param("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"xp2_7": 4}, id="traffic light"),
        pytest.param("2o$o2bo$2b2o!", {"xs6_39c": 1}, id="aircraft carrier"),
        pytest.param("2o$o$3bo$2b2o!", {"xp2_318c": 1}, id="beacon"),
        pytest.param("2o$2o2$4o$o2bo!", {"xs10_32qr": 1}, id="a table that needs its block"),
        pytest.param("bo5bo$2bo5bo$3o3b3o!", {"xq4_153": 2}, id="two gliders"),
    ],
)
def test_islands_are_one_object_only_if_they_need_each_other(rle, objects):
    assert Universe.loads(rle).analyse().objects == objects


def test_a_pseudo_object_is_split_into_objects_of_several_islands():
    # Each table is held by its own block, and the two pairs only lie side by side.
    pair = picture("OO.. OO.. .... OOOO O..O")
    mirrored = {(row, 8 - column) for row, column in pair}
    world = pair | mirrored
    assert next_world(world) == world
    assert Universe(world).analyse().objects == {apgcode(pair): 2}


def test_a_glider_has_not_settled_while_it_can_still_hit_something():
    near = Universe(GLIDER | moved(BLOCK, 10, 10)).analyse()
    far = Universe(GLIDER | moved(BLOCK, 3010, 3010)).analyse()
    assert far.lifespan - near.lifespan == 12_000
    assert far.objects == near.objects

    very_far = Universe(GLIDER | moved(BLOCK, 10**8, 10**8))
    assert not very_far.analyse(max_generations=10_000).settled


def test_a_glider_that_will_miss_has_already_settled():
    universe = Universe(GLIDER | moved(BLOCK, 10**8, 10**8 + 20))
    assert universe.analyse(max_generations=0).objects == {"xq4_153": 1, "xs4_33": 1}


def test_a_ship_has_not_settled_if_a_faster_one_will_catch_it():
    slow_ahead = pattern("loafer") | pattern("LWSS").shifted(3, 900)
    assert not slow_ahead.analyse(max_generations=2000).settled
    fast_ahead = pattern("LWSS") | pattern("loafer").shifted(3, 900)
    assert fast_ahead.analyse(max_generations=0).settled


def test_a_gun_grows_linearly():
    found = pattern("Gosper gun").analyse()
    assert found.growth.startswith("yl30_1_5_")
    assert found._replace(growth=None) == NOT_SETTLED


def test_a_gun_whose_gliders_are_eaten_is_one_oscillator():
    universe = pattern("Gosper gun") | pattern("eater").shifted(500, 514)
    found = universe.analyse()
    assert found.settled
    assert found.objects == {"ov_p30": 1}


@pytest.mark.parametrize(
    ("seed", "kind"), [(BLOCK_LAYER, "block-laying"), (GLIDER_PRODUCER, "glider-producing")]
)
def test_switch_engines_have_catagolues_codes(seed, kind):
    growth = Universe.from_seed(seed).analyse().growth
    assert object_name(growth) == f"{kind} switch engine"


def test_oscillators_in_the_ash_do_not_change_a_puffers_code():
    puffer = Universe.from_seed(BLOCK_LAYER)
    oscillators = pattern("beacon").shifted(-900, 0) | pattern("pentadecathlon").shifted(0, 900)
    assert (puffer | oscillators).analyse().growth == puffer.analyse().growth


def test_an_explosion_is_given_up():
    assert Universe.from_seed("a", rule="Seeds").analyse() == NOT_SETTLED


def test_a_negative_number_of_generations_is_refused():
    with pytest.raises(ValueError, match="max_generations"):
        Universe().analyse(-1)


def test_a_pattern_that_is_too_wide_is_refused():
    with pytest.raises(ValueError, match=r"2\^30 across"):
        Universe({(0, 0), (0, 2**31)}).analyse()
