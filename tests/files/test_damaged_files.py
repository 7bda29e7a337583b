"""Files that are damaged or cut short never pass for other cells."""

import gzip

import numpy as np
import pytest

from fastlife import Board, PatternError, Universe, load, loads
from tests.reference import GLIDER, moved
from tests.support import soup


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


def test_any_change_to_a_saved_bitmap_is_noticed(here):
    Board(soup((3, 13)), rule="B36/S23").save("b.pbm")
    data = (here / "b.pbm").read_bytes()
    changed = (data[:n] + bytes([data[n] ^ 1]) + data[n + 1 :] for n in range(len(data)))
    for damaged in (*changed, *(data[:n] for n in range(len(data))), data + b"\0"):
        with pytest.raises(PatternError):
            loads(damaged)
