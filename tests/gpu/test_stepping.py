"""The GPU gives the reference's cells. With no card, these run on Numba's CUDA simulator."""

import json
import pickle
import sys
import types

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Noise
from tests.gpu.support import OnGpu, card, cuda
from tests.reference import board_after
from tests.support import LOPSIDED, NORTH_WEST, layout, soup

EDGES = ["dead", "wrap", "wrap,dead", "dead,wrap"]
CELLS = soup((9, 40))
STACK = soup((2, 3, 5, 16))


def stack_after(stack, generations, **options):
    boards = stack.reshape(-1, *stack.shape[-2:])
    return np.reshape([board_after(board, generations, **options) for board in boards], stack.shape)


@settings(max_examples=40)
@given(
    height=st.sampled_from([1, 2, 3, 7, 16, 17, 35]),
    width=st.sampled_from([1, 2, 5, 27, 31, 32, 33, 64, 91, 95, 96, 97, 100, 192, 200]),
    boundary=st.sampled_from(EDGES),
    rule=st.sampled_from(["B3/S23", "B013/S23"]),
    generations=st.sampled_from([1, 7, 12]),
)
def test_any_shape_and_edges(height, width, boundary, rule, generations):
    cells = soup((height, width))
    found = fastlife.evolve(cells, generations, rule=rule, boundary=boundary, kernel="cuda")
    assert_array_equal(found, board_after(cells, generations, rule, boundary))


@pytest.mark.parametrize(
    "rule", ["B36/S23", "B2-a/S12", "B2/S34H", "B/S", "B012345678/S", LOPSIDED, NORTH_WEST]
)
def test_any_two_state_rule(rule):
    cells = soup((9, 100))
    found = fastlife.evolve(cells, 7, rule=rule, kernel="cuda")
    assert_array_equal(found, board_after(cells, 7, rule))


def test_a_host_stack_in_several_copies_and_calls(monkeypatch):
    from fastlife._kernels.gpu import stacks

    monkeypatch.setattr(stacks, "_COPY_WORDS", 20)
    monkeypatch.setattr(stacks, "_UPDATES_PER_CALL", 1)
    stack = STACK.astype(np.float32)
    fastlife.step(stack, 13, boundary="wrap", kernel="cuda")
    assert_array_equal(stack, stack_after(STACK, 13, boundary="wrap"))


def test_lists():
    rows = CELLS.tolist()
    fastlife.step(rows, kernel="cuda")
    assert rows == board_after(CELLS).tolist()


@pytest.mark.parametrize(
    ("dtype", "alive"), [("u1", 1), ("?", 1), ("u1", 255), ("f2", 1), ("f4", 0.5), ("i8", -1)]
)
@pytest.mark.parametrize("cells", [CELLS, STACK, soup((3, 37))], ids=["board", "stack", "odd"])
def test_an_array_is_stepped_where_it_is(cells, dtype, alive):
    array = OnGpu((alive * cells.astype(float)).astype(dtype))
    assert fastlife.step(array, 2, alive=alive, boundary="wrap") is None
    assert_array_equal(array.get(), alive * stack_after(cells, 2, boundary="wrap").astype(float))


@pytest.mark.parametrize(
    "view",
    [
        lambda whole: whole[:, :, 1:-1, :8],
        lambda whole: whole[:, :, 1:-1, 3:11],
        lambda whole: whole[::-1, 1, ::-1, ::2],
        lambda whole: whole.swapaxes(2, 3),
        lambda whole: whole[1:, :2],
    ],
    ids=["aligned window", "window", "flipped", "transposed", "part"],
)
def test_a_view_changes_only_its_own_cells(view):
    array, expected = OnGpu(STACK, view), STACK.copy()
    fastlife.step(array)
    view(expected)[...] = stack_after(view(STACK), 1)
    assert_array_equal(array.get(), expected)


def test_evolve_gives_a_new_array_on_the_gpu():
    array = OnGpu(CELLS)
    assert_array_equal(fastlife.evolve(array, 2, progress=True).get(), board_after(CELLS, 2))
    assert_array_equal(array.get(), CELLS)


def test_evolve_still_reads_a_read_only_array_on_the_host():
    class Immutable(OnGpu):
        def __array__(self, dtype=None, copy=None):
            return self.get()

    array = Immutable(CELLS)
    address, _ = array.__cuda_array_interface__["data"]
    array.__cuda_array_interface__["data"] = address, True
    assert_array_equal(fastlife.evolve(array), board_after(CELLS))
    with pytest.raises(ValueError, match="read-only"):
        fastlife.step(array)


def test_negative_zero_is_dead():
    array = OnGpu(np.where(CELLS, 1, -0.0))
    fastlife.step(array)
    assert_array_equal(array.get(), board_after(CELLS))


@pytest.mark.parametrize(
    ("dtype", "value"), [("u1", 2), ("u1", 255), ("i1", -128), ("f4", 0.5), ("f8", np.nan)]
)
@pytest.mark.parametrize("generations", [0, 3])
def test_the_first_bad_cell_is_named_and_nothing_changes(dtype, value, generations):
    cells = STACK.astype(dtype)
    cells[1, 0, 2, 15] = cells[1, 2, 0, 0] = value
    array = OnGpu(cells)
    with pytest.raises(ValueError, match=rf"cell \(1, 0, 2, 15\) is {value}, but"):
        fastlife.step(array, generations)
    assert_array_equal(array.get(), cells)


def test_it_works_in_the_callers_stream(monkeypatch, spy):
    stream = cuda.stream()
    handle = 1234 if card.SIMULATED else int(stream.handle)
    fastlife.step(OnGpu(CELLS))  # so that the checks at first use are over
    uses = spy(card, "using")
    fastlife.step(OnGpu(CELLS, stream=handle))
    current = types.SimpleNamespace(
        current_stream=lambda _: types.SimpleNamespace(cuda_stream=handle)
    )
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=OnGpu, cuda=current))
    monkeypatch.setattr(OnGpu, "device", 0, raising=False)
    fastlife.step(OnGpu(CELLS))
    assert uses == [(0, handle)] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boundary": "klein"}, "not boundary 'klein'"),
        ({"boundary": "wrap,mirror"}, "not boundary 'wrap,mirror'"),
        ({"boundary": ":T16+1,5"}, "not boundary ':T16"),
        ({"rule": "/2/3"}, "only two-state rules on nine cells, not /2/3"),
        ({"rule": ["B3/S23", "B2/S"] * 3}, "one rule for a whole stack"),
        ({"noise": Noise(0.5)}, "takes no noise"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(options, message):
    for array in (OnGpu(STACK), STACK.copy()):
        with pytest.raises(ValueError, match=message):
            fastlife.step(array, kernel="cuda", **options)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: fastlife.step(OnGpu(CELLS), kernel="serial"), "kernel 'serial' cannot step it"),
        (lambda: fastlife.step(OnGpu(STACK), [1] * 6), "one count of generations"),
        (lambda: fastlife.step(OnGpu(STACK, lambda a: a[:, :2])), "not evenly spaced"),
        (lambda: fastlife.step(OnGpu(CELLS, strides=(0, 1))), "overlaps itself"),
        (lambda: fastlife.step(OnGpu(CELLS, mask=OnGpu(CELLS))), "has a mask"),
        (lambda: fastlife.step(OnGpu(CELLS[0])), "at least 2 dimensions"),
        (lambda: fastlife.step({(0, 0)}, kernel="cuda"), "infinite board"),
        (lambda: Board(CELLS).step(device="gpu"), "device must be one of 'cpu', 'cuda'"),
        (lambda: Board(CELLS, boundary="alive").step(device="cuda"), "not boundary 'alive'"),
    ],
)
def test_other_refusals(act, message):
    with pytest.raises(ValueError, match=message):
        act()


def test_a_board_too_large_for_the_card_is_refused():
    array = OnGpu(CELLS, shape=(2**28, 2**28))
    with pytest.raises(MemoryError, match="GiB free on the GPU"):
        fastlife.step(array)
    assert_array_equal(array.get(), CELLS)


@pytest.mark.parametrize("shape", [(0, 5), (3, 0, 5)])
def test_no_cells(shape):
    assert fastlife.evolve(np.zeros(shape, np.uint8), kernel="cuda").shape == shape
    fastlife.step(OnGpu(CELLS, shape=shape))


def test_a_board_stays_on_the_card_until_it_is_looked_at(spy):
    from fastlife._kernels.gpu.stacks import GpuStack

    Board(CELLS, boundary="wrap").step(7, device="cuda")  # the checks at first use
    uploads, downloads = spy(GpuStack, "upload"), spy(GpuStack, "download")
    board = Board(CELLS, boundary="wrap")
    board.step()
    for generations in (1, 1, 7):
        board.step(generations, device="cuda")
    assert (board.generation, layout(board), len(uploads), len(downloads)) == (10, "cuda", 1, 0)
    expected = board_after(CELLS, 10, boundary="wrap")
    assert board.population == expected.sum()
    assert_array_equal(board, expected)
    assert len(downloads) == 1


@pytest.mark.parametrize(
    "between",
    [
        lambda board: board.step(),
        lambda board: board.step(60),
        lambda board: board.series(2),
        lambda board: board.step(noise=Noise(0.5, seed=1)),
        lambda board: board.__setitem__((3, slice(None)), 1),
        lambda board: board.paste([[1, 1, 1]]),
        lambda board: board.__setstate__(pickle.loads(pickle.dumps(board)).__getstate__()),
    ],
)
def test_a_board_moves_freely_between_the_two(between):
    ours, on_cpu = Board(CELLS), Board(CELLS)
    for board, device in ((ours, "cuda"), (on_cpu, "cpu")):
        board.step(device=device)
        between(board)
        board.step(device=device)
    assert (ours, ours.generation) == (on_cpu, on_cpu.generation)


def test_a_card_that_gives_wrong_results_is_not_used(monkeypatch):
    from fastlife._kernels.gpu import stacks

    stacks._check_stepping.cache_clear()
    monkeypatch.setattr(stacks.GpuStack, "_take_pass", lambda *_: None)
    board, array = Board(CELLS), OnGpu(CELLS)
    for act in (lambda: board.step(device="cuda"), lambda: fastlife.step(array)):
        with pytest.raises(OSError, match="wrong result"):
            act()
    assert (board, board.generation) == (Board(CELLS), 0)
    assert_array_equal(array.get(), CELLS)


def test_a_run_resumes_from_its_checkpoint_on_either_device(cli, here):
    run = "run --random 0.4 --size 40x9 --seed 1 --boundary wrap --every 4 --activity --json"
    cli(f"{run} -n 20 --series whole.csv")
    for n, device in ((7, "cuda"), (9, "cpu"), (20, "cuda")):
        printed = cli(f"{run} -n {n} --device {device} --checkpoint c.pbm --series s.csv")
    assert json.loads(printed)["engine"] == "cuda"
    start = Board.random((9, 40), 0.4, seed=1)
    assert_array_equal(fastlife.load("c.pbm"), board_after(start, 20, boundary="wrap"))
    assert (here / "s.csv").read_text() == (here / "whole.csv").read_text()


@pytest.mark.skipif(card.SIMULATED, reason="too large for the simulator")
@pytest.mark.parametrize("boundary", EDGES)
def test_a_large_stack(boundary):
    cells = fastlife.random((3, 5000, 7000), seed=1)
    array = OnGpu(cells)
    fastlife.step(array, 101, boundary=boundary)
    assert_array_equal(array.get(), fastlife.evolve(cells, 101, boundary=boundary))


@pytest.mark.skipif(card.SIMULATED, reason="they need a card")
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_other_libraries(library):
    array = pytest.importorskip(library).asarray(STACK)
    array = array.cuda() if library == "torch" else array
    assert fastlife.evolve(array, 7).tolist() == stack_after(STACK, 7).tolist()
    fastlife.step(array)
    assert array.tolist() == stack_after(STACK, 1).tolist()
