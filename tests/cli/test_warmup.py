"""`fastlife warmup`."""

import sys

import pytest

from tests.support import execute


@pytest.mark.slow
def test_after_warmup_nothing_is_compiled(cli):
    assert "ready in" in cli("warmup")
    script = """
import numba.core.event, numpy, fastlife
with numba.core.event.install_recorder("numba:run_pass") as passes:
    fastlife.step(numpy.zeros((3000, 3000)), 20)
    fastlife.step([[1]])
    fastlife.step(numpy.zeros((40, 40), int))
    fastlife.step(numpy.zeros((999, 999, 3), "u1")[..., 0])
    for side in (30, 300, 600, 3000):
        board = fastlife.Board.random((side, side))
        for generations in (1, 99):
            board.step(generations)
            board.population, board[1, 1]
    fastlife.settle(numpy.zeros((999, 9, 9), bool), rule="B2/S")
    fastlife.loads("b2o$2o$bo!").step(10**9)
    fastlife.Board.random((9, 9)).save("b.pbm")
    fastlife.load("b.pbm").save("b.png")
    fastlife.census(9, seed="fastlife_", first=21530, threads=1)
    for rule in ("Star Wars", "Bosco", "1/2/3V"):
        fastlife.step(numpy.ones((40, 40), int), rule=rule)
        board = fastlife.Board.random((600, 600), rule=rule)
        board.series(80, every=40)
        board.save("b.png")
        fastlife.Universe.loads(board.dumps()).step()
    for shape, rule in [((600, 600), "Life"), ((9, 9, 9), "Life"), ((9, 9), "Star Wars")]:
        cells = fastlife.random(shape, 0.01)
        fastlife.series(cells, 9, rule=rule, noise=fastlife.Noise(0.5))
        fastlife.damage(cells, cells, 9, rule=rule)
    fastlife.pattern("acorn").analyse()
print(len(passes.buffer))
"""
    assert execute([sys.executable, "-c", script]).stdout.strip() == "0"
