"""Apgcodes and the names of objects."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastlife
from fastlife import PatternError, Universe, object_name, pattern
from fastlife._classics import _CODES
from tests import reference
from tests.reference import GLIDER, apgcode, cornered, moved, picture
from tests.support import BLINKER, BLOCK, as_map


@pytest.mark.parametrize("code", [code for code in _CODES if code[0] == "x"])
def test_each_named_object_has_its_code(code):
    named = pattern(object_name(code).upper())
    assert named.apgcode == apgcode(named.cells()) == pattern(code).apgcode == code
    assert named.rotated().shifted(10**30, -5).analyse().objects == {code: 1}


@given(st.integers(3, 150), st.integers(0, 30))
def test_codes_with_gaps_come_back(across, down):
    world = BLOCK | moved(BLINKER, down, across + 1)
    code = Universe(world).apgcode
    assert fastlife.loads(code).apgcode == code and fastlife.loads(code).population == 7
    assert across > 39 or code == apgcode(world)


def test_patterns_without_a_body_or_a_code():
    assert Universe().apgcode == "xs0_0" and not fastlife.loads("xs0_0").population
    assert Universe(BLOCK | moved(BLOCK, 300, 300)).apgcode == "ov_s8"
    assert Universe(BLOCK | moved(GLIDER, 9, 9)).apgcode is pattern("diehard").apgcode is None
    assert object_name("xs8_rr") is None


def test_a_code_is_only_turned_in_ways_that_its_rule_allows():
    falling = as_map([square >> 7 & 1 for square in range(512)])  # each cell takes after the north
    shape = picture("O.. OOO")
    code = Universe(shape, rule=falling).apgcode
    assert code == "xq1_223" and Universe(shape, rule=falling).analyse().objects == {code: 1}
    assert cornered(reference.world_after(fastlife.loads(code).cells(), 1, falling)) == picture(
        "..O OOO"
    )


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("xs5_33", "4 cells"),
        ("xp2_7y", "end in 'y'"),
        ("ov_p46", "without its cells"),
        ("xp2_" + "7" * 70_000, "limited"),
    ],
    ids=range(4),
)
def test_a_bad_code(code, reason):
    with pytest.raises(PatternError, match=reason):
        fastlife.loads(code)
