"""`history` and `series`: a run of a board or a stack, which is left alone, seen along the way."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._convert import arrays, checks, foreign, lists
from ._kernels.batch.runs import Stack
from ._kernels.bounded.bitboard import Bitboard
from ._kernels.machine import host
from ._model.aliases import Array, Words
from ._model.edges import Edges
from ._model.formatting import brief
from ._model.options import Boundary
from ._model.rule import DEFAULT_RULE, Rule
from ._patterns.on_board import OnBoard
from ._patterns.sampling import Series, blank_series, sample_count, series_of


class _Run(NamedTuple):
    cells: Array
    generations: int
    every: int
    rules: list[Rule]
    edges: Edges
    alive: float
    limit: int | None

    def packed(self) -> Words:
        return arrays.pack_stack(self.cells, self.limit, self.alive)


def _checked(
    board: Any, generations: Any, every: Any, rule: Any, boundary: Any, alive: Any, threads: Any
) -> _Run:
    if isinstance(board, set | frozenset):
        raise TypeError("a set of cells is an infinite board; make a Universe of it, and run that")
    cells = lists.as_stack(board, "board", alive := checks.live_value(alive))
    if isinstance(board, list | tuple) and cells.size:
        # Now that it is checked, it is taken in its own type.
        cells = np.asarray([p if isinstance(p, list | tuple) else foreign.read(p) for p in board])
    foreign.warn_of_stack(board, cells.shape, rule, boundary)
    return _Run(
        cells,
        checks.whole(generations, "generations"),
        checks.whole(every, "every", 1),
        checks.stack_rules(rule, cells.shape[:-2]),
        Edges.parse(boundary, cells.shape[-2:]),
        alive,
        checks.thread_limit(threads),
    )


def series(
    board: Any,
    generations: int,
    *,
    every: int = 1,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    threads: int | None = None,
) -> Series:
    """The population and activity of a board, or of each in a stack, against time.

    Samples are taken at the start, every `every` generations, and at the end. `activity` counts the
    cells that differ from the sample before, so `every=2` ignores blinkers. The other arguments are
    those of `evolve`.
    """
    run = _checked(board, generations, every, rule, boundary, alive, threads)
    *stack, height, width = run.cells.shape
    found, packed = blank_series(0, run.generations, run.every, tuple(stack)), run.packed()
    if not packed.size:
        return found
    population, activity = (counts.reshape(-1, len(packed)) for counts in found[1:])
    together = Stack(packed, width, run.edges, run.rules, run.limit)
    if together.worth_slicing(run.generations):
        together.sample(run.generations, run.every, population, activity)
        return found
    for n, own_rule in zip(range(len(packed)), itertools.cycle(run.rules), strict=False):
        one = OnBoard((height, width), own_rule, run.edges, 0)
        one.cells.edit()[:] = packed[n]
        _, population[:, n], activity[:, n] = series_of(one, run.generations, run.every, run.limit)
    return found


def history(
    board: Any,
    generations: int,
    *,
    every: int = 1,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    threads: int | None = None,
    out: Array | None = None,
) -> Array:
    """The frames of a run, along a new first axis, in the board's dtype.

    They are taken at the start, every `every` generations, and at the end. `out` receives them if
    it is given, and may be a memory map. The other arguments are those of `evolve`.
    """
    run = _checked(board, generations, every, rule, boundary, alive, threads)
    shape = sample_count(run.generations, run.every), *run.cells.shape
    if out is None:
        purpose = f"a history of {brief(shape[0])} frames of shape {shape[1:]}"
        host.require_memory(shape[0] * max(1, run.cells.nbytes), purpose)
    else:
        arrays.check_out(out, shape, run.alive)
    packed = run.packed()
    frames = np.empty(shape, run.cells.dtype) if out is None else out
    if packed.size:
        arrays.fill_frames(frames, _samples(packed, run), run.limit, run.alive)
    return frames


def _samples(packed: Words, run: _Run) -> Iterator[tuple[Words, int]]:
    width = run.cells.shape[-1]
    yield packed, width
    if len(packed) > 1:
        stack = Stack(packed, width, run.edges, run.rules, run.limit)
        yield from stack.frames(run.generations, run.every)
        return
    board = Bitboard.holding(packed[0], width, run.edges)
    for done in range(0, run.generations, run.every):
        if run.every == 1 and board.shortcut:
            board.shortcut()
        else:
            board.step(min(run.every, run.generations - done), run.rules[0], run.limit)
        yield board.read(), width
