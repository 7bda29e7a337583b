"""`step` inside a user's own `@njit` function.

Numba calls `_compile_step` with the types of the arguments, and compiles the function that it
returns into the caller. That is the two-pass kernel of `_twopass_simd.py` with one band. Bytes of 0
and 1 under a Life-like rule with straight edges take `families/in_place.py`, which is faster. The
rule and the edges are constants, so their tables are made here, while compiling.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import TypingError, types
from numba.extending import overload

from ._convert import arrays, checks
from ._kernels.cells.halo_map import ends_at
from ._kernels.cells.strides import has_gaps
from ._kernels.cells.twopass.by_table import mark_by_table
from ._kernels.cells.twopass.by_totals import mark_by_totals
from ._kernels.cells.twopass.resolve import resolve_rows, unmark_rows
from ._kernels.cells.twopass.scratch import band_scratch, scratch_words
from ._kernels.cells.twopass.settings import EXAMPLE_SHAPE, resize, settings_for
from ._kernels.machine import numba_internals
from ._kernels.machine.heap import address_of, allocate, copy_on_stack, release
from ._kernels.machine.jit import helper
from ._model.aliases import Array, Cells
from ._model.edges import Edges
from ._model.rule import DEFAULT_RULE, Rule


class BadCell(ValueError):
    """Its arguments are a row, a column, a value and `alive`. Formatting is slow to compile."""

    def __str__(self) -> str:
        row, column, value, alive = self.args
        return str(arrays.bad_cell((row, column), value, alive))


def register(step: Callable[..., None]) -> None:
    """Let compiled code call this function."""
    options: dict[str, Any] = dict(numba_internals.options_to_skip_machine_code())
    if numba_internals.accepts_option("_nrt"):
        options["_nrt"] = False  # counting references is a sixth of a small board's time
    overload(step, jit_options=options, prefer_literal=True, strict=False)(_compile_step)
    numba_internals.notice_new_overloads()


def _compile_step(
    board: Any,
    generations: Any = 1,
    rule: Any = DEFAULT_RULE,
    boundary: Any = "dead",
    alive: Any = 1,
    kernel: Any = "auto",
    threads: Any = None,
) -> Callable[..., None]:
    dtype = _checked_dtype(board)
    if not isinstance(generations, int | types.Integer | types.Omitted):
        raise TypingError(f"generations must be an integer, not {generations}")
    if _constant(kernel, "kernel") not in ("auto", "serial") or _constant(threads) not in (None, 1):
        raise _refusal("runs on its caller's thread", "use prange over several boards")
    live = checks.live_value(_constant(alive, "alive"))
    one = arrays.signed_one(dtype, live)
    checked_rule = _checked_rule(rule)
    settings = settings_for(checked_rule, _checked_edges(boundary), EXAMPLE_SHAPE, one)
    if settings["by_totals"] and dtype.itemsize == 1 and one == 1:
        advance = _in_one_pass(settings, checked_rule)
    else:
        advance = _in_two_passes(settings)
    signed = np.dtype(f"i{dtype.itemsize}").type
    (live_cell,) = arrays.live_cell(dtype, live)
    may_have_gaps = board.layout != "C"

    @functools.partial(helper, _nrt=True)
    def step_with_runtime(board: Array, own_cells: Cells, generations: int) -> None:
        """The whole job. Copying a view and naming a bad cell need Numba's runtime."""
        if generations < 0:
            raise ValueError("generations must be 0 or more")
        cells = own_cells
        if may_have_gaps:  # a constant, which spares other boards a second of compiling
            cells = np.empty(board.shape, signed)
            _copy(own_cells, cells)

        has_work = board.size > 0 and generations > 0
        is_done = has_work and advance(cells, generations)
        if not is_done:
            # These loops are not a helper, which would take longer to compile.
            for y in range(board.shape[0]):
                for x in range(board.shape[1]):
                    if board[y, x] != 0 and board[y, x] != live_cell:
                        raise BadCell(y, x, board[y, x], live)
            if not has_work:
                return
            # No cell is bad, so one is oddly spelt, as -0.0 is.
            for y in range(board.shape[0]):
                for x in range(board.shape[1]):
                    cells[y, x] = one if board[y, x] else 0
            advance(cells, generations)

        if may_have_gaps:
            _copy(cells, own_cells)

    def step(
        board: Array,
        generations: int = 1,
        rule: Any = DEFAULT_RULE,
        boundary: Any = "dead",
        alive: Any = 1,
        kernel: Any = "auto",
        threads: Any = None,
    ) -> None:
        """The usual case, without Numba's runtime."""
        cells = board.view(signed)
        has_work = board.size > 0 and generations > 0
        needs_copy = may_have_gaps and has_gaps(cells)
        is_done = has_work and not needs_copy and advance(cells, generations)
        if not is_done:
            step_with_runtime(board, cells, generations)

    return step


# The two kernels, each with its settings built in. At a bad cell they return False, changing none.

Advance = Callable[[Cells, int], bool]


def _in_two_passes(example: Array) -> Advance:
    mark = mark_by_totals if example["by_totals"] else mark_by_table

    @helper
    def advance(board: Cells, generations: int) -> bool:
        height, width = board.shape
        words = scratch_words(board, 1)
        memory = allocate(words)
        if not memory:
            raise MemoryError("there is no memory left for a few rows of scratch")
        scratch = band_scratch(board, memory, 0)
        settings = copy_on_stack(example[0])  # of which LLVM folds the constant parts
        resize(settings, height, width)

        first_unmarked = height
        for _ in range(generations):
            first_unmarked = mark(board, 0, height, scratch, settings)
            if first_unmarked < height:
                unmark_rows(board, 0, first_unmarked, settings.one)
                break
            resolve_rows(board, 0, height, settings.one)
        release(memory, words)
        return first_unmarked == height

    return advance


def _in_one_pass(example: Array, rule: Rule) -> Advance:
    from ._kernels.families import in_place, totals

    encoded = totals.encoded(totals.as_generations(rule))

    @helper
    def advance(board: Cells, generations: int) -> bool:
        rows = in_place.rows_of(board)
        settings = copy_on_stack(example[0])
        resize(settings, rows.height, rows.width)
        down = ends_at(settings.down, 0)
        across = ends_at(settings.across, 0)
        tables = totals.tables_at(address_of(encoded, 0))
        return in_place.advance(rows, generations, down, across, tables, states=2, two_states=True)

    return advance


@helper
def _copy(source: Cells, target: Cells) -> None:
    """Numba's own assignment of arrays takes seconds to compile."""
    height, width = source.shape
    for y in range(height):
        for x in range(width):
            target[y, x] = source[y, x]


# Checking the arguments, of which only the types are known


def _refusal(limit: str, remedy: str = "call it from Python") -> Exception:
    return TypingError(f"in compiled code, fastlife.step {limit}; {remedy}")


def _constant(argument: Any, name: str = "threads") -> Any:
    """The value of an argument that was left out, or written in the call."""
    if isinstance(argument, types.Omitted):
        return argument.value
    if isinstance(argument, types.Literal):
        return argument.literal_value
    if isinstance(argument, types.BaseTuple):
        return tuple(_constant(part, name) for part in argument)
    if argument is types.none:
        return None
    if isinstance(argument, types.Type):
        remedy = "write one string or integer in the call, such as 'wrap,dead', or name a global"
        raise _refusal(f"needs a constant for {name}", remedy)
    return argument


def _checked_dtype(board: Any) -> np.dtype[Any]:
    if not isinstance(board, types.Array) or board.ndim != 2:
        raise _refusal(f"takes a 2-D array, not {board}", "for a stack, loop over its boards")
    if not isinstance(board.dtype, types.Boolean | types.Integer | types.Float):
        raise TypingError(f"cells must be bools, integers or floats, not {board.dtype}")
    if not board.mutable:
        raise _refusal("cannot step a read-only array, such as a global", "copy it")
    return np.dtype(str(board.dtype))


def _checked_rule(argument: Any) -> Rule:
    rule = Rule.parse(_constant(argument, "rule"))
    if not rule.has_truth_table:
        raise _refusal(f"takes only two-state rules on nine cells, not {rule}")
    return rule


def _checked_edges(argument: Any) -> Edges:
    boundary = _constant(argument, "boundary")
    if isinstance(boundary, str) and boundary.startswith(":"):
        raise _refusal(f"takes no grid of Golly's, such as {boundary!r}")
    return Edges.parse(boundary)
