"""`step` and `evolve` on bounded boards."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import evolve, step
from fastlife._backends import Backend
from fastlife._kernels.machine import host
from fastlife._kernels.machine.thread_pool import Threaded
from tests.reference import board_after
from tests.support import boundaries, every_kernel, rules, seeds, sides, soup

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


@pytest.mark.skipif(host.cores() < 2, reason="one core")
@pytest.mark.parametrize(
    ("shape", "options"),
    [((9, 9), {"kernel": "parallel"}), ((99, 99), {"kernel": "bitpacked"}), ((2000, 3, 3), {})],
)
def test_eager_threads_are_used(eager_threads, spy, shape, options):
    calls = spy(Threaded, "__call__")
    step(soup(shape), **options)
    assert min(count for _, count, *_ in calls) > 1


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
def test_step_agrees_with_choose_kernel(spy, side, n):
    made = spy(Backend, "__init__")
    step(np.zeros((side, side), np.uint8), n)
    assert [backend.kernel for backend, _ in made] == [fastlife.choose_kernel((side, side), n)]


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
