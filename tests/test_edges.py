"""Every kind of edge, in every engine, under rules that can tell one way from another."""

import csv
import pickle
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, evolve, load
from fastlife._kernels import tuning

from .reference import board_after, fate, next_board
from .support import (
    FASTLIFE,
    SIDES,
    execute,
    layout,
    mpiexec,
    random_rule,
    rules,
    seeds,
    sides,
    soup,
)

LOPSIDED = random_rule(5, "MAP")
TWISTS = [
    ":T{w}+3,{h}", ":T{w}-1,{h}", ":T{w},{h}+5", ":T{w},{h}-2", ":K{w}*,{h}", ":K{w},{h}*",
    ":K{w},{h}", ":K{w}*+1,{h}", ":K{w},{h}*+1", ":C{w},{h}", ":S{h}",
]  # fmt: skip
PAIRS = [f"{down},{across}" for down in SIDES for across in SIDES]
every_kind = st.sampled_from(["klein", *TWISTS]) | st.sampled_from(PAIRS)


def fitted(kind, height, width):
    """A shape, and the boundary of this kind for it."""
    return (height, height if kind.startswith(":S") else width), kind.format(h=height, w=width)


@given(every_kind, sides, sides, seeds, rules, st.sampled_from("CF"), st.sampled_from([1, 2, 5]))
@settings(max_examples=300)
def test_the_three_kernels(eager_threads, kind, height, width, seed, rule, order, n):
    shape, boundary = fitted(kind, height, width)
    cells = np.asarray(soup(shape, seed), ["u1", "f8"][seed % 2], order)
    expected = board_after(cells, n, rule, boundary)
    for kernel in ("serial", "parallel", "bitpacked"):
        assert_array_equal(evolve(cells, n, rule=rule, boundary=boundary, kernel=kernel), expected)


@given(every_kind, st.integers(1, 7), st.integers(1, 7), seeds, st.lists(rules, min_size=1))
def test_stacks_with_a_rule_for_each_board(kind, height, width, seed, some):
    shape, boundary = fitted(kind, height, width)
    stack, each = soup((20, 1, *shape), seed), (some * 20)[:20]
    pairs, options = list(zip(stack[:, 0], each, strict=True)), {"rule": each, "boundary": boundary}
    expected = [[board_after(board, 3, rule, boundary)] for board, rule in pairs]
    assert_array_equal(evolve(stack, 3, **options), expected)
    assert_array_equal(fastlife.series(stack, 3, **options)[1][-1], np.sum(expected, (2, 3)))
    fates = np.reshape(fastlife.settle(stack, 9, **options), (4, -1)).T
    assert_array_equal(fates, [fate(board, 9, rule, boundary) for board, rule in pairs])


@pytest.mark.parametrize("boundary", PAIRS)
@pytest.mark.parametrize("ring", [0, 1 << 21], ids=["trips", "ring"])
def test_strips_whose_last_band_and_strip_are_any_size(eager_threads, monkeypatch, boundary, ring):
    monkeypatch.setattr(tuning, "RING_CELLS", ring)
    monkeypatch.setattr(tuning, "GRID_ROWS_A_THREAD", 2)
    monkeypatch.setattr(tuning, "CONVERSION_CALLS_COST", 0)
    for shape in [(513, 257), (510, 258), (512, 256), (1, 70_000), (2, 70_001), (4097, 1)]:
        board = Board(cells := soup(shape), rule=LOPSIDED, boundary=boundary)
        board.step(13, threads=1 if ring else 2)
        assert layout(board) == "strips" or min(shape) < 3
        assert_array_equal(board, board_after(cells, 13, LOPSIDED, boundary))


@pytest.mark.parametrize("kind", TWISTS)
def test_a_long_run_with_twisted_edges(eager_patches, kind):
    shape, boundary = fitted(kind, 130, 270)
    board = Board(cells := soup(shape), rule=LOPSIDED, boundary=boundary)
    expected = board_after(cells, 14, LOPSIDED, boundary)
    assert board.series(14).population[-1] == expected.sum()
    assert_array_equal(board, expected)


@pytest.mark.parametrize("kind", [":T{w},{h}+5", ":K{w},{h}*+1", ":C{w},{h}", ":S{h}"])
def test_twisted_sides_in_many_chunks(eager_threads, monkeypatch, kind):
    """Threads' shares, and so their chunks, may start inside a row."""
    monkeypatch.setattr(tuning, "CHUNK_WORDS", 0)
    for size in [(43, 1), (45, 64), (131, 129), (37, 321), (35, 512), (50, 961), (39, 6209)]:
        shape, boundary = fitted(kind, *size)
        expected = board_after(cells := soup(shape), 3, LOPSIDED, boundary)
        for threads in (1, 2):
            board = Board(cells, rule=LOPSIDED, boundary=boundary)
            board.step(3, threads=threads)
            assert_array_equal(board, expected)


@pytest.mark.parametrize("kind", [":T67+{},66", ":T67,66+{}"])
def test_a_shifted_side_may_wrap_round_anywhere(kind):
    cells = soup((66, 67))
    for boundary in map(kind.format, range(1, 67)):
        board = Board(cells, rule=LOPSIDED, boundary=boundary)
        board.step()
        assert_array_equal(board, board_after(cells, 1, LOPSIDED, boundary))


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (2, 2), (12, 17)])
def test_the_reference_agrees_with_scipy_and_opencv_at_their_defaults(shape):
    ndimage, cv2 = pytest.importorskip("scipy.ndimage"), pytest.importorskip("cv2")
    cells = soup(shape, 3, 0.5)
    for boundary, totals in [
        ("reflect", ndimage.convolve(cells, np.ones((3, 3), np.uint8))),
        ("mirror", cv2.boxFilter(cells, -1, (3, 3), normalize=False)),
    ]:
        expected = (totals == 3) | (totals == 4) & (cells == 1)
        assert_array_equal(next_board(cells, boundary=boundary), expected)


@pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")
@pytest.mark.parametrize("kind", [*TWISTS, "wrap", "dead"])
def test_golly_steps_what_we_write_as_the_reference_does(here, kind):
    families = ["MAP", "MAP", "", "V", "H"]
    for seed, family in enumerate(families, 5 * len(kind)):
        (shape, boundary), rule = (
            fitted(kind, 12 + seed % 2, 18 + seed % 2),
            random_rule(seed, family),
        )
        Board(cells := soup(shape, seed), rule=rule, boundary=boundary).save("in.rle")
        subprocess.run("bgolly -q -q -a HashLife -m 4 -o out.mc in.rle".split(), check=True)
        assert_array_equal(load("out.mc"), board_after(cells, 4, rule, boundary))


@pytest.mark.parametrize("kind", ["klein", "alive", "mirror", "wrap,dead", *TWISTS])
def test_edges_and_rules_survive_saving(here, kind):
    shape, boundary = fitted(kind, 6, 8)
    board = Board(soup(shape), rule=LOPSIDED, boundary=boundary)
    assert pickle.loads(pickle.dumps(board)) == board
    assert Board(board.to_array(), rule=board.rule, boundary=board.boundary) == board
    for name in ("b.pbm", "b.rle", "b.mc"):
        board.save(name)
        assert load(name) == board


@pytest.mark.parametrize(
    ("given_as", "spelled"),
    [
        (("wrap", "dead"), "wrap,dead"),
        (["reflect", "reflect"], "reflect"),
        (":T8,6", "wrap"),
        (":t8+8,6", "wrap"),
        (":P8,6", "dead"),
        (":K8*,6", "klein"),
        (":K8,6", ":K8,6*"),
        (":K8*-3,6", ":K8*+1,6"),
        (":T8,6-7", ":T8,6-1"),
    ],
)
def test_each_boundary_has_one_spelling(given_as, spelled):
    assert Board.empty((6, 8), boundary=given_as).boundary == spelled


@pytest.mark.parametrize(
    ("boundary", "message"),
    [
        ("warp", "must be one of"),
        (("wrap",), "must be one of"),
        (("wrap", "klein"), "must be one of"),
        (("wrap", None), "must be one of"),
        (":T6,8", "for a board of shape (8, 6), not (6, 8)"),
        (":C9,9", "for a board of shape (9, 9), not (6, 8)"),
        (":T0,6", "unbounded axis"),
        (":T0,0", "infinite plane"),
    ],
)
def test_a_bad_boundary_is_refused_everywhere(boundary, message):
    cells = soup((6, 8))
    for call in (
        lambda: fastlife.step(cells, boundary=boundary),
        lambda: fastlife.step(cells.tolist(), boundary=boundary),
        lambda: fastlife.step(cells[None], boundary=boundary),
        lambda: fastlife.settle(cells, boundary=boundary),
        lambda: fastlife.history(cells, 1, boundary=boundary),
        lambda: Board(cells, boundary=boundary),
    ):
        with pytest.raises(ValueError, match=re.escape(message)):
            call()
    assert_array_equal(cells, soup((6, 8)))


def test_a_paste_wraps_only_along_an_axis_that_does():
    board = Board.empty((4, 4), boundary=("dead", "wrap"))
    board.paste([[1, 1]], at=(0, 3))
    assert board[0].tolist() == [1, 0, 0, 1]
    with pytest.raises(ValueError, match="does not fit"):
        board.paste([[1], [1]], at=(3, 0))


@pytest.mark.parametrize("boundary", ["wrap,dead", ":C9,7"])
def test_the_command_line(cli, boundary):
    options = f"--size 9x7 --rule {LOPSIDED} --boundary {boundary}"
    for n in (3, 8):  # the second resumes
        cli(f"run --random 0.4 --seed 1 {options} -n {n} --checkpoint c.pbm")
    start = Board.random((7, 9), 0.4, seed=1)
    assert_array_equal(load("c.pbm"), board_after(start, 8, LOPSIDED, boundary))
    cli(f"sweep --seed 1 --density 0.4 --runs 3 --max-generations 50 {options} --out d")
    cli("collect d")
    with open("d/results.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [(row["rule"], row["boundary"]) for row in rows] == [(LOPSIDED, boundary)] * 3
    for row in rows:
        start = Board.random((7, 9), 0.4, seed=int(row["seed"]))
        assert int(row["period"]) == fate(start, 50, LOPSIDED, boundary)[2]


def test_a_twisted_grid_has_just_one_size(cli):
    Board(soup((7, 9)), boundary=":C9,7").save("c.rle")
    assert "for a board of shape (7, 9)" in cli("run c.rle --size 20", 1)
    assert "20x20, wrap edges" in cli("run c.rle --size 20 --boundary wrap")
    assert "for a board of shape" in cli(
        "sweep --size 9x7,8 --density 1 --runs 1 --seed 1 --boundary :C9,7 --out d", 1
    )


def test_mpi_names_the_edges_that_bands_cannot_hold(here):
    result = execute([*mpiexec(2), *FASTLIFE, *"run --random 0.5 --size 9 --boundary :S9".split()])
    assert result.returncode == 1 and "boundary ':S9'" in result.stderr


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_a_pair_of_edges_is_one_field_of_a_table(here, name, separator):
    fastlife.sweep("d", sizes=4, densities=0.5, runs=2, seed=1, boundary=("wrap", "dead"))
    fastlife.collect("d", name)
    rows = csv.DictReader((here / name).read_text().splitlines(), delimiter=separator)
    assert [(row["boundary"], row["run"]) for row in rows] == [
        ("wrap,dead", "0"),
        ("wrap,dead", "1"),
    ]
