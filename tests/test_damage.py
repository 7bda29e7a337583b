"""Files that are damaged, cut short or at the limits never pass for other cells."""

import gzip
import os
import random
import re
import time
import tracemalloc

import numpy as np
import pytest

from fastlife import Board, PatternError, Universe, load, loads
from fastlife._files import content, reading, rle, saving, source

from .reference import GLIDER, moved
from .support import soup


@pytest.mark.parametrize("name", ["b.npy.gz", "f.npy.gz", "u.pbm.gz", "b.rle.gz", "b.csv.gz"])
def test_a_flipped_bit_in_a_gzip_file_is_noticed(here, name):
    cells = soup((20, 70))
    (Universe.from_array(cells) if name[0] == "u" else Board(cells)).save(name)
    if name[0] == "f":
        with gzip.open(name, "wb") as file:
            np.save(file, np.asfortranarray(cells))
    data, whole, refused = (here / name).read_bytes(), load(name), 0
    for at in range(2, len(data)):
        try:
            assert loads(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]) == whole
        except PatternError:
            refused += 1
    assert refused > len(data) - 30


@pytest.mark.parametrize("name", ["p.rle", "p.mc"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Universe.from_array(soup((20, 40))),
        lambda: Universe(moved(GLIDER, 2**30 + 3, 2**20 + 3)),
        lambda: Board(soup((20, 40))),
    ],
    ids=["soup", "far glider", "board"],
)
@pytest.mark.filterwarnings("error")
def test_our_files_cut_at_any_byte_say_so(here, name, make):
    make().save(name)
    data = (here / name).read_bytes().rstrip()
    for end in range(data.index(b"\n"), len(data)):
        with pytest.raises((PatternError, UserWarning)):
            loads(data[:end])


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3\nbo$2bo$3",
        "x = 9, y = 1\n2obo",
        "x = 3, y = 3\n",
        "[M2] (golly)\n*$\n.*$\n4 1 0 0 2\n**$\n",
    ],
)
def test_other_programs_files_that_are_cut_short_warn(text):
    with pytest.warns(UserWarning, match="cut short"):
        loads(text)


@pytest.mark.parametrize("text", ["x = 3, y = 3\nb2o$2o$bo", "x = 9, y = 9\n3o!", "2o$2o"])
@pytest.mark.filterwarnings("error")
def test_whole_files_do_not_warn(text):
    assert loads(text).population


def blinker_on(side):
    board = Board.empty((side, side))
    board[9, 9:12] = 1
    return board


def solid(shape):
    return Board.random(shape, 1)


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
    assert (os.listdir(), (here / name).read_text()) == ([name], "older")


@pytest.mark.parametrize("suffix", [".rle", ".cells", ".lif", ".mc", ".json", ".csv"])
def test_at_any_limits_whatever_is_saved_loads(here, monkeypatch, suffix):
    limits = {"MAX_TEXT_BYTES": 20_000, "MAX_LINES": 900, "FREE_EXPANSION": 999, "FREE_LINES": 50}
    for name, value in limits.items():
        monkeypatch.setattr(source, name, value)
    for module in (content, saving):
        monkeypatch.setattr(module, "FREE_BLOCKS", 4)
    monkeypatch.setattr(rle, "_FREE_WORDS", 16)
    chance, outcomes = random.Random(0), set()
    for _ in range(150):
        shape = chance.choice([1, 7, 70, 1000]), chance.choice([1, 65, 300])
        board = Board.random(
            shape[:: chance.choice([1, -1])], chance.choice([0.01, 0.5, 1]), seed=1
        )
        pattern = chance.choice([board, Universe.from_array(board, origin=(5, 33))])
        name = "p" + suffix + chance.choice(["", ".gz"])
        try:
            pattern.save(name)
        except ValueError as error:
            outcomes.add("would not load" in str(error))
        else:
            outcomes.add("loads")
            assert load(name).population == pattern.population
    assert outcomes == {True, "loads"}


def test_the_farthest_glider_is_saved_and_loaded(here):
    glider = Universe(GLIDER)
    glider.step(2**4089)
    for name in ("g.mc", "g.rle"):
        glider.save(name)
        assert (load(name), load(name).generation) == (glider, 2**4089)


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
def test_a_very_tall_board_with_no_cells(cli, here, out):
    (here / "in.pbm").write_bytes(b"P4\n0 999999999999999999\n")
    cli(f"run in.pbm -o {out}")
    assert load(out) == load("in.pbm").copy()


def test_a_tiny_macrocell_fills_a_board_in_the_boards_own_memory():
    def solid_tree(side):
        nodes = "".join(f"{k}{f' {k - 3}' * 4}\n" for k in range(4, 17))
        with pytest.warns(UserWarning, match=f"dropped {4**16 - side**2:,} cells"):
            return loads(f"[M2]\n#R B3/S23:T{side}\n{'********$' * 8}\n{nodes}")

    solid_tree(99)
    tracemalloc.start()
    board = solid_tree(12_001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert board.population == 12_001**2 and 8 * peak < 2.1 * 12_001**2


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '|u1', 'fortran_order': False}",
        "{'descr': 'what', 'fortran_order': False, 'shape': (1, 1)}",
        "{'descr': [[]], 'fortran_order': False, 'shape': (1, 1)}",
        "{'descr': '|u1', 'fortran_order': False, 'shape': (True, 1)}",
        "{'descr': '|u1', 'fortran_order': False, 'shape': (100000000000000000000, 0)}",
        "{[]: 1}",
        "open('x')",
        "-" * 9000 + "1",
    ],
    ids=lambda header: header[-20:],
)
def test_a_bad_npy_header_is_called_that(header):
    data = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + b"\0"
    with pytest.raises(PatternError, match=r"^<text>: the \.npy header is damaged"):
        loads(data)


@pytest.mark.parametrize("field", ["input", "rule", "start", "seed", "density"])
def test_escape_codes_in_a_checkpoint_never_reach_the_terminal(cli, here, field):
    command = "run --random 0.5 --size 9 --checkpoint c.pbm"
    cli(command)
    run = reading.read(source.Source("c.pbm")).run
    saving.save(load("c.pbm")._pattern, "c.pbm", run | {field: "\x1b[2J", "boundary": "\x07"})
    (here / "c.pbm").rename("\x1b.pbm")
    message = cli(command.replace("c.pbm", "\x1b.pbm") + " --boundary wrap", 1)
    assert not re.search("[\x00-\x09\x0b-\x1f]", message) and r"\x1b.pbm" in message


@pytest.mark.parametrize("name", ["c.pbm", "c.pbm.gz", "c.npy", "c.rle", "c.mc"])
def test_a_file_that_is_replaced_while_it_is_loaded(here, monkeypatch, name):
    """As a running job's checkpoint may be. The reader keeps to the one that it began."""
    (first := Board.random((40, 50), seed=1)).save(name)
    Board.random((9, 9), seed=2).save(f"next-{name}")
    stored = source.Source.stored

    def stored_and_then_replaced(self):
        stream = stored(self)
        if os.path.exists(f"next-{name}"):
            os.replace(f"next-{name}", name)
        return stream

    monkeypatch.setattr(source.Source, "stored", stored_and_then_replaced)
    assert load(name) == first
    assert load(name).shape == (9, 9)
