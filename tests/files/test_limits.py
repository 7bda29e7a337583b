"""Files at the limits of size, distance and memory."""

import gzip
import os
import random
import time
import tracemalloc

import pytest

from fastlife import Board, PatternError, Universe, load, loads
from fastlife._files import content, saving, source
from fastlife._files.formats import rle
from tests.reference import GLIDER


def blinker_on(side):
    board = Board.empty((side, side))
    board[9, 9:12] = 1
    return board


def solid(shape):
    return Board.random(shape, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (lambda: blinker_on(6000), "p.csv.gz", "over the limit of 64 MiB; save it as .pbm"),
        (lambda: blinker_on(30_000), "p.json", "over the limit of 1 GiB; save it as .pbm"),
        (lambda: solid((16384, 16384)), "p.rle", "live cells; save it as .pbm"),
        (lambda: Universe.from_array(solid((1, 2**24))), "p.rle", "blocks.*save it as .mc"),
    ],
)
def test_what_would_not_load_is_not_saved(here, make, name, message):
    (here / name).write_text("older")
    with pytest.raises(ValueError, match=f"^{name} would not load again: [at].*{message}"):
        make().save(name)
    assert os.listdir() == [name]
    assert (here / name).read_text() == "older"


@pytest.fixture
def tiny_limits(monkeypatch):
    monkeypatch.setattr(source, "MAX_TEXT_BYTES", 20_000)
    monkeypatch.setattr(source, "MAX_LINES", 900)
    monkeypatch.setattr(source, "FREE_EXPANSION", 999)
    monkeypatch.setattr(source, "FREE_LINES", 50)
    monkeypatch.setattr(content, "FREE_BLOCKS", 4)
    monkeypatch.setattr(saving, "FREE_BLOCKS", 4)
    monkeypatch.setattr(rle, "_FREE_WORDS", 16)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".rle", ".cells", ".lif", ".mc", ".json", ".csv"])
def test_at_any_limits_whatever_is_saved_loads(here, tiny_limits, suffix):
    chance = random.Random(0)
    outcomes = set()
    for _ in range(150):
        sides = chance.choice([1, 7, 70, 1000]), chance.choice([1, 65, 300])
        shape = chance.choice([sides, sides[::-1]])
        density = chance.choice([0.01, 0.5, 1])
        board = Board.random(shape, density, seed=1)
        pattern = chance.choice([board, Universe.from_array(board, origin=(5, 33))])
        name = "p" + suffix + chance.choice(["", ".gz"])
        try:
            pattern.save(name)
        except ValueError as error:
            assert "would not load" in str(error)
            outcomes.add("refused")
        else:
            assert load(name).population == pattern.population
            outcomes.add("saved")
    assert outcomes == {"refused", "saved"}


def test_the_farthest_glider_is_saved_and_loaded(here):
    glider = Universe(GLIDER)
    glider.step(2**4089)
    for name in ("g.mc", "g.rle"):
        glider.save(name)
        loaded = load(name)
        assert loaded == glider
        assert loaded.generation == 2**4089


@pytest.mark.parametrize("line", [b"\n", b"\r", b"#\n", b".\n", b"0\n", b"[0]"])
def test_a_small_gzip_of_many_lines_is_refused_at_once(line):
    with pytest.raises(PatternError, match="over the limit of 1,048,576 lines"):
        loads(gzip.compress(line * 2**21))


def test_blank_lines_cost_nothing():
    start = time.process_time()
    with pytest.raises(PatternError, match="holds no pattern"):
        loads(b"\n" * 2**25)
    assert time.process_time() - start < 10


@pytest.mark.parametrize("out", ["out.pbm", "out.npy"])
def test_a_very_tall_board_of_no_width_is_run_and_saved(cli, here, out):
    (here / "in.pbm").write_bytes(b"P4\n0 999999999999999999\n")
    cli(f"run in.pbm -o {out}")
    assert load(out) == load("in.pbm").copy()


def test_a_tiny_macrocell_fills_a_board_in_the_boards_own_memory():
    def solid_tree(side):
        nodes = "".join(f"{k}{f' {k - 3}' * 4}\n" for k in range(4, 17))
        with pytest.warns(UserWarning, match=f"dropped {4**16 - side**2:,} cells"):
            return loads(f"[M2]\n#R B3/S23:T{side}\n{'********$' * 8}\n{nodes}")

    solid_tree(99)  # so that loading the kernels is not measured
    tracemalloc.start()
    board = solid_tree(12_001)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    board_bytes = 12_001**2 / 8
    assert board.population == 12_001**2
    assert peak < 2.1 * board_bytes
