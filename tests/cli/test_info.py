"""`fastlife info`."""

import re

from fastlife import Board
from tests.support import soup


def test_info(cli):
    Board(soup((4, 9)), rule="B2/S", boundary="wrap").save("b.mc")
    facts = dict(line.split(maxsplit=1) for line in cli("info b.mc").splitlines())
    assert facts == {
        "format": "macrocell",
        "rule": "B2/S",
        "size": "9x4, wrap edges",
        "population": str(soup((4, 9)).sum()),
        "generation": "0",
    }
    assert re.search(r"features .*\nthreads +\d.*\ncache +/", cli("info"), re.S)
