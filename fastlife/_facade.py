"""`step` and `evolve`: check the arguments, normalise the board and pick a kernel."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from ._convert import arrays, checks, lists
from ._kernels import tuning, twopass
from ._kernels.batch import stacks
from ._kernels.bounded.bitboard import Bitboard
from ._kernels.machine.threads import thread_count
from ._model.aliases import Array
from ._model.edges import BOUNDARIES, DEAD_EDGES, Edges
from ._model.rule import DEFAULT_RULE, Rule

KERNELS = ("auto", "serial", "parallel", "bitpacked")

Same = TypeVar("Same", bound=list[Any] | tuple[Any, ...] | set[Any] | frozenset[Any])

_BYTE_DTYPES = frozenset(map(np.dtype, (np.uint8, np.int8, bool)))
_INT8 = np.dtype(np.int8)


class _Job(NamedTuple):
    generations: int
    rule: Any
    edges: Edges
    kernel: str
    threads: int | None


def _job(generations: Any, rule: Any, boundary: Any, kernel: Any, threads: Any) -> _Job:
    return _Job(
        checks.whole(generations, "generations"),
        rule,
        Edges.parse(boundary),
        checks.choice(kernel, "kernel", KERNELS),
        checks.thread_limit(threads),
    )


def choose_kernel(shape: Sequence[int], generations: int = 1) -> str:
    """The name of the kernel that `kernel="auto"` uses for a board or stack of this shape."""
    return _choose(checks.dimensions(shape, stack=True), checks.whole(generations, "generations"))


def _choose(shape: tuple[int, ...], generations: int) -> str:
    cost = shape[-2] * (shape[-1] + tuning.SERIAL_ROW_COST) * generations
    return "serial" if len(shape) == 2 and cost <= tuning.SERIAL_MAX_UPDATES else "bitpacked"


def step(
    board: list[Any] | Array | set[tuple[int, int]],
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: str = "dead",
    kernel: str = "auto",
    threads: int | None = None,
) -> None:
    """Advance a board in place.

    `board` is a list of lists or a 2-D array of 0s and 1s, an array with more axes (a stack of
    boards in the last two), or a set of the live `(row, column)` cells of an infinite board.
    `rule` is any Life-like rule, or for a stack a sequence with one for each board. `boundary` is
    "dead" or "wrap". Neither `kernel` nor `threads`, an upper limit, changes the result.
    """
    # A small board takes less time to step than the general path below takes to reach it.
    if (
        type(board) is np.ndarray
        and type(generations) is int
        and (threads is None or (type(threads) is int and threads > 0))
        and board.ndim == 2
        and board.dtype in _BYTE_DTYPES
        and board.flags.carray
        and generations > 0 < board.size
        and boundary in BOUNDARIES
        and (kernel == "auto" or kernel == "serial")
        and _choose(board.shape, generations) == "serial"
        and twopass.update.serial(
            1,
            board.view(_INT8),
            1,
            generations,
            twopass.rule_mask(Rule.parse(rule)),
            (boundary == "wrap",) * 2,
        )
    ):
        return

    if isinstance(board, list):
        lists.step_lists(
            board,
            lambda cells: step(
                cells, generations, rule=rule, boundary=boundary, kernel=kernel, threads=threads
            ),
        )
        return

    job = _job(generations, rule, boundary, kernel, threads)
    if isinstance(board, np.ndarray):
        array = arrays.unmasked(board)
        if array.size:
            arrays.check_writable(array)
        _advance(array, array, job)
    elif isinstance(board, set):
        result = _evolve_set(board, job)
        board.symmetric_difference_update(result ^ board)  # one call, which Ctrl-C cannot split
    else:
        expected = "a list of lists, an array or a set to be stepped in place"
        hint = "; call its own step method" if hasattr(board, "step") else ""
        raise TypeError(f"{lists.wrong_kind(board, 'board', expected)}{hint}")


@overload
def evolve(
    board: Same,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: str = "dead",
    kernel: str = "auto",
    threads: int | None = None,
) -> Same: ...
@overload
def evolve(
    board: Any,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: str = "dead",
    kernel: str = "auto",
    threads: int | None = None,
) -> Array: ...
def evolve(
    board: Any,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: str = "dead",
    kernel: str = "auto",
    threads: int | None = None,
) -> Any:
    """Like `step`, but leave the board alone and return a new one of the same kind and dtype.

    It also takes read-only arrays, tuples, frozen sets, and anything with `__array__`.
    """
    job = _job(generations, rule, boundary, kernel, threads)
    if isinstance(board, set | frozenset):
        live = _evolve_set(board, job)
        return frozenset(live) if isinstance(board, frozenset) else live
    source = lists.as_array(board, "board")
    if isinstance(board, list | tuple):
        _advance(source, source, job)
        return lists.new_lists(board, source)
    arrays.check_array_fits(source.shape, source.itemsize)
    result = np.empty_like(source, order="F" if source.ndim == 2 and source.flags.fnc else "C")
    _advance(source, result, job)
    return result


def _evolve_set(cells: Any, job: _Job) -> set[tuple[int, int]]:
    from ._universe import Universe

    if job.edges != DEAD_EDGES:
        raise ValueError("a set of cells is an infinite board, so boundary cannot be 'wrap'")
    universe = Universe(cells, rule=job.rule)
    universe.step(job.generations, threads=job.threads)
    return universe.cells()


def _advance(source: Array, target: Array, job: _Job) -> None:
    """Write a later generation of `source` into `target`, which may be the same array."""
    arrays.check_numeric(source)
    if source.ndim < 2 and source.shape != (0,):
        raise ValueError(f"a board needs at least 2 dimensions, but the shape is {source.shape}")
    kernel = job.kernel
    if source.ndim > 2:
        _advance_stack(source, target, job)
        return
    rule = Rule.parse(job.rule)
    if not source.size:
        return
    if kernel == "auto":
        kernel = _choose(source.shape, job.generations)
    if source.flags.fnc and target.flags.fnc:
        try:
            _advance(
                source.T,
                target.T,
                job._replace(kernel=kernel, rule=str(rule.transposed), edges=job.edges.transposed),
            )
        except ValueError:
            arrays.clean_copy(source)  # names the bad cell by its untransposed place
            raise
    elif kernel == "bitpacked":
        packed = Bitboard.borrow(len(source), source.shape[1], job.edges)
        arrays.pack_into(packed.edit(), source, job.threads)
        packed.step(job.generations, rule, job.threads)
        arrays.unpack_into(target, packed.read(), job.threads)
        packed.give_back()
    else:
        if target is not source:
            target[...] = source
        _two_pass(target, rule, kernel, job)


def _two_pass(board: Array, rule: Rule, kernel: str, job: _Job) -> None:
    threads = thread_count(job.threads, len(board)) if kernel == "parallel" else 1
    direct, left = arrays.signed_view(board), job.generations
    if (
        direct
        and (done := twopass.advance(direct[0], direct[1], left, rule, job.edges, threads)) >= 0
    ):
        while left := left - done:
            done = twopass.advance(direct[0], direct[1], left, rule, job.edges, threads)
    else:
        cells = arrays.clean_copy(board)
        _two_pass(cells, rule, kernel, job)
        board[...] = cells


def _advance_stack(source: Array, target: Array, job: _Job) -> None:
    rules = checks.stack_rules(job.rule, source.shape[:-2])
    if not source.size:
        return
    height, width = source.shape[-2:]
    if job.kernel in ("serial", "parallel"):
        cells = arrays.clean_copy(source)
        for board, rule in zip(
            cells.reshape(-1, height, width), itertools.cycle(rules), strict=False
        ):
            _two_pass(board, rule, job.kernel, job)
        target[...] = cells
    else:
        packed = arrays.pack_stack(source, job.threads)
        stacks.step_stack(packed, width, job.edges, rules, job.generations, job.threads)
        arrays.unpack_into(target, packed, job.threads)
