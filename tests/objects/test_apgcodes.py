"""Apgcodes and the names of objects."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastlife
from fastlife import PatternError, Universe, object_name, pattern
from fastlife._classics import _CODES
from tests import reference
from tests.reference import GLIDER, cornered, moved, picture
from tests.support import BLINKER, BLOCK, as_map


@pytest.mark.parametrize("code", [code for code in _CODES if code.startswith("x")])
def test_each_named_object_has_its_code(code):
    named = pattern(object_name(code).upper())
    assert named.apgcode == code
    assert reference.apgcode(named.cells()) == code
    assert pattern(code).apgcode == code
    assert named.rotated().shifted(10**30, -5).analyse().objects == {code: 1}


@given(across=st.integers(4, 151), down=st.integers(0, 30))
def test_a_code_with_a_gap_loads_as_the_same_pattern(across, down):
    code = Universe(BLOCK | moved(BLINKER, down, across)).apgcode
    loaded = fastlife.loads(code)
    assert loaded.apgcode == code
    assert loaded.population == 7


# The reference does not spell out longer gaps than these.
@given(across=st.integers(4, 40), down=st.integers(0, 30))
def test_a_code_with_a_gap_is_that_of_the_reference(across, down):
    world = BLOCK | moved(BLINKER, down, across)
    assert Universe(world).apgcode == reference.apgcode(world)


def test_the_empty_pattern_has_a_code():
    assert Universe().apgcode == "xs0_0"
    assert fastlife.loads("xs0_0").population == 0


def test_the_code_of_an_oversized_pattern_leaves_out_its_cells():
    assert Universe(BLOCK | moved(BLOCK, 300, 300)).apgcode == "ov_s8"


def test_a_pattern_that_does_not_return_as_a_whole_has_no_code():
    assert Universe(BLOCK | moved(GLIDER, 9, 9)).apgcode is None
    assert pattern("diehard").apgcode is None


def test_a_code_that_is_not_listed_has_no_name():
    assert object_name("xs8_rr") is None


def test_only_a_string_can_be_named():
    with pytest.raises(TypeError, match="apgcode must be"):
        object_name(4)


def test_a_code_is_only_turned_in_ways_that_its_rule_allows():
    # Under this rule, each cell copies the one to its north.
    falling = as_map([(neighbourhood >> 7) & 1 for neighbourhood in range(512)])
    universe = Universe(picture("O.. OOO"), rule=falling)
    assert universe.apgcode == "xq1_223"
    assert universe.analyse().objects == {"xq1_223": 1}

    # The code is of the mirror image, which still falls the same way.
    later = reference.world_after(fastlife.loads("xq1_223").cells(), 1, falling)
    assert cornered(later) == picture("..O OOO")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        pytest.param("xs5_33", "4 cells", id="wrong population"),
        pytest.param("xp2_7y", "end in 'y'", id="cut short"),
        pytest.param("ov_p46", "without its cells", id="oversized"),
        pytest.param("xp2_" + "7" * 70_000, "limited", id="too long"),
    ],
)
def test_a_bad_code_is_refused(code, reason):
    with pytest.raises(PatternError, match=reason):
        fastlife.loads(code)
