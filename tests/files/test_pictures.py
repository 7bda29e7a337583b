"""Pictures, and the densities behind them."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence

from fastlife import Board, Universe, animate, pattern
from fastlife._files.graphics import animation, pictures
from tests.reference import GLIDER, board_after, moved
from tests.support import live_cells, soup


def darkness(file):
    return np.asarray(Image.open(file).convert("L")) < 128


def test_each_cell_of_a_small_board_is_a_square(here):
    Board(soup((6, 9))).save("b.png")
    assert_array_equal(darkness("b.png")[8::16, 8::16], soup((6, 9)))


@pytest.mark.parametrize("side", [700, 300, 40, 20, 5, 2])
@pytest.mark.parametrize(
    ("kind", "top", "left"),
    [(Board, 0, 0), (lambda cells: Universe.from_array(cells, origin=(-99, 70)), -99, 70)],
    ids=["board", "universe"],
)
def test_shading_is_the_mean_of_each_square(kind, top, left, side):
    cells = soup((300, 520))
    pattern = kind(cells)._pattern
    view = pictures.view_of(pattern, pictures.framing(pattern), side, side)
    canvas = np.zeros((view.height << view.level, view.width << view.level))
    canvas[top - view.top :, left - view.left :][:300, :520] = cells
    means = canvas.reshape(view.height, 2**view.level, view.width, -1).mean(axis=(1, 3))
    assert max(means.shape) <= side
    assert_allclose(pictures.density(pattern, view), means)


def test_far_gliders_both_show():
    gliders = Universe(GLIDER | moved(GLIDER, 2**80, 2**80))
    shown = darkness(io.BytesIO(gliders._repr_png_()))
    rows, _ = np.nonzero(shown)
    assert rows.min() < 0.1 * len(shown) < 0.9 * len(shown) < rows.max()


def test_repr_summarises_a_pattern():
    assert repr(Board([[1, 0]])) == (
        "<Board shape=(1, 2) rule=B3/S23 boundary=dead generation=0 population=1>"
    )
    assert repr(Universe(GLIDER)) == (
        "<Universe bounds=(0, 0, 3, 3) rule=B3/S23 generation=0 population=5>"
    )


def test_an_empty_pattern_is_a_blank_picture():
    for nothing in (Universe(), Board.empty((0, 0))):
        assert not darkness(io.BytesIO(nothing._repr_png_())).any()


@pytest.mark.parametrize("kind", [Board, Universe.from_array])
def test_a_window_crops_and_a_scale_resizes(here, kind):
    cells = soup((300, 520))
    pattern = kind(cells)
    pattern.save("a.png", window=(-2, 100, 30, 170), scale=3)
    assert_array_equal(darkness("a.png")[1::3, 1::3], np.pad(cells, ((2, 0), (0, 0)))[:32, 100:170])
    for scale, size in [(0.1, (50, 30)), (1 / 64, (8, 5)), (2.5, (1250, 750))]:
        pattern.save("a.png", window=(0, 10, 300, 510), scale=scale)
        assert Image.open("a.png").size == size
    pattern.save("a.png", window=(10**30, 0, 10**30 + 10**9, 10**9))
    assert not darkness("a.png").any()


def test_a_window_shows_part_of_an_astronomic_pattern(here):
    huge = Universe({(0, 0)}, rule="B1357/S1357")
    huge.step(2**40 - 1)
    huge.save("a.png", window=(2**39, -20, 2**39 + 30, 20), scale=1)
    assert_array_equal(darkness("a.png"), huge[2**39 : 2**39 + 30, -20:20])


def test_a_giant_soup_has_contrast(here):
    Board.random((8192, 8192), seed=1).save("a.png")
    assert np.asarray(Image.open("a.png")).std() > 30


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.rle", {"scale": 2}, "for a picture"),
        ("a.png", {"scale": 0}, "above 0"),
        ("a.png", {"scale": 1e9}, "the limit is"),
        ("a.png", {"window": (0, 0, 0, 5)}, "empty"),
        ("a.png", {"window": (1, 2)}, "top, left, bottom, right"),
    ],
)
def test_a_bad_window_or_scale_is_refused(here, name, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Universe(GLIDER).save(name, **options)
    assert not list(here.iterdir())


def frames_in(path):
    return [
        np.asarray(frame.convert("L")) < 128 for frame in ImageSequence.Iterator(Image.open(path))
    ]


@pytest.mark.parametrize("kind", [Board, np.ndarray.tolist, live_cells, Universe.from_array])
def test_an_animation_has_each_sampled_generation_and_the_last(cli, kind):
    cells = np.pad(Universe(GLIDER), (0, 7))
    pattern = kind(cells)
    animate(pattern, 9, "a.gif", every=4, window=(0, 0, 10, 10), scale=1, fps=5)
    cli("run --pattern glider -n 9 --every 4 --window -1,0,10,10 --scale 1 --fps 5 -o b.gif")
    expected = [board_after(cells, n) for n in (0, 4, 8, 9)]
    assert_array_equal(frames_in("a.gif"), expected)
    assert_array_equal(np.array(frames_in("b.gif"))[:, 1:], expected)
    assert Image.open("a.gif").info["duration"] == 200
    assert pattern == kind(cells)


@pytest.mark.parametrize("generations", [5206, 10**9])
def test_the_default_window_lets_gliders_escape(generations):
    acorn = pattern("acorn")._pattern
    top, left, bottom, right = animation._box_of_action(acorn, generations, thread_limit=None)
    assert 150 < max(bottom - top, right - left) < 500


def test_the_default_window_holds_the_whole_path_of_a_lone_glider():
    glider = pattern("glider")._pattern
    assert animation._box_of_action(glider, 400, thread_limit=None) == (0, 0, 103, 103)
