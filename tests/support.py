"""Generators and helpers that several test files share."""

import base64
import ctypes
import itertools
import math
import mmap
import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.reference import LETTERS, board_after, picture, table, world_after

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
FASTLIFE = [sys.executable, "-m", "fastlife"]

needs_structs = pytest.mark.skipif(
    bool(os.environ.get("_FASTLIFE_NO_STRUCTS") or sysconfig.get_config_var("Py_GIL_DISABLED")),
    reason="the kernels that read Python's structs are off",
)
needs_golly = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")

BRAIN = "/2/3"
STAR_WARS = "345/2/4"
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"


def as_map(outcomes):
    return "MAP" + base64.b64encode(np.packbits(outcomes)).decode()[:86]


def random_rule(seed, family):
    """A rule without B0 that is isotropic, von Neumann ("V"), hexagonal ("H") or "MAP"."""
    rng = np.random.default_rng(seed)
    if family == "MAP":
        return as_map([0, *(rng.random(511) < rng.uniform(0.2, 0.6))])

    def term(count):
        names = [example[0] for example in LETTERS.get(min(count, 8 - count), "").split()]
        return str(count) + "".join(name for name in names if not family and rng.random() < 0.4)

    counts = range({"": 9, "V": 5, "H": 7}[family])
    parts = ("".join(term(n) for n in counts[least:] if rng.random() < 0.5) for least in (1, 0))
    return "B{}/S{}".format(*parts) + family


def _rules(births):
    def digits(options):
        return st.sets(st.sampled_from(options)).map(lambda chosen: "".join(sorted(chosen)))

    return st.just("B3/S23") | st.builds("B{}/S{}".format, digits(births), digits("012345678"))


seeds = st.integers(0, 2**32)
general_rules = st.builds(random_rule, seeds, st.sampled_from(["MAP", "", "MAP", "V", "H"]))
rules_without_b0 = _rules("12345678") | general_rules
life_like_rules = _rules("012345678")
rules = life_like_rules | general_rules | general_rules.map(lambda r: as_map(1 - table(r)))
SIDES = ["dead", "wrap", "alive", "reflect", "mirror"]
boundaries = st.sampled_from(SIDES) | st.tuples(*[st.sampled_from(SIDES)] * 2)  # straight ones
sides = st.integers(1, 20) | st.sampled_from([63, 64, 65, 127, 128, 129, 255, 256, 257])


def soup(shape, seed=0, density=0.4):
    return (np.random.default_rng(seed).random(shape) < density).astype(np.uint8)


def islands(shape, seed, count=4, side=7):
    """A few small soups, mostly across the corners of tiles and of the board."""
    rng, cells = np.random.default_rng(seed), np.zeros(shape, np.uint8)
    for n in range(count):
        corner = [
            rng.choice([0, rng.integers(size), rng.integers(size) // unit * unit])
            for size, unit in zip(shape, (32, 512), strict=True)
        ]
        near = [
            (at - rng.integers(side + 3) + np.arange(side)) % size
            for at, size in zip(corner, shape, strict=True)
        ]
        cells[np.ix_(*near)] = soup((side, side), seed + n)
    return cells


def layout(board):
    return board._pattern.storage.layout.name


def beside_locked_pages(shape, dtype):
    """Two arrays, with memory that cannot be touched just before one and just after the other."""
    page, size = mmap.PAGESIZE, math.prod(shape) * np.dtype(dtype).itemsize
    pages = np.frombuffer(mmap.mmap(-1, (size // page + 3) * page), np.uint8)
    for locked in (pages[:page], pages[-page:]):
        assert ctypes.pythonapi.mprotect(ctypes.c_void_p(locked.ctypes.data), page, 0) == 0
    return [
        part.view(dtype).reshape(shape) for part in (pages[page:][:size], pages[:-page][-size:])
    ]


def live_cells(array, top=0, left=0):
    return {(top + r, left + c) for r, c in np.argwhere(array).tolist()}


def environment(**variables):
    return os.environ | {"PYTHONPATH": str(ROOT)} | {k: str(v) for k, v in variables.items()}


def execute(command, *, stdin=None, **variables):
    return subprocess.run(
        [str(word) for word in command],
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=240,
    )


def python(script, **variables):
    """Run a script in a new interpreter, and return what it printed."""
    result = execute([sys.executable, "-c", textwrap.dedent(script)], **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def mpiexec(ranks):
    """The start of a command that runs real ranks."""
    pytest.importorskip("mpi4py")
    launcher = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
    if not launcher:
        pytest.skip("no mpiexec")
    return [launcher, "-n", str(ranks)]


def launch(command, **variables):
    return subprocess.Popen(
        [str(word) for word in command],
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.001)


def with_file_size_limit(size):
    """The fastlife command, on a disk that fills up after so many bytes of one file."""
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    script = f"import resource, sys, fastlife._cli.main as m; {limit}; sys.exit(m.main())"
    return [sys.executable, "-c", script]


def board_of(world, shape, **options):
    from fastlife import Board

    board = Board.empty(shape, **options)
    for cell in world:
        board[cell] = 1
    return board


BLOCK, BLINKER = picture("OO OO"), picture("OOO")


LOPSIDED = random_rule(5, "MAP")


TWISTS = [
    ":T{w}+3,{h}", ":T{w}-1,{h}", ":T{w},{h}+5", ":T{w},{h}-2", ":K{w}*,{h}", ":K{w},{h}*",
    ":K{w},{h}", ":K{w}*+1,{h}", ":K{w},{h}*+1", ":C{w},{h}", ":S{h}",
]  # fmt: skip


def fitted(kind, height, width):
    """A shape, and the boundary of this kind for it."""
    return (height, height if kind.startswith(":S") else width), kind.format(h=height, w=width)


CELLS, NEXT = soup((9, 70)), board_after(soup((9, 70)))


NORTH_WEST = as_map(np.arange(512) >> 8)


KERNELS = ["auto", "serial", "parallel", "bitpacked"]


every_kernel = pytest.mark.parametrize("kernel", KERNELS)


every_engine = pytest.mark.parametrize("engine", ["tiles", "hashlife", "auto"])


def check(universe, world):
    assert universe.cells() == world
    assert universe.population == len(world)
    rows, columns = [r for r, _ in world], [c for _, c in world]
    box = (min(rows), min(columns), max(rows) + 1, max(columns) + 1) if world else None
    assert universe.bounds == box


intervals = st.sampled_from([1, 1, 2, 3, 7, 17])


def times(generations, every):
    return [*range(0, generations, every), generations]


def frames_of(cells, generations, every=1, rule="B3/S23", boundary="dead"):
    frames = [board_after(cells, 0)]
    for start, stop in itertools.pairwise(times(generations, every)):
        frames.append(board_after(frames[-1], stop - start, rule, boundary))
    return np.array(frames)


def counts_of(frames):
    changed = frames != np.concatenate([frames[:1], frames[:-1]])
    return frames.sum(axis=(-2, -1)), changed.sum(axis=(-2, -1))


def check_series(board, generations, every, threads=None):
    first = board.generation
    frames = frames_of(board.to_array(), generations, every, board.rule, board.boundary)
    found = board.series(generations, every=every, threads=threads)
    assert_array_equal(found.generation, np.add(first, times(generations, every)))
    assert_array_equal(found[1:], counts_of(frames))
    assert_array_equal(board, frames[-1])


def check_universe(world, generations, every, rule="B3/S23", **options):
    from fastlife import Universe

    worlds = [world]
    for start, stop in itertools.pairwise(times(generations, every)):
        worlds.append(world_after(worlds[-1], stop - start, rule))
    universe = Universe(world, rule=rule, **options)
    found = universe.series(generations, every=every)
    assert found.population.tolist() == list(map(len, worlds))
    assert found.activity.tolist() == [0, *(len(a ^ b) for a, b in itertools.pairwise(worlds))]
    assert (universe.cells(), universe.generation) == (worlds[-1], generations)
