"""The soup of a seed, and the objects that it leaves."""

import hashlib

import numpy as np

from fastlife import Universe
from fastlife._model.rule import LIFE
from fastlife._objects.searcher import Searcher


def test_the_reference_soups_leave_their_known_objects(patterns):
    # One searcher does them all, since a census for each would start with an empty fate cache.
    searcher = Searcher("fastlife_", "C1", LIFE)
    for line in (patterns.parent / "census" / "soups.tsv").read_text().splitlines():
        seed, *objects = line.split()
        pairs = (item.split(":") for item in objects)
        expected = {code: int(count) for code, count in pairs}
        number = int(seed.removeprefix("fastlife_"))
        assert searcher.haul(range(number, number + 1)).counts == expected, seed


def test_a_soup_is_the_sha_256_of_its_seed_row_by_row():
    digest = hashlib.sha256("é7".encode()).digest()
    bits = np.unpackbits(np.frombuffer(digest, np.uint8))
    square = Universe.from_seed("é7")[0:16, 0:16]
    assert (square.ravel() == bits).all()
    oblong = Universe.from_seed("é7", symmetry="4x64")[0:4, 0:64]
    assert (oblong.ravel() == bits).all()


def test_a_known_seed_gives_its_known_first_row():
    first_row = Universe.from_seed("fastlife_0")[0, 0:16]
    assert "".join(".o"[cell] for cell in first_row) == "oooo.ooo.ooo..o."


def test_a_c2_2_soup_is_turned_the_other_way_if_its_seed_starts_with_l():
    assert Universe.from_seed("k_1", symmetry="C2_2").to_array().shape == (32, 31)
    assert Universe.from_seed("l_1", symmetry="C2_2").to_array().shape == (31, 32)
