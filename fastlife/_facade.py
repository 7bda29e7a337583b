"""`step` and `evolve`: check the arguments, choose a kernel by the size of the board, and run it.

Each kernel is a back end (see `_backends`) that says what a task would cost, and the cheapest wins:

    serial      cells × generations
    parallel    cells × generations / threads, plus waking the threads twice a generation
    bitpacked   a small part of that, plus packing the cells into bits and back

So one generation of a small board is serial, of a larger one parallel, and of a huge one
bit-packed. The longer the run, and the wider the cells, the sooner packing pays.

A small board is stepped in less time than its arguments take to check. So a `CallCache` remembers
the outcome of checking and choosing, and a call like a recent one goes straight to its kernel.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeVar, cast, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _backends, _containers, _in_numba
from ._convert import arrays, checks, foreign, gpu_arrays, lists
from ._convert.gpu_arrays import GpuArray
from ._convert.options import Options
from ._kernels.cells.call_cache import CallCache
from ._kernels.machine.waiting import check_before_compiling
from ._model.aliases import Array
from ._model.edges import DEAD_EDGES
from ._model.errors import UnexpectedCell
from ._model.options import Boundary, KernelName
from ._model.rule import DEFAULT_RULE, LIFE, RuleLike
from ._model.task import Task
from ._noise import Noise, draws_of, move_on
from ._progress import pieces, progress_bar

Same = TypeVar("Same", bound=list[Any] | tuple[Any, ...] | set[Any] | frozenset[Any])

Generations = int | Sequence[int] | Array  # a stack may have a count for each board

_STEPS = CallCache()
_EVOLUTIONS = CallCache()

_LEAST_PIECE = 64  # generations between two moves of a progress bar, which repay packing the cells


def _advance(board: Any, arguments: tuple[Any, ...], noise: Any, in_place: bool) -> Any:
    """Check, choose and run."""
    options = Options.checked(*arguments)
    if on_gpu := gpu_arrays.to_advance(board, in_place):
        return _advance_on_gpu(on_gpu, options, noise)
    cells = _to_step(board) if in_place else _to_evolve(board, options)
    if noise is not None:
        boards = math.prod(cells.shape[:-2]) if isinstance(cells, np.ndarray) else 1
        is_bounded = not isinstance(cells, set | frozenset)
        options = options._replace(draws=draws_of(noise, boards, bounded=is_bounded))

    with check_before_compiling(functools.partial(options.check_cells, cells, in_place)):
        stepper = _choose(cells, options, in_place)
        run = stepper.step if in_place else stepper.evolve
        try:
            result = run(cells)
        except UnexpectedCell:
            careful = _backends.OnACopy(options.task(cells, in_place))
            result = (careful.step if in_place else careful.evolve)(cells)

    move_on(noise, options.generations)
    # A cached call converts nothing, makes no draws, and would not see a change to a rule's file.
    if cells is board and noise is None and not options.reads_a_file:
        (_STEPS if in_place else _EVOLUTIONS).add(run, board, *arguments)
    return result


def _advance_on_gpu(array: GpuArray, options: Options, noise: Any) -> Any:
    """Step an array where it is, and return it."""
    if options.kernel not in ("auto", "cuda"):
        raise ValueError(f"the array is on a GPU, where kernel {options.kernel!r} cannot step it")
    if options.counts is not None:
        raise ValueError("the GPU takes one count of generations for a whole stack")
    options = options._replace(kernel="cuda", draws=draws_of(noise))
    _backends.Cuda(options.task(array.stand_in, in_place=False)).step_where_it_is(array)
    move_on(noise, options.generations)
    return array.owner


def _advance_with_bar(board: Any, arguments: tuple[Any, ...], noise: Any, in_place: bool) -> Any:
    """`_advance`, a part of the run at a time."""
    options = Options.checked(*arguments)
    _, *others = arguments
    with progress_bar(options.generations, "gen", visible=True) as report:
        for piece in pieces(options.generations, report, least=_LEAST_PIECE):
            later = _advance(board, (options.generations_in(piece), *others), noise, in_place)
            board = board if in_place else later
            report(piece.stop - piece.start)
    return board


def _choose(cells: Any, options: Options, in_place: bool) -> Any:
    """The object whose `step` and `evolve` should be quickest for these cells."""
    if options.counts is not None:
        counts = options.count_for_each(cells)
        return _backends.CountForEach(options.task(cells, in_place), counts)
    if isinstance(cells, set | frozenset):
        return _containers.Sets(options)
    if isinstance(cells, list | tuple):
        return _containers.Lists(options)
    task = options.task(cells, in_place)
    backend = _backends.choose(task)
    return backend(task)


def _to_step(board: Any) -> Any:
    """A list or a set as it is, and anything else as an array on its own memory."""
    if isinstance(board, list | set):
        return board
    array = foreign.shared(board)
    if array is None:
        expected = "a list of lists, an array or a set to be stepped in place"
        hint = "; call its own step method" if hasattr(board, "step") else ""
        raise TypeError(f"{lists.wrong_kind(board, 'board', expected)}{hint}")
    return array


def _to_evolve(board: Any, options: Options) -> Any:
    """Python's own containers as they are, and anything else as an array to be read."""
    if isinstance(board, list | tuple | set | frozenset):
        return board
    foreign.check_own_settings(board, options.rule, options.boundary)
    array = lists.as_array(board, "board")
    arrays.check_array_fits(array.shape, array.itemsize)
    return array


def choose_kernel(
    shape: Sequence[int], generations: int = 1, *, dtype: DTypeLike = "uint8"
) -> KernelName:
    """The name of the kernel that `step` picks for a board or stack of this shape and dtype."""
    sides = tuple(max(1, side) for side in checks.dimensions(shape, stack=True))
    generations = max(1, checks.whole(generations, "generations"))
    task = Task(sides, generations, (LIFE,), DEAD_EDGES, dtype=np.dtype(dtype))
    backend = _backends.choose(task)
    if backend is _backends.OnACopy:
        backend = _backends.choose(task.on_bytes)
    return cast(KernelName, backend.kernel)


def step(
    board: Any,
    generations: Generations = 1,
    *,
    rule: RuleLike | Sequence[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    noise: Noise | None = None,
    kernel: KernelName = "auto",
    threads: int | None = None,
    progress: bool = False,
) -> None:
    """Advance a board in place.

    `board` is a list of lists or a 2-D array of 0s and 1s, an array with more axes (a stack of
    boards in the last two), or a set of the live `(row, column)` cells of an infinite board. An
    array may be another library's, such as a torch tensor, and one on a GPU is stepped there.

    `rule` is a spelling, a name or a .rule file, or for a stack a sequence with one for each board.
    If it has more states, so do the cells. A stack may also have a count of `generations` for each
    board. `boundary` is "dead", "alive", "wrap", "reflect" or "mirror", a pair of those, "klein",
    or a grid of Golly's. `alive` is the value of a live cell. `noise` is a `Noise`, which adds
    chance. Neither `kernel` nor `threads`, an upper limit, changes the result. `progress` shows a
    bar. A function that is compiled with Numba may call this too.
    """
    find = _STEPS.find  # Python takes longer to call an attribute than a local
    run = find(board, generations, rule, boundary, alive, kernel, threads)
    if run is not None and noise is None and not progress:
        try:
            run(board)
            return
        except UnexpectedCell:
            pass  # `_advance` will name the cell
    arguments = generations, rule, boundary, alive, kernel, threads
    (_advance_with_bar if progress else _advance)(board, arguments, noise, in_place=True)


_in_numba.register(step)


@overload
def evolve(
    board: Same,
    generations: Generations = 1,
    *,
    rule: RuleLike | Sequence[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    noise: Noise | None = None,
    kernel: KernelName = "auto",
    threads: int | None = None,
    out: None = None,
    progress: bool = False,
) -> Same: ...
@overload
def evolve(
    board: Any,
    generations: Generations = 1,
    *,
    rule: RuleLike | Sequence[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    noise: Noise | None = None,
    kernel: KernelName = "auto",
    threads: int | None = None,
    out: Array | None = None,
    progress: bool = False,
) -> Array: ...
def evolve(
    board: Any,
    generations: Generations = 1,
    *,
    rule: RuleLike | Sequence[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    noise: Noise | None = None,
    kernel: KernelName = "auto",
    threads: int | None = None,
    out: Array | None = None,
    progress: bool = False,
) -> Any:
    """Like `step`, but leave the board alone and return a new one of the same kind and dtype.

    It also takes read-only arrays, tuples, frozen sets, and anything with `__array__`. If `out` is
    given, that array receives the cells, and is returned.
    """
    find = _EVOLUTIONS.find
    run = find(board, generations, rule, boundary, alive, kernel, threads)
    if run is not None and out is None and noise is None and not progress:
        try:
            return run(board)
        except UnexpectedCell:
            pass  # `_advance` will name the cell
    arguments = generations, rule, boundary, alive, kernel, threads
    if out is not None:
        Options.checked(*arguments).check_out(board, out)
    later = (_advance_with_bar if progress else _advance)(board, arguments, noise, in_place=False)
    if out is None:
        return later
    out[...] = later  # only now, so that a bad cell leaves it alone
    return out
