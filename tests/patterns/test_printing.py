"""Patterns printed as text."""

import fastlife
from fastlife import Board, Universe
from tests.support import soup


def test_printing(cli):
    glider = fastlife.pattern("glider")
    assert str(glider).splitlines() == [repr(glider), ".O.", "..O", "OOO"]
    assert str(large := Board(soup((99, 99)))) == repr(large)
    assert Universe.loads(cli("run --pattern glider -n 4 -o -")) == glider.shifted(1, 1)
    assert cli("run --pattern Blinker -o - --format cells").split()[-3:] == ["O"] * 3
    assert "--format is for -o -" in cli("run r.rle -o r.mc --format rle", 1)
