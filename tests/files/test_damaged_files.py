"""Files that are damaged or cut short never pass for other cells."""

import gzip

import numpy as np
import pytest

from fastlife import Board, PatternError, Universe, load, loads
from tests.reference import GLIDER, moved
from tests.support import soup


def with_bit_flipped(data, offset, bit):
    damaged = bytearray(data)
    damaged[offset] ^= 1 << bit
    return bytes(damaged)


def save_board(cells, name):
    Board(cells).save(name)


def save_universe(cells, name):
    Universe.from_array(cells).save(name)


def save_column_major(cells, name):
    with gzip.open(name, "wb") as file:
        np.save(file, np.asfortranarray(cells))


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (save_board, "p.npy.gz"),
        (save_column_major, "p.npy.gz"),
        (save_universe, "p.pbm.gz"),
        (save_board, "p.rle.gz"),
        (save_board, "p.csv.gz"),
    ],
)
def test_a_flipped_bit_in_a_gzip_file_is_noticed_or_harmless(here, save, name):
    save(soup((20, 70)), name)
    data = (here / name).read_bytes()
    original = load(name)
    refusals = 0
    for offset in range(2, len(data)):  # the first two bytes say that it is gzip
        try:
            assert loads(with_bit_flipped(data, offset, offset % 8)) == original
        except PatternError:
            refusals += 1
    assert refusals > len(data) - 30  # gzip's checksum does not cover its header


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
    changed = [with_bit_flipped(data, offset, bit=0) for offset in range(len(data))]
    shortened = [data[:size] for size in range(len(data))]
    lengthened = data + b"\0"
    for damaged in (*changed, *shortened, lengthened):
        with pytest.raises(PatternError):
            loads(damaged)
