"""The boards that the benchmarks share, their right answers, and the trial of a long run."""

import functools

import numpy as np

from fastlife import Board, Boundary
from tests.reference import board_after

from . import internals, peers
from .harness import Trial, threads_label, timing
from .peers import Cells
from .scales import Scale

CORNER = 64  # the side of the top left square by which a large board is checked
_REFERENCE_UPDATES = 1 << 22  # the naive reference is too slow for more cell updates than this


@functools.lru_cache(maxsize=4)
def soup(height: int, width: int) -> Cells:
    """The same half-full board for everyone. It is shared, so copy it before changing it."""
    return Board.random((height, width), seed=1).to_array()


def oracle(cells: Cells, generations: int) -> Cells:
    """The right answer with dead edges: from the reference, or a peer that is checked by it."""
    if cells.size * generations < _REFERENCE_UPDATES:
        return board_after(cells, generations)
    return peers.unpack(peers.numba_bits(peers.pack(cells), generations))


def population_on_plane(cells: Cells, generations: int) -> int:
    """The right population with no edges. Nothing can cross a margin of a cell a generation."""
    return int(oracle(np.pad(cells, generations), generations).sum())


def step_every_cell(board: Board, generations: int, threads: int | None) -> None:
    """Step a board that never looks for sleep or cycles."""
    with internals.never_sleeping():
        board.step(generations, threads=threads)
    _check_nothing_skipped(board)


def _check_nothing_skipped(board: Board) -> None:
    assert not internals.skipped_cells(board), "the rate would count cells that were asleep"


def all_stepped(board: Board) -> Cells:
    """The cells of a board, which must have skipped none."""
    _check_nothing_skipped(board)
    return board.to_array()


def standard_size(scale: Scale) -> tuple[int, int]:
    """The side and the generations of the long run that many benchmarks are compared with."""
    return scale.pick((4096, 1000), tiny=(256, 20))


def standard_run(scale: Scale, threads: int | None = 1) -> Trial:
    """That run: 4096² of fresh soup with dead edges, for 1,000 generations."""
    side, generations = standard_size(scale)
    return board_trial((side, side), generations, threads=threads)


def board_trial(
    shape: tuple[int, int],
    generations: int,
    *,
    threads: int | None = 1,
    boundary: Boundary = "dead",
    repeats: int = 1,
) -> Trial:
    """`Board.step` on fresh soup with dead or wrapped edges, checked at a corner."""

    def corner(board: Board) -> Cells:
        _check_nothing_skipped(board)
        return board[:CORNER, :CORNER]

    height, width = shape
    run = timing(
        prepare=lambda: Board.random(shape, seed=1, boundary=boundary),
        act=lambda board: board.step(generations, threads=threads),
        read=corner,
        repeats=repeats,
    )
    return Trial(
        f"Board {height}×{width}",
        run,
        expected=_right_corner(shape, generations, boundary),
        work=height * width * generations,
        threads=threads_label(threads),
    )


@functools.cache
def _right_corner(shape: tuple[int, int], generations: int, boundary: Boundary) -> Cells:
    """The corner's future, from only those cells that are near enough to affect it."""
    board = Board.random(shape, seed=1)
    reach = CORNER + generations
    if boundary == "dead":
        return oracle(board[:reach, :reach], generations)[:CORNER, :CORNER]

    height, width = shape
    offsets = np.arange(-generations, reach)
    nearby = np.array([board[row][offsets % width] for row in offsets % height])
    corner = oracle(nearby, generations)[generations:reach, generations:reach]
    return corner[:height, :width]
