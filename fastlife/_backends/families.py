"""The back ends for Generations, Larger than Life and rule tables.

They are the only ways to run those rules, so any value of `kernel=` allows them. `Narrowed` lends
one to Life-like rules. Their kernels are imported when they are first needed.
"""

from fastlife._model.aliases import Array
from fastlife._model.errors import UnexpectedCell
from fastlife._model.task import Task

from . import common
from .base import Backend, SourceToTarget
from .resident import ResidentBoard, as_rows

# Nanoseconds for a call, for copying a cell in and out, and for a generation of a cell.
_CALL_COST = 20_000
_COPY_COST = 0.15
_CELL_COST = 0.04
# And in place: for narrowing a byte and widening it, and for a generation of a row and of a cell.
_NARROWING_COST = 0.012
_IN_PLACE_ROW_COST = 2
_IN_PLACE_CELL_COST = 0.05

_MOST_NARROWED_CELLS = 256 * 256  # a larger copy would leave the cache
_MOST_IN_PLACE = 1 << 28  # cell updates in a call of several generations, which Ctrl-C waits for


def _holds_integers(task: Task) -> bool:
    """Whether a task is for one board, of integers in this processor's order."""
    is_one_board = not task.is_stack and task.cell_count > 0
    are_integers = task.dtype.kind in "iu" and task.dtype.isnative and task.alive == 1
    return is_one_board and are_integers


def _is_brief(task: Task) -> bool:
    """Whether a task's array and edges suit `in_place`, which takes the whole run in one call."""
    height, width = task.board_shape
    updates = (height + 4) * (width + 64)  # with about what halos and the ends of rows add
    is_short = task.generations == 1 or task.generations * updates <= _MOST_IN_PLACE
    return _holds_integers(task) and is_short and task.order == "C" and task.edges.is_straight


class GenerationsInPlace(Backend):
    """A few generations of a simple rule such as Brian's Brain, in a single call."""

    @classmethod
    def supports(cls, task: Task) -> bool:
        if not (_is_brief(task) and task.rule.family):
            return False
        from fastlife._kernels.families import totals

        return totals.supports(task.rule.family)

    @classmethod
    def cost(cls, task: Task) -> float:
        narrowing = _NARROWING_COST * task.nbytes if task.dtype.itemsize > 1 else 0
        generation = _IN_PLACE_ROW_COST * task.shape[0] + _IN_PLACE_CELL_COST * task.cell_count
        return narrowing + generation * task.generations

    def __init__(self, task: Task) -> None:
        from fastlife._kernels.families import narrowing

        super().__init__(task)
        self._run = narrowing.stepper(task)

    def step(self, cells: Array) -> None:
        self._run(cells)


class Narrowed(GenerationsInPlace):
    """The same for a Life-like rule, on a small board of wide integers such as NumPy's default."""

    kernel = "serial"

    @classmethod
    def supports(cls, task: Task) -> bool:
        is_small_and_wide = task.dtype.itemsize > 1 and task.cell_count <= _MOST_NARROWED_CELLS
        return is_small_and_wide and _is_brief(task) and task.rule.is_life_like

    @classmethod
    def cost(cls, task: Task) -> float:
        return common.COMPILING_COST + super().cost(task)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.step = self._run  # type: ignore[method-assign]


class OtherFamilies(SourceToTarget):
    """One board under any of those rules, by way of a `Byteboard`."""

    @classmethod
    def supports(cls, task: Task) -> bool:
        return _holds_integers(task) and task.rule.family is not None

    @classmethod
    def cost(cls, task: Task) -> float:
        copying = _COPY_COST * task.nbytes
        return _CALL_COST + copying + _CELL_COST * task.cell_count * common.generations(task)

    def _advance(self, source: Array, target: Array) -> None:
        from fastlife._kernels.families.byteboard import Byteboard

        task = self.task
        if source.view(f"u{source.itemsize}").max() >= task.rule.states:
            raise UnexpectedCell
        thread_limit = 1 if task.kernel == "serial" else task.thread_limit
        board = Byteboard.borrow(task.board_shape, task.rule, task.edges)
        board.edit()[:] = source
        left = task.generations
        while left:
            left -= board.advance(left, task.rule, thread_limit)
        target[:] = board.read()
        board.give_back()

    @classmethod
    def board(cls, task: Task) -> ResidentBoard:
        from fastlife._kernels.families.byteboard import Byteboard

        return as_rows(Byteboard(task.board_shape, task.rule, task.edges), task)
