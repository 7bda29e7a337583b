"""Boards as other libraries and other programs make them."""

import ctypes
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board, Universe, _facade, evolve, history, settle, step
from fastlife._facade import _STEPS
from fastlife._kernels.infinite.pilot import Pilot

from .reference import GLIDER, board_after, moved, world_after
from .support import beside_locked_pages, live_cells, needs_structs, rules_without_b0, seeds, soup

CELLS, NEXT = soup((9, 70)), board_after(soup((9, 70)))
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kernel", ["serial", "bitpacked"])
@pytest.mark.parametrize(
    ("dtype", "alive"),
    [("u1", 255), ("i1", -1), (">u2", 65535), ("f4", 0.1), ("f8", -1), ("u8", 2**64 - 1), ("g", 2)],
)
def test_any_value_can_be_alive(kernel, dtype, alive):
    one = np.array([alive], object).astype(dtype)[0]
    for arrange in (np.copy, np.asfortranarray, lambda a: a[::-1], lambda a: np.stack([a, a])):
        board = arrange((CELLS * one).astype(dtype))
        result = evolve(board, alive=alive, kernel=kernel)
        step(board, alive=alive, kernel=kernel)
        assert_array_equal([board, result], [arrange(NEXT * one)] * 2)


@pytest.mark.parametrize("alive", [255, 1000, 0.5])
def test_lists_with_another_live_value(alive):
    board = [[alive if cell else 0 for cell in row] for row in CELLS]
    result = evolve(board, alive=alive)
    step(board, alive=alive)
    assert board == result == (NEXT.astype(int) * alive).tolist()


@pytest.mark.parametrize(
    ("board", "alive", "error", "message"),
    [
        (CELLS * 255, 1, ValueError, "is 255, but cells must be 0 or 1; .* pass alive=255"),
        ((CELLS * 255).tolist(), 1, ValueError, "pass alive=255"),
        (CELLS, 255, ValueError, "is 1, but cells must be 0 or 255$"),
        (CELLS, 256, ValueError, "dtype uint8 cannot hold"),
        (CELLS, 0.5, ValueError, "dtype uint8 cannot hold"),
        (CELLS.astype(bool), 255, ValueError, "dtype bool cannot hold"),
        (CELLS.astype("f2"), 1e9, ValueError, "dtype float16 cannot hold"),
        (CELLS, 0, ValueError, "other than 0"),
        (CELLS, float("nan"), ValueError, "finite"),
        (CELLS, "255", TypeError, "alive must be a number"),
        (set(GLIDER), 255, ValueError, "alive must be 1"),
    ],
)
def test_a_wrong_live_value(board, alive, error, message):
    for use in (step, evolve):
        with pytest.raises(error, match=message):
            use(board, alive=alive)


class Tensor:
    """Shares its memory by DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Unversioned(Tensor):
    """Has the DLPack of before 1.0, which cannot say that memory is immutable, as JAX's is."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class OldTorch(Unversioned):
    def __array__(self, dtype=None, copy=None):
        return self.array


class Copying(Unversioned):
    def __array__(self, dtype=None, copy=None):
        return self.array.copy()


needs_dlpack_1 = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="this NumPy never writes by DLPack"
)


@needs_dlpack_1
def test_shared_memory_is_stepped_in_place():
    c_array = (ctypes.c_float * 70 * 9)()
    for wrap in (memoryview, Tensor, OldTorch, lambda a: Tensor(a.T), lambda _: c_array):
        array = np.asarray(c_array)
        array[:] = CELLS
        for expected in (NEXT, board_after(NEXT), board_after(NEXT, 2)):
            step(wrap(array))
            assert_array_equal(array, expected)


@needs_dlpack_1
@pytest.mark.parametrize(
    ("wrap", "writeable"),
    [(memoryview, False), (Tensor, False), (Unversioned, True), (Copying, True)],
)
def test_memory_that_is_not_ours_to_write_is_refused(wrap, writeable):
    cells = CELLS.copy()
    cells.flags.writeable = writeable
    with pytest.raises(ValueError, match=r"read-only.* use evolve"):
        step(wrap(cells))
    assert_array_equal(cells, CELLS)


@pytest.mark.parametrize("wrap", [memoryview, Tensor, Unversioned])
def test_whatever_reads_cells_takes_shared_memory(wrap):
    cells = wrap(CELLS.copy())
    assert_array_equal(evolve(cells), NEXT)
    assert_array_equal(Board(cells), CELLS)
    assert Universe.from_array(cells).cells() == live_cells(CELLS)
    assert_array_equal(history(cells, 1), [CELLS, NEXT])
    assert_array_equal(history([cells, cells], 1)[1], [NEXT, NEXT])
    assert settle([cells], 1).population == [NEXT.sum()]
    board = Board.empty(CELLS.shape)
    board[:, :] = cells
    assert_array_equal(board, CELLS)


def test_memory_that_is_not_shared_is_refused():
    (frozen := CELLS.copy()).flags.writeable = False
    with pytest.raises(TypeError, match="Unversioned does not share its memory"):
        step(Unversioned(frozen))


@pytest.mark.parametrize("kernel", ["serial", "parallel", "bitpacked"])
@pytest.mark.parametrize("dtype", ["u1", "i8"])
def test_nothing_beyond_a_board_is_touched(kernel, dtype):
    for shape in [(1, 1), (3, 63), (4, 64), (5, 129)]:
        for board in beside_locked_pages(shape, dtype):
            board[:] = soup(shape)
            step(board, kernel=kernel, boundary="wrap")
            assert_array_equal(board, board_after(soup(shape), boundary="wrap"))


@pytest.mark.parametrize("use", [step, evolve, settle])
@pytest.mark.parametrize("shape", [(20, 30, 1), (20, 30, 3), (20, 30, 4), (2, 20, 30, 1)])
def test_an_image_with_channels_is_not_taken_for_a_stack_in_silence(use, shape):
    with pytest.warns(UserWarning, match=f"stack of 30 × {shape[-1]} boards") as caught:
        use(soup(shape))
    assert caught[0].filename == __file__
    use(soup((512, 3, 3)))
    use(soup((3, 20, 30)))


@pytest.mark.parametrize("use", [evolve, settle, lambda b, **options: settle([b], **options)])
@pytest.mark.parametrize(("name", "value"), [("rule", "B36/S23"), ("boundary", "wrap")])
def test_a_boards_own_settings_are_not_ignored_in_silence(use, name, value):
    with pytest.warns(UserWarning, match=f"pass {name}=board.{name}"):
        use(Board(CELLS, **{name: value}))
    use(Board(CELLS, **{name: value}), **{name: value})
    use(Board(CELLS), **{name: value})


@needs_structs
def test_a_remembered_call_is_told_from_every_other():
    board = CELLS.copy()
    for _ in range(3):
        step(board)
    assert _STEPS.recall(board, 1, step.__kwdefaults__["rule"], "dead", 1, "auto", None)
    for generations in (True, 1.0):
        with pytest.raises(TypeError, match="generations"):
            step(board, generations)
    for n in range(40):  # more kinds than are remembered
        cells = soup((1 + n % 3, 64 + n % 5), n).astype(["u1", "f8"][n % 2], "CF"[n % 7 > 3])
        expected = board_after(cells, 2)
        step(cells := evolve(cells))
        assert_array_equal(cells, expected)
    board[2, 2] = 9
    with pytest.raises(ValueError, match="is 9"):
        step(board)
    board[2, 2], board.flags.writeable = 0, False
    with pytest.raises(ValueError, match="read-only"):
        step(board)


@needs_structs
def test_the_memo_keeps_no_board_and_lets_go_of_old_arguments():
    board, rule = CELLS.copy(), "".join(["B3/", "S23 "])
    step(board, rule=rule)
    before, watched = sys.getrefcount(rule), weakref.ref(board)
    for _ in range(3):
        step(board, rule=rule)
    assert sys.getrefcount(rule) > before
    for n in range(9):
        step(soup((2, 1 + n)))
    del board
    assert sys.getrefcount(rule) == before and watched() is None


places = st.integers(-70, 70) | st.sampled_from([-(2**62), 2**40, 2**62 - 9, 2**63 - 5, -(10**30)])


@given(st.lists(st.tuples(seeds, places, places), max_size=4), rules_without_b0, st.integers(0, 9))
@settings(max_examples=100)
def test_generated_sets(patches, rule, n):
    world = {cell for seed, *at in patches for cell in live_cells(soup((9, 9), seed), *at)}
    expected, frozen = world_after(world, n, rule), evolve(frozenset(world), n, rule=rule)
    step(world, n, rule=rule)
    assert world == frozen == expected and type(frozen) is frozenset


@needs_structs
def test_short_runs_of_plain_sets_build_no_engine(spy):
    engines = spy(Pilot, "__init__")
    scattered = {cell for n in range(900) for cell in moved(GLIDER, 640 * n - 1, 63 * n * n)}
    for world in (set(), set(GLIDER), scattered, live_cells(soup((200, 200)), -99, -99)):
        assert evolve(world, 3) == world_after(world, 3)
    assert not engines
    odd = set(zip(*np.nonzero(CELLS), strict=True))
    for _ in range(3):
        step(odd)
    assert odd == world_after(live_cells(CELLS), 3) and len(engines) == 1


@needs_structs
def test_stepping_a_set_counts_references_exactly():
    block = moved({(0, 0), (0, 1), (1, 0), (1, 1)}, 999, 999)
    world, kept = block | moved(GLIDER, 2000, 2000), next(iter(block))
    step(world)
    before, blocks = (sys.getrefcount(kept), sys.getrefcount(world)), sys.getallocatedblocks()
    for _ in range(3000):
        step(world)
    assert before == (sys.getrefcount(kept), sys.getrefcount(world))
    assert sys.getallocatedblocks() - blocks < 500


@pytest.mark.parametrize("stranger", [(0.5, 1), (1, 2, 3), "ab", 7])
def test_a_bad_cell_leaves_a_set_alone(stranger):
    world = GLIDER | {stranger}
    with pytest.raises(TypeError, match="pair of integers"):
        step(world)
    assert world == GLIDER | {stranger} and evolve(GLIDER, 4) == moved(GLIDER, 1, 1)


@pytest.mark.parametrize("cell", [int, float])
@pytest.mark.parametrize("resize", [list.pop, lambda rows: rows[4].append(0), list.clear])
def test_a_list_that_is_resized_during_a_step_is_left_alone(monkeypatch, cell, resize):
    board = [list(map(cell, row)) for row in CELLS]
    expected = [row.copy() for row in board]
    resize(expected)
    monkeypatch.setattr(_facade, "_for_list_cells", lambda _: lambda cells: resize(board))
    with pytest.raises(RuntimeError, match="changed size while it was being stepped"):
        step(board)
    assert board == expected


def test_a_row_that_is_resized_while_it_is_checked_gives_no_obscure_error():
    class Restless(list):
        """Is another length at every other look, as if a thread were appending and popping."""

        looks = 0

        def __len__(self):
            self.looks += 1
            return 3 + self.looks % 2

    assert evolve([[0, 1, 0], Restless([0, 1, 0]), [0, 1, 0]]) == [[0, 0, 0], [1, 1, 1], [0, 0, 0]]


@pytest.mark.parametrize("height", [2, 200, 5000])
def test_a_row_that_is_there_twice_is_found_at_any_height(height):
    board = soup((height, 3)).tolist()
    board[-1] = board[0]
    assert evolve(board) == board_after(np.array(board)).tolist()
    with pytest.raises(ValueError, match=f"rows 0 and {height - 1} are the same object"):
        step(board)


@pytest.mark.parametrize(
    "views",
    [
        lambda memory: [memory[:4], memory[8:12], memory[:4]],
        lambda memory: [memory[:4], memory[8:12], memory[3:7]],
        lambda memory: [memory[3::-1], [0, 1, 1, 0], memory[:8:2]],
        lambda memory: [memory[:4], memory[8:12], memory.view("u1")[28:32]],
    ],
    ids=["the same", "sliding", "reversed and strided", "another dtype"],
)
def test_rows_that_overlap_in_memory_are_refused(views):
    memory = np.ones(12, np.int64)
    rows = views(memory)
    with pytest.raises(ValueError, match="rows 0 and 2 overlap in memory"):
        step(rows)
    assert memory.all()
    assert_array_equal(evolve(rows), board_after(np.array(rows)))


@pytest.mark.parametrize("arrange", [np.copy, np.asfortranarray, lambda a: a.copy()[::-1, ::-1]])
def test_rows_may_be_views_of_one_array(arrange):
    array = arrange(CELLS)
    expected = board_after(array)
    step(list(array))
    assert_array_equal(array, expected)
