"""`step` and `evolve`: check the arguments, normalise the board and pick a kernel.

A small board takes less time to step than its arguments take to check. So all that depends only on
the arguments, and on a board's shape, dtype and layout, is worked out once and remembered.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, get_args, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _twopass_simd as twopass
from ._convert import arrays, checks, foreign, lists
from ._convert.sparse import Sparse
from ._kernels import costs, pacing
from ._kernels.batch.runs import Stack
from ._kernels.bounded import bitpacked
from ._kernels.bounded.bitboard import bytes_needed
from ._kernels.cells.call_cache import CallCache
from ._kernels.machine import host
from ._kernels.machine.threads import thread_count
from ._kernels.machine.waiting import checking_first
from ._model.aliases import Array
from ._model.edges import DEAD_EDGES, Edges
from ._model.options import Boundary, KernelName
from ._model.rule import DEFAULT_RULE, LIFE, Rule
from ._model.task import Stepper, Task

KERNELS = get_args(KernelName)

Same = TypeVar("Same", bound=list[Any] | tuple[Any, ...] | set[Any] | frozenset[Any])

_STEPS, _EVOLUTIONS = CallCache(), CallCache()


def choose_kernel(
    shape: Sequence[int], generations: int = 1, *, dtype: DTypeLike = "uint8"
) -> KernelName:
    """The name of the kernel that `step` picks for a board or stack of this shape and dtype."""
    *stack, height, width = checks.dimensions(shape, stack=True)
    generations, shape = checks.whole(generations, "generations"), (height, width)
    task = Task(shape, np.dtype(dtype), 1, generations, LIFE, DEAD_EDGES, True)
    return "bitpacked" if stack else _choose(task, None)[0]


def _choose(task: Task, limit: int | None) -> tuple[KernelName, int]:
    """The kernel that should be quickest and that fits in memory, and how many threads help it."""
    threads = thread_count(limit, min(task.shape[0], task.size // pacing.BYTES_PER_THREAD))
    if bytes_needed(*task.shape) > host.default_budget():  # as for a huge memory map
        return "parallel", threads
    times = costs.estimates(task, threads)
    return min(times, key=times.__getitem__), threads


def step(
    board: Any,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    kernel: KernelName = "auto",
    threads: int | None = None,
) -> None:
    """Advance a board in place.

    `board` is a list of lists or a 2-D array of 0s and 1s, an array with more axes (a stack of
    boards in the last two), or a set of the live `(row, column)` cells of an infinite board. An
    array may be another library's, such as a torch tensor. `rule` is any two-state rule on nine
    cells, or for a stack a sequence with one for each board. `boundary` is "dead", "alive", "wrap",
    "reflect" or "mirror", a pair of those, "klein", or a grid of Golly's. `alive` is the value of a
    live cell. Neither `kernel` nor `threads`, an upper limit, changes the result.
    """
    stepper = _STEPS.find(board, generations, rule, boundary, alive, kernel, threads)
    if stepper is None or stepper(board):
        arguments = generations, rule, boundary, alive, kernel, threads
        check = functools.partial(_check_without_kernels, board, arguments, True)
        checking_first(check, _step, board, *arguments)


@overload
def evolve(
    board: Same,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    kernel: KernelName = "auto",
    threads: int | None = None,
) -> Same: ...
@overload
def evolve(
    board: Any,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    kernel: KernelName = "auto",
    threads: int | None = None,
) -> Array: ...
def evolve(
    board: Any,
    generations: int = 1,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    alive: float = 1,
    kernel: KernelName = "auto",
    threads: int | None = None,
) -> Any:
    """Like `step`, but leave the board alone and return a new one of the same kind and dtype.

    It also takes read-only arrays, tuples, frozen sets, and anything with `__array__`.
    """
    evolver = _EVOLUTIONS.find(board, generations, rule, boundary, alive, kernel, threads)
    if evolver is None or (result := evolver(board)) is None:
        arguments = generations, rule, boundary, alive, kernel, threads
        check = functools.partial(_check_without_kernels, board, arguments, False)
        return checking_first(check, _evolve, board, *arguments)
    return result


# All that follows runs only for a new kind of call, or when a kernel declines a board.


class _Options(NamedTuple):
    generations: int
    rule: Any  # which is checked against the board, since a stack may have one for each
    boundary: Any  # likewise, since it may name a size
    alive: float
    kernel: str
    limit: int | None


def _checked(
    generations: Any, rule: Any, boundary: Any, alive: Any, kernel: Any, threads: Any
) -> _Options:
    return _Options(
        checks.whole(generations, "generations"),
        rule,
        boundary,
        checks.live_value(alive),
        checks.choice(kernel, "kernel", KERNELS),
        checks.thread_limit(threads),
    )


def _check_without_kernels(board: Any, arguments: tuple[Any, ...], in_place: bool) -> None:
    """Raise what would otherwise be found only after a kernel had been compiled."""
    options = _checked(*arguments)
    if isinstance(board, set | frozenset):
        Sparse.of_cells(board)
    elif isinstance(board, list | tuple):
        cells = lists.from_lists(board, alive=options.alive)
        checks.stack_rules(options.rule, ())
        Edges.parse(options.boundary, (cells.shape[0], cells.shape[1]))
        if in_place:
            lists.check_in_place(board)
    else:
        arrays.check_cells(foreign.read(board), options.alive)


def _step(board: Any, *arguments: Any) -> None:
    options, cells = _checked(*arguments), board
    stepper: Stepper
    if isinstance(board, list):
        stepper = functools.partial(lists.step_lists, options.alive, _for_list_cells(options))
    elif isinstance(board, set):
        stepper = _for_sets(options, True)
    elif (cells := foreign.shared(board)) is not None:
        stepper = _for_arrays(cells, options, True)
    else:
        expected = "a list of lists, an array or a set to be stepped in place"
        hint = "; call its own step method" if hasattr(board, "step") else ""
        raise TypeError(f"{lists.wrong_kind(board, 'board', expected)}{hint}")
    if stepper(cells):
        _advance_a_copy(cells, cells, options)
    if cells is board:
        _STEPS.add(stepper, board, *arguments)


def _evolve(board: Any, *arguments: Any) -> Any:
    options = _checked(*arguments)
    evolver: Callable[[Any], Any] | None = None
    if isinstance(board, set | frozenset):
        evolver = _for_sets(options, False)
    elif isinstance(board, list | tuple):
        evolver = functools.partial(lists.evolve_lists, options.alive, _for_list_cells(options))
    if evolver:
        later = evolver(board)
        _EVOLUTIONS.add(evolver, board, *arguments)
        return later

    foreign.warn_of_own_settings(board, options.rule, options.boundary)
    cells = lists.as_array(board, "board")
    arrays.check_array_fits(cells.shape, cells.itemsize)
    stepper = _for_arrays(cells, options, False)
    empty = functools.partial(
        np.empty, cells.shape, cells.dtype, "F" if cells.ndim == 2 and cells.flags.fnc else "C"
    )
    if stepper(result := empty(), cells):
        _advance_a_copy(result, cells, options)
    if cells is board:
        _EVOLUTIONS.add(lambda b: None if stepper(new := empty(), b) else new, board, *arguments)
    return result


def _for_arrays(array: Array, options: _Options, in_place: bool) -> Stepper:
    """What to do with any array of this shape, dtype and layout."""
    shape, dtype, flags = array.shape, array.dtype, array.flags
    arrays.check_numeric(dtype)
    if len(shape) < 2 and shape != (0,):
        raise ValueError(f"a board needs at least 2 dimensions, but the shape is {shape}")
    rules = checks.stack_rules(options.rule, shape[:-2])
    form = arrays.signed_form(dtype, options.alive)
    edges = Edges.parse(options.boundary, shape[-2:] if len(shape) > 1 else (0, 0))
    if not array.size:
        return lambda *_: False
    if len(shape) > 2:
        return functools.partial(_advance_stack, rules, edges, options)
    contiguous = flags.c_contiguous or (flags.f_contiguous and edges.can_transpose)
    if not (form and flags.aligned and contiguous and (flags.writeable or not in_place)):
        return lambda *_: True
    task = Task(shape, dtype, form[1], options.generations, rules[0], edges, in_place)
    if flags.c_contiguous:
        return _stepper(task, options.kernel, options.limit)
    transposed = _stepper(task.transposed, options.kernel, options.limit)
    return lambda *boards: transposed(*(board.T for board in boards))


@functools.lru_cache(maxsize=256)
def _stepper(task: Task, kernel: str, limit: int | None) -> Stepper:
    threads = thread_count(limit, task.shape[0])
    if kernel == "auto":
        kernel, threads = _choose(task, limit)
    if kernel == "bitpacked" or not task.generations:  # which checks cells without marking them
        return bitpacked.stepper(task, limit)
    return twopass.stepper(task, threads if kernel == "parallel" else 1)


def _advance_clean(cells: Array, options: _Options) -> None:
    """Step a contiguous array of 0s and 1s."""
    if _for_arrays(cells, options._replace(alive=1), True)(cells):
        raise MemoryError("there is no memory left for a few rows of scratch")


def _advance_a_copy(board: Array, source: Array, options: _Options) -> None:
    """For layouts that kernels cannot take, odd spellings such as -0.0, and naming a bad cell."""
    arrays.check_writable(board)
    _advance_clean(cells := arrays.clean_copy(source, 0, options.alive), options)
    arrays.fill(board, cells, options.alive)


def _for_list_cells(options: _Options) -> Callable[[Array], None]:
    """What to do with the cells that lists are read into."""
    steppers = functools.lru_cache(maxsize=8)(
        lambda shape: _for_arrays(np.empty(shape, np.int8), options._replace(alive=1), True)
    )

    def advance(cells: Array) -> None:
        if steppers(cells.shape)(cells):
            _advance_clean(cells, options)

    return advance


def _advance_stack(
    rules: Sequence[Rule],
    edges: Edges,
    options: _Options,
    stack: Array,
    source: Array | None = None,
) -> None:
    (generations, _, _, alive, kernel, limit), (height, width) = options, stack.shape[-2:]
    source = stack if source is None else source
    arrays.check_writable(stack)
    foreign.warn_of_channels(stack.shape)
    if kernel in ("serial", "parallel"):
        cells = arrays.clean_copy(source, 0, alive)
        for board, rule in zip(
            cells.reshape(-1, height, width), itertools.cycle(rules), strict=False
        ):
            _advance_clean(board, options._replace(rule=str(rule)))
        arrays.fill(stack, cells, alive)
    else:
        packed = arrays.pack_stack(source, limit, alive)
        Stack(packed, width, edges, rules, limit).step(generations)
        arrays.unpack_into(stack, packed, limit, alive)


def _for_sets(options: _Options, in_place: bool) -> Callable[[Any], Any]:
    from ._patterns.of_sets import advance_set

    if (edges := Edges.parse(options.boundary)) != DEAD_EDGES or options.boundary[0] == ":":
        raise ValueError(f"a set of cells is an infinite board, so boundary cannot be '{edges}'")
    if options.alive != 1:
        raise ValueError("a set holds the places of live cells and no values, so alive must be 1")
    rule = Rule.parse(options.rule)
    return functools.partial(advance_set, options.generations, rule, options.limit, in_place)
