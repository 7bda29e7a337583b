"""Noise gives the reference's cells, however it is asked for."""

import copy
import hashlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Noise, Universe
from fastlife._kernels import pacing
from fastlife._kernels.noise import stepping
from tests.reference import board_after
from tests.reference_noise import draw, noisy_frames
from tests.support import (
    BRAIN,
    LOPSIDED,
    SIDES,
    TWISTS,
    counts_of,
    every_kernel,
    fitted,
    layout,
    sides,
    soup,
)

CHANCES = 0.7, 0.01, 0.05
CELLS = soup((21, 131))
STACK = soup((2, 3, 9, 70))
FRAMES = noisy_frames(CELLS, 12, *CHANCES, seed=5)
STACK_FRAMES = noisy_frames(STACK, 12, *CHANCES, seed=5)
board_or_stack = pytest.mark.parametrize("frames", [FRAMES, STACK_FRAMES], ids=["board", "stack"])
chances = st.sampled_from([0, 1, 0.5, 1e-3]) | st.floats(0, 1)


@pytest.fixture
def noise():
    return Noise(*CHANCES, seed=5)


def test_the_reference_has_the_published_generator():
    assert draw(1234567, [0, 1, 2]).tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
    ]


def test_the_mapping_never_changes():
    noise = Noise(0.9, 0.001, 0.01, seed=2**64 - 1)
    noise.generation = 2**63 - 20
    later = fastlife.evolve(fastlife.random((3, 50, 150), seed=1), 40, boundary="wrap", noise=noise)
    assert hashlib.sha256(later).hexdigest()[:16] == "9dea74597094940e"


@settings(max_examples=60)
@given(
    height=st.integers(1, 20),
    width=sides,
    edges=st.sampled_from(SIDES + TWISTS),
    rule=st.sampled_from(["B3/S23", "B013/S23", "B2-a/S12", LOPSIDED]),
    three=st.tuples(chances, chances, chances),
    seed=st.integers(0, 2**64 - 1),
    start=st.sampled_from([0, 7, 2**64 - 1, 10**30]),
)
def test_any_rule_edges_and_chances(height, width, edges, rule, three, seed, start):
    shape, boundary = fitted(edges, height + 5 * (edges in TWISTS), width + 5 * (edges in TWISTS))
    cells = soup(shape)
    options = {"rule": rule, "boundary": boundary}
    expected = noisy_frames(cells, 3, *three, seed=seed, start=start, **options)[-1]
    noise = Noise(*three, seed)
    noise.generation = start
    board = Board(cells, **options)
    board.step(3, noise=noise.copy())
    assert_array_equal(board, expected)
    assert board.population == expected.sum()
    assert_array_equal(fastlife.evolve(cells, 3, noise=noise, **options), expected)
    assert noise.generation == start + 3


@every_kernel
@board_or_stack
@pytest.mark.parametrize("threads", [1, 2])
def test_kernels_threads_and_calls_change_nothing(eager_threads, noise, frames, kernel, threads):
    cells = frames[0].copy()
    for generations in (1, 0, 1, 1, 9):
        fastlife.step(cells, generations, noise=noise, kernel=kernel, threads=threads)
        assert_array_equal(cells, frames[noise.generation])
    assert noise.generation == 12


def test_threads_share_the_rows_of_a_stack_of_one(eager_threads, noise):
    assert_array_equal(fastlife.evolve(CELLS[None], 12, noise=noise), FRAMES[12:])


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda cells: cells.astype(">f8"),
        lambda cells: cells.astype(bool),
        lambda cells: np.dstack([cells] * 3)[..., 1],
    ],
    ids=["Fortran", "lists", "floats", "bools", "a channel"],
)
def test_layouts_change_nothing(noise, convert):
    board = convert(CELLS)
    for _ in range(4):
        fastlife.step(board, noise=noise)
    assert_array_equal(board, FRAMES[4])


def test_a_call_with_noise_is_never_mistaken_for_one_without(noise):
    for _ in range(3):
        assert_array_equal(fastlife.evolve(CELLS), board_after(CELLS))
        assert_array_equal(fastlife.evolve(CELLS, noise=noise.copy()), FRAMES[1])


@board_or_stack
@pytest.mark.parametrize("updates_per_call", [1, 400_000, 1 << 32])
@pytest.mark.parametrize("at", [[*range(13)], [0, 5, 10, 12], [3, 4, 5, 11]])
def test_series_and_history(monkeypatch, eager_threads, noise, frames, at, updates_per_call):
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", updates_per_call)
    other = noise.copy()
    assert_array_equal(fastlife.history(frames[0], at=at, noise=other), frames[at])
    _, *counts = fastlife.series(frames[0], at=at, noise=noise)
    assert_array_equal(counts, counts_of(frames[at]))
    assert noise.generation == other.generation == at[-1]


@board_or_stack
def test_damage_gives_both_the_same_draws(noise, frames):
    perturbed = frames[0].copy()
    perturbed[..., 4, 4:9] ^= 1
    expected = (frames != noisy_frames(perturbed, 12, *CHANCES, seed=5)).sum((-2, -1))
    assert_array_equal(fastlife.damage(frames[0], perturbed, 12, noise=noise), expected)
    assert noise.generation == 12


def test_each_board_may_have_its_own_count_and_rule(noise):
    stack, counts = STACK[0], [5, 0, 70]
    rules = ["B3/S23", "B2/S", "B2-a/S12"]
    expected = [
        noisy_frames(stack[n], 70, *CHANCES, seed=5, place=n, rule=rules[n]) for n in range(3)
    ]
    later = fastlife.evolve(stack, 70, rule=rules, noise=noise.copy())
    assert_array_equal(later, [frames[70] for frames in expected])
    later = fastlife.evolve(stack, counts, rule=rules, noise=noise, progress=True)
    assert_array_equal(later, [frames[n] for frames, n in zip(expected, counts, strict=True)])
    assert noise.generation == 70


def test_a_rules_own_gates(eager_circuits, noise):
    expected = noisy_frames(STACK, 3, *CHANCES, seed=5, rule="B36/S125")[-1]
    assert_array_equal(fastlife.evolve(STACK, 3, rule="B36/S125", noise=noise), expected)
    assert eager_circuits


@pytest.mark.parametrize("rule", [BRAIN, "R2,C0,M1,S6..11,B7..9,NM"])
def test_other_families(noise, rule):
    frames = noisy_frames(STACK, 4, *CHANCES, seed=5, rule=rule, boundary="wrap")
    options = {"rule": rule, "boundary": "wrap"}
    assert_array_equal(fastlife.evolve(STACK, 4, noise=noise.copy(), **options), frames[-1])
    assert_array_equal(fastlife.history(STACK, 4, noise=noise.copy(), **options), frames)
    board = Board(STACK[0, 0], **options)
    population = board.series(4, noise=noise).population
    assert_array_equal(population, np.count_nonzero(frames[:, 0, 0], axis=(1, 2)))
    assert_array_equal(board, frames[-1, 0, 0])


@pytest.mark.parametrize(
    ("shape", "density", "name"),
    [((20, 20), 0.4, "banded"), ((401, 333), 0.4, "sliced"), ((300, 1100), 0.002, "tiled")],
)
def test_a_board_goes_to_noise_and_back_from_any_layout(request, noise, shape, density, name):
    if name == "tiled":
        request.getfixturevalue("eager_tiles")
    cells = soup(shape, 1, density)
    board = Board(cells)
    board.step(60)
    assert layout(board) == name
    board.step()
    board.step(noise=noise)
    board.series(2, noise=noise)
    board.step()
    board.step(60)
    noisy = noisy_frames(board_after(cells, 61), 3, *CHANCES, seed=5)[-1]
    assert_array_equal(board, board_after(noisy, 61))
    assert (board.generation, noise.generation) == (125, 3)


def test_an_empty_board_neither_sleeps_nor_skips_cycles():
    board = Board.empty((400, 400))
    board.step(1000)
    births = board.series(2000, every=1000, noise=Noise(birth=0.01, seed=1)).population[1:]
    assert births.min() > 1000


def test_a_noise_that_changes_nothing_keeps_every_shortcut():
    board, noise = Board.random((16, 16), seed=1, boundary="wrap"), Noise()
    plain = board.copy()
    board.step(10**15, noise=noise)
    plain.step(10**15)
    assert board == plain
    assert noise.generation == 10**15


def test_ctrl_c_leaves_a_board_and_its_noise_in_step(monkeypatch, noise):
    def run_and_interrupt(*arguments, run=stepping._run):
        run(*arguments)
        raise KeyboardInterrupt

    board = Board(CELLS)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pacing, "UPDATES_PER_CALL", 1)
        patch.setattr(stepping, "_run", run_and_interrupt)
        board.step(12, noise=noise)
    assert board.generation == noise.generation == 1
    board.step(11, noise=noise)
    assert_array_equal(board, FRAMES[12])


def test_animate(here, noise):
    fastlife.animate(CELLS, 12, "run.gif", every=1, noise=noise)
    fastlife.animate(FRAMES, path="frames.gif")
    assert (here / "run.gif").read_bytes() == (here / "frames.gif").read_bytes()
    assert noise.generation == 12


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0, 5, 5), (2, 0, 5)])
def test_no_cells(noise, shape):
    cells = np.zeros(shape, np.uint8)
    assert fastlife.evolve(cells, 3, noise=noise).shape == shape
    assert not fastlife.series(cells, 3, noise=noise).population.any()
    Board.empty(shape[-2:] if 0 in shape[-2:] else (0, 0)).step(3, noise=noise)
    assert noise.generation == 9


def test_copies_and_pickles_carry_on_alike(noise):
    fastlife.evolve(CELLS, 5, noise=noise)
    for twin in (copy.copy(noise), copy.deepcopy(noise), pickle.loads(pickle.dumps(noise))):
        assert twin == noise
        assert_array_equal(fastlife.evolve(FRAMES[5], 7, noise=twin), FRAMES[12])
        assert twin != noise
    assert repr(noise) == "<Noise update=0.7 birth=0.01 death=0.05 seed=5 generation=5>"
    assert Noise().seed != Noise().seed


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda _: Noise(90), ValueError, "update must be between 0 and 1, not 90"),
        (lambda _: Noise(birth=float("nan")), ValueError, "birth must be between"),
        (lambda _: Noise(death="0.1"), TypeError, "death must be a number"),
        (lambda _: Noise(seed=-1), ValueError, "seed must be 0 or more"),
        (lambda n: setattr(n, "generation", -1), ValueError, "generation must be 0 or more"),
        (lambda n: setattr(n, "update", 0.5), AttributeError, None),
        (lambda _: fastlife.evolve(CELLS, noise=0.9), TypeError, "must be a Noise.*not float"),
        (lambda _: Board(CELLS).step(0, noise=0), TypeError, "must be a Noise.*not int"),
        (lambda n: fastlife.step({(0, 0)}, noise=n), ValueError, "infinite board takes no noise"),
        (lambda n: Universe().step(noise=n), ValueError, "infinite board takes no noise"),
        (lambda n: Universe().series(1, noise=n), ValueError, "infinite board takes no noise"),
        (lambda n: fastlife.history(Universe(), 1, noise=n), ValueError, "takes no noise"),
        (lambda n: fastlife.animate(Universe(), 1, noise=n), ValueError, "takes no noise"),
        (lambda n: fastlife.animate(FRAMES, noise=n), ValueError, "give its generations"),
        (lambda n: fastlife.step(2 * CELLS, noise=n), ValueError, "is 2, but cells must be"),
        (lambda n: fastlife.step(2 * STACK, 0, noise=n), ValueError, "is 2, but cells must be"),
    ],
)
def test_bad_input_leaves_the_noise_where_it_was(noise, act, error, message):
    with pytest.raises(error, match=message):
        act(noise)
    assert noise == Noise(*CHANCES, seed=5)
