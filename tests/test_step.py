"""`step` and `evolve` on bounded boards."""

import itertools
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import fastlife
from fastlife import evolve, step
from fastlife._kernels import tuning, twopass
from fastlife._kernels.batch import runs
from fastlife._kernels.bounded import bitpacked
from fastlife._kernels.cells import packing, pylists
from fastlife._kernels.machine import host
from fastlife._kernels.machine.threads import Threaded

from .reference import board_after
from .support import boundaries, needs_structs, rules, seeds, sides, soup

KERNELS = ["auto", "serial", "parallel", "bitpacked"]
every_kernel = pytest.mark.parametrize("kernel", KERNELS)
NEIGHBOURHOODS = np.array(list(itertools.product((0, 1), repeat=9)), np.uint8).reshape(-1, 3, 3)


@every_kernel
def test_the_classic_example(kernel):
    board = [[0, 1, 0], [0, 0, 1], [1, 1, 1], [0, 0, 0]]
    rows = list(board)
    assert step(board, kernel=kernel) is None
    assert board == [[0, 0, 0], [1, 0, 1], [0, 1, 1], [0, 1, 0]]
    assert all(old is new for old, new in zip(rows, board, strict=True))


@every_kernel
@pytest.mark.parametrize(
    "rule", ["B3/S23", *(f"B{n}/S" for n in range(9)), *(f"B/S{n}" for n in range(9))]
)
def test_all_512_neighbourhoods(kernel, rule):
    board = np.hstack(list(NEIGHBOURHOODS))
    expected = board_after(board, 1, rule)
    assert_array_equal(evolve(board, rule=rule, kernel=kernel), expected)
    centres = evolve(NEIGHBOURHOODS, rule=rule)[:, 1, 1]
    assert_array_equal(centres, expected[1, 1::3])


@every_kernel
@given(
    sides, sides, seeds, rules, boundaries, st.integers(0, 20), st.sampled_from([None, 1, 2, 99])
)
@settings(max_examples=60)
def test_generated_boards(eager_threads, kernel, height, width, seed, rule, boundary, n, threads):
    board = soup((height, width), seed)
    expected = board_after(board, n, rule, boundary)
    step(board, n, rule=rule, boundary=boundary, kernel=kernel, threads=threads)
    assert_array_equal(board, expected)


LAYOUTS = {
    "plain": lambda a: a,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda a: np.ndarray(a.shape, a.dtype, bytearray(b"." + a.tobytes()), 1),
}


@pytest.mark.parametrize("kernel", ["serial", "bitpacked"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_dtypes_and_layouts(kernel, layout):
    for dtype in "? i1 u1 i2 >u2 f2 >f2 u4 >i4 f4 >f4 i8 >u8 f8 >f8 g".split():
        board = LAYOUTS[layout](soup((9, 70)).astype(dtype))
        before, expected = board.copy(), board_after(board, 3)
        result = evolve(board, 3, kernel=kernel, threads=1)
        assert result.dtype == board.dtype
        assert_array_equal(result, expected)
        assert_array_equal(board, before)
        step(board, 3, kernel=kernel, threads=1)
        assert_array_equal(board, expected)


@every_kernel
def test_other_spellings_of_0_and_1(kernel):
    cells = soup((12, 80))
    assert_array_equal(evolve((cells * 255).view(bool), kernel=kernel), board_after(cells))
    if kernel != "parallel":
        assert_array_equal(evolve(np.where(cells, 1.0, -0.0), kernel=kernel), board_after(cells))


@pytest.mark.parametrize("kernel", KERNELS[1:])
@given(sides, sides, seeds, st.sampled_from(["u1", "i2", "f4", "i8"]), boundaries, st.data())
@settings(max_examples=60)
def test_a_bad_cell_anywhere_undoes_everything(
    eager_threads, monkeypatch, kernel, height, width, seed, dtype, boundary, data
):
    monkeypatch.setattr(tuning, "ONE_PASS_BYTES", 200)
    monkeypatch.setattr(tuning, "CACHED_BYTES", 9000)
    alive = data.draw(st.sampled_from([1, 1, 2, 3, 128, 255]))
    board = (soup((height, width), seed) * alive).astype(dtype)
    options = {"boundary": boundary, "alive": alive, "kernel": kernel}
    expected = board_after(board, 1, boundary=boundary) * alive
    assert_array_equal(evolve(board, **options), expected)
    step(board, **options)
    assert_array_equal(board, expected)

    place = seed % height, seed // 999 % width
    board[place] = data.draw(st.sampled_from(sorted({1, 2, 253, 255} - {alive})))
    before = board.tobytes()
    with pytest.raises(ValueError, match=rf"cell \({place[0]}, {place[1]}\) is"):
        step(board, data.draw(st.sampled_from([0, 1, 1, 3])), **options)
    assert board.tobytes() == before


def test_a_memory_map_is_stepped_in_its_file(tmp_path):
    np.save(tmp_path / "b.npy", soup((400, 400)))
    step(np.load(tmp_path / "b.npy", mmap_mode="r+"), 2)
    assert_array_equal(np.load(tmp_path / "b.npy"), board_after(soup((400, 400)), 2))


@pytest.mark.parametrize("kind", [int, bool, float, np.int64, np.bool_])
def test_lists_keep_their_type_of_cell(kind):
    board = [list(map(kind, row)) for row in soup((6, 7))]
    result = evolve(board, 2)
    step(board, 2)
    assert board == result == board_after(soup((6, 7)), 2).tolist()
    assert {type(cell) for row in board + result for cell in row} == {kind}


@needs_structs
def test_writing_lists_counts_references_exactly():
    """0, 1, False and True are immortal from Python 3.12, so other objects stand in for them."""
    dead, live = object(), object()
    board = [[dead] * 30 for _ in range(30)]
    before = sys.getrefcount(dead), sys.getrefcount(live)
    for seed in range(5):
        pylists.write_lists(id(board), id(dead), id(live), cells := soup((30, 30), seed).view("i1"))
    after = sys.getrefcount(dead), sys.getrefcount(live)
    assert np.subtract(after, before).tolist() == [-cells.sum(), cells.sum()]


@pytest.mark.parametrize("n", [1, 2])
def test_large_results_are_streamed_at_any_alignment(monkeypatch, n):
    monkeypatch.setattr(tuning, "STREAMING_BYTES", 0)
    for width, offset, streamed in [
        (1024, 0, True),
        (1040, 16, True),
        (1024, 3, False),
        (1031, 0, False),
    ]:
        board = np.zeros(9 * width + offset, np.uint8)[offset:].reshape(9, width)
        board[:] = soup((9, width))
        assert (packing.manner_for(board) == packing.STREAMED) == streamed
        assert_array_equal(evolve(board, n, kernel="bitpacked"), board_after(board, n))
        step(board, n, kernel="bitpacked")
        assert_array_equal(board, board_after(soup((9, width)), n))


@pytest.mark.skipif(host.cores() < 2, reason="one core")
@pytest.mark.parametrize(
    ("shape", "options"),
    [((9, 9), {"kernel": "parallel"}), ((99, 99), {"kernel": "bitpacked"}), ((2000, 3, 3), {})],
)
def test_eager_threads_are_used(eager_threads, spy, shape, options):
    calls = spy(Threaded, "__call__")
    step(soup(shape), **options)
    assert min(count for _, count, *_ in calls) > 1


@pytest.mark.parametrize(("shape", "sliced"), [((255, 9, 20), True), ((4, 300, 300), False)])
def test_small_boards_are_sliced_and_large_ones_are_not(spy, shape, sliced):
    calls = spy(runs, "_step")
    assert_array_equal(evolve(soup(shape), 2), [board_after(board, 2) for board in soup(shape)])
    assert bool(calls) == sliced


def test_other_containers():
    cells = soup((5, 8)).astype(np.int64)
    expected = board_after(cells)

    class Frame:
        def __array__(self, dtype=None, copy=None):
            return cells

    assert_array_equal(evolve(Frame()), expected)
    assert evolve(tuple(map(tuple, cells.tolist()))) == tuple(map(tuple, expected.tolist()))
    assert evolve([[1, 1, 1]] * 3) == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
    assert_array_equal(evolve(np.broadcast_to(cells, (5, 8))), expected)
    step(list(cells))
    assert_array_equal(cells, expected)


@pytest.mark.parametrize("shape", [(0,), (0, 0), (0, 5), (5, 0), (0, 3, 3), (2, 0, 3)])
def test_empty_arrays_are_left_alone(shape):
    step(np.zeros(shape))
    assert evolve(np.zeros(shape)).shape == shape


@pytest.mark.parametrize("board", [[], [[]], [[]] * 2])
def test_empty_lists_are_left_alone(board):
    assert evolve(board) == board
    step(board)
    assert not any(board)


@every_kernel
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("dtype", "value"), [("u1", 2), ("u1", 255), ("i1", -1)])
@pytest.mark.parametrize("place", [(0, 0), (7, 64), (29, 69)])
def test_a_bad_cell_is_named(kernel, order, dtype, value, place):
    board = soup((30, 70)).astype(dtype, order)
    board[place] = value
    before = board.copy()
    with pytest.raises(ValueError, match=rf"cell \({place[0]}, {place[1]}\) is {value},"):
        step(board, kernel=kernel)
    assert_array_equal(board, before)


@pytest.mark.parametrize(
    ("board", "error", "message"),
    [
        ([[0, 1], [1, 2]], ValueError, r"cell \(1, 1\) is 2"),
        ([[0, 256]], ValueError, r"cell \(0, 1\) is 256"),
        ([[0, 0.5]], ValueError, "is 0.5"),
        ([[0, "1"]], TypeError, "is '1'"),
        ([[0, None]], TypeError, "is None"),
        ([[0, 1], [1]], ValueError, "ragged: row 1"),
        ([[0] * 3] * 3, ValueError, "rows 0 and 1 are the same object"),
        ([[0], 1], TypeError, "row 1 must be a list"),
        ([[0], (1,)], TypeError, "row 1 is a tuple"),
        ([0, 1], TypeError, "row 0 must be a list"),
        (["01"], TypeError, "row 0 must be a list"),
        ([(0, 1)], TypeError, "tuple"),
        (((0, 1),), TypeError, "not tuple"),
        (None, TypeError, "step works in place and returns nothing"),
        (np.array([[0, 256]]), ValueError, "is 256"),
        (np.array([[0, np.nan]]), ValueError, "is nan"),
        (np.zeros(3), ValueError, "2 dimensions"),
        (np.array([["0"]]), TypeError, "dtype"),
        (np.zeros((2, 2), complex), TypeError, "dtype"),
        (np.frombuffer(bytes(4), "u1").reshape(2, 2), ValueError, "read-only"),
        (as_strided(np.ones(9, "u1"), (3, 3), (1, 1)), ValueError, "overlaps itself"),
        (as_strided(np.ones(99, "u1"), (3, 3), (8, 16)), ValueError, "overlaps itself"),
    ],
)
def test_bad_boards(board, error, message):
    before = repr(board)
    with pytest.raises(error, match=message):
        step(board)
    assert repr(board) == before


def test_interleaved_axes_that_do_not_overlap_are_fine():
    board = as_strided(np.ones(99, "u1"), (3, 3), (3, 4))
    step(board)
    assert board.tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]


@pytest.mark.parametrize(
    ("argument", "value", "error"),
    [
        ("generations", -1, ValueError),
        ("generations", 1.5, TypeError),
        ("generations", True, TypeError),
        ("rule", "B9/S", ValueError),
        ("rule", 23, TypeError),
        ("rule", ["B3/S23"], TypeError),
        ("boundary", "torus", ValueError),
        ("kernel", "fast", ValueError),
        ("threads", 0, ValueError),
        ("threads", "2", TypeError),
    ],
)
def test_bad_arguments(argument, value, error):
    board = soup((5, 5))
    with pytest.raises(error, match=argument):
        step(board, **{argument: value})
    assert_array_equal(board, soup((5, 5)))


@pytest.mark.parametrize(("side", "n"), [(8, 1), (1200, 1), (64, 999), (6000, 1)])
def test_step_runs_the_kernel_that_is_named(spy, side, n):
    made = {"bitpacked": spy(bitpacked, "stepper"), "two-pass": spy(twopass, "stepper")}
    step(np.zeros((side, side), np.uint8), n)
    names = ["bitpacked" for _ in made["bitpacked"]]
    names += ["serial" if threads == 1 else "parallel" for _, threads in made["two-pass"]]
    assert names == [fastlife.choose_kernel((side, side), n)]


def test_a_map_with_no_room_to_be_packed_is_stepped_and_checked_where_it_is(tmp_path, monkeypatch):
    board = np.memmap(tmp_path / "b", np.uint8, "w+", shape=(9000, 9000))
    board[5, 5:8] = 1
    monkeypatch.setattr(host, "memory", lambda *_: 1 << 24)
    step(board)
    assert board[4:7, 6].all() and board.sum() == 3
    board[8000, 3] = 7
    with pytest.raises(ValueError, match=r"cell \(8000, 3\) is 7"):
        step(board)
    assert board[4:7, 6].all() and board.sum() == 10


def test_choose_kernel(monkeypatch):
    monkeypatch.setattr(host, "cores", lambda: 2)
    picks = [fastlife.choose_kernel((2**n, 2**n)) for n in range(16)]
    assert [name for name, _ in itertools.groupby(picks)] == ["serial", "parallel", "bitpacked"]
    assert (
        fastlife.choose_kernel((8, 8), 10_000)
        == fastlife.choose_kernel((8, 8), 10**400)
        == "bitpacked"
    )
    assert fastlife.choose_kernel((1000, 1000), dtype=float) == "bitpacked"
    assert fastlife.choose_kernel((10**7, 10**7)) == "parallel"  # no room for it packed
    with pytest.raises(ValueError, match="shape"):
        fastlife.choose_kernel((-1, 8))


@pytest.mark.filterwarnings("ignore:.*channels last")
@given(st.sampled_from([1, 3, 255, 257, 520]), st.integers(1, 9), sides, boundaries, st.data())
@settings(max_examples=30)
def test_stacks(eager_threads, count, height, width, boundary, data):
    stack, n = soup((count, height, width), data.draw(seeds)), data.draw(st.integers(0, 4))
    each = np.resize(data.draw(st.lists(rules, min_size=1, max_size=3)), count).tolist()
    expected = [board_after(b, n, rule, boundary) for b, rule in zip(stack, each, strict=True)]
    step(stack, n, rule=each if len(set(each)) > 1 else each[0], boundary=boundary)
    assert_array_equal(stack, expected)


@every_kernel
def test_stacks_with_more_axes_and_large_boards(kernel):
    stack = soup((2, 2, 300, 600))[..., ::2]
    each = [["B3/S23", "B2/S"], ["B36/S23", "B0/S8"]]
    result = evolve(stack, 2, rule=each, kernel=kernel)
    for i, j in np.ndindex(2, 2):
        assert_array_equal(result[i, j], board_after(stack[i, j], 2, each[i][j]))


@every_kernel
def test_a_bad_stack_is_untouched(kernel):
    stack = soup((40, 5, 5))
    with pytest.raises(ValueError, match="40 boards needs 40 rules, not 2"):
        step(stack, rule=["B3/S23"] * 2, kernel=kernel)
    stack[39, 4, 3] = 7
    with pytest.raises(ValueError, match=r"cell \(39, 4, 3\) is 7"):
        step(stack, kernel=kernel)
    assert_array_equal(stack[:39], soup((40, 5, 5))[:39])


@pytest.mark.parametrize(
    "use",
    [
        step,
        evolve,
        fastlife.settle,
        fastlife.Board,
        fastlife.Universe.from_array,
        lambda cells: step(list(cells)),
        lambda cells: fastlife.Board.empty((3, 3)).__setitem__(slice(None), cells),
    ],
)
def test_masked_cells_are_refused(use):
    cells = np.ma.array(np.ones((3, 3), np.uint8), mask=np.arange(9) == 5)
    with pytest.raises((ValueError, TypeError), match=r"cell \(1, 2\) is masked"):
        use(cells)
    assert cells.data.all()
    cells.mask = False
    use(cells)
