"""The soup of a seed, and the objects that it leaves."""

import hashlib

import numpy as np

from fastlife import Universe
from fastlife._objects.searcher import Searcher


def test_the_reference_soups(patterns):
    searcher = Searcher("fastlife_", "C1", Universe()._pattern.rule)
    for line in (patterns.parent / "census" / "soups.tsv").read_text().splitlines():
        seed, *objects = line.split()
        number, expected = int(seed[9:]), dict(pair.split(":") for pair in objects)
        found = searcher.haul(range(number, number + 1)).counts
        assert found == {code: int(count) for code, count in expected.items()}, seed


def test_the_soup_of_a_seed():
    bits = np.unpackbits(np.frombuffer(hashlib.sha256("é7".encode()).digest(), np.uint8))
    assert (Universe.from_seed("é7")[0:16, 0:16].ravel() == bits).all()
    assert (Universe.from_seed("é7", symmetry="4x64")[0:4, 0:64].ravel() == bits).all()
    assert "".join(".o"[c] for c in Universe.from_seed("fastlife_0")[0, 0:16]) == "oooo.ooo.ooo..o."
    shapes = [Universe.from_seed(s, symmetry="C2_2").to_array().shape for s in ("k_1", "l_1")]
    assert shapes == [(32, 31), (31, 32)]
