"""Back ends that bring an array to a form that another back end takes."""

import math

import numpy as np

from fastlife._convert import arrays, states
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.machine import host
from fastlife._model.aliases import Array
from fastlife._model.task import Task

from .base import Backend, SourceToTarget, candidates, choose
from .resident import ResidentBoard

# Nanoseconds to check and copy an array, and to copy it back: for the call, and for each cell.
_COPY_CALL_COST = 15_000
_COPY_CELL_COST = 1.5


def _has_backend(task: Task) -> bool:
    return any(candidates(task))


def _least_cost(task: Task) -> float:
    return choose(task).cost(task)


class NothingToDo(Backend):
    """No cells, or no generations. The cells are only checked."""

    @classmethod
    def supports(cls, task: Task) -> bool:
        return not (task.cell_count and task.generations)

    @classmethod
    def cost(cls, task: Task) -> float:
        return -math.inf

    def step(self, cells: Array) -> None:
        if cells.size:
            arrays.check_cells(cells, self.task.alive, self.task.states)

    def evolve(self, cells: Array) -> Array:
        self.step(cells)
        return cells.copy("A")

    @classmethod
    def board(cls, task: Task) -> ResidentBoard:
        if task.rule.family:
            return super().board(task)
        return Bitboard(*task.board_shape, task.edges)


class Transposed(Backend):
    """A board in Fortran order is the transpose of one in C order, so it needs no copy."""

    @classmethod
    def supports(cls, task: Task) -> bool:
        can_transpose = task.rule.has_truth_table and task.edges.can_transpose
        return task.order == "F" and can_transpose and _has_backend(task.transposed)

    @classmethod
    def cost(cls, task: Task) -> float:
        return _least_cost(task.transposed)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._backend = choose(task.transposed)(task.transposed)

    def step(self, cells: Array) -> None:
        self._backend.step(cells.T)

    def evolve(self, cells: Array) -> Array:
        return self._backend.evolve(cells.T).T


class OnACopy(SourceToTarget):
    """Any array, by way of a contiguous copy with a byte for each cell.

    Making the copy forgives odd spellings, such as -0.0, and names any cell that is really bad.
    """

    @classmethod
    def supports(cls, task: Task) -> bool:
        return not task.is_stack and task != task.on_bytes and _has_backend(task.on_bytes)

    @classmethod
    def cost(cls, task: Task) -> float:
        if arrays.copy_bytes(task.cell_count) > host.memory():
            return math.inf
        return _COPY_CALL_COST + _COPY_CELL_COST * task.cell_count + _least_cost(task.on_bytes)

    def _advance(self, source: Array, target: Array) -> None:
        copy = arrays.clean_copy(source, 0, self.task.alive, self.task.states)
        self._step_copy(copy, self.task.on_bytes)
        arrays.fill(target, copy.view(np.uint8), self.task.alive)

    def _step_copy(self, copy: Array, task: Task) -> None:
        choose(task)(task).step(copy)


class BoardByBoard(OnACopy):
    """A stack that no back end takes whole. It is copied, so that a bad cell changes no board."""

    @classmethod
    def supports(cls, task: Task) -> bool:
        return task.is_stack

    @classmethod
    def cost(cls, task: Task) -> float:
        return math.inf  # a last resort

    def _step_copy(self, copy: Array, task: Task) -> None:
        states.check_each_board(copy.view(np.uint8), task.rules)
        boards = copy.reshape(-1, *task.board_shape)
        for n, board in enumerate(boards):
            super()._step_copy(board, task.for_board(n))


class CountForEach(OnACopy):
    """A stack with a count of generations for each board. It is not chosen by its cost.

    The boards whose counts have a 1 in some binary place take that power of two together. So there
    are few calls, however many counts differ. Under noise, each board goes by itself.
    """

    def __init__(self, task: Task, counts: list[int]) -> None:
        super().__init__(task)
        self._counts = np.array(counts, object)

    def _step_copy(self, copy: Array, task: Task) -> None:
        states.check_each_board(copy.view(np.uint8), task.rules)
        boards = copy.reshape(len(self._counts), *task.board_shape).view(np.uint8)
        if task.draws:
            for n, count in enumerate(self._counts):
                super()._step_copy(boards[n], task.for_board(n)._replace(generations=count))
            return
        for place in range(task.generations.bit_length()):
            chosen = np.flatnonzero((self._counts >> place) & 1)
            if not chosen.size:
                continue
            some = boards[chosen]
            rules = task.rules if len(task.rules) == 1 else tuple(task.rules[n] for n in chosen)
            part = task._replace(shape=some.shape, generations=1 << place, rules=rules)
            super()._step_copy(some, part._replace(dtype=some.dtype))
            boards[chosen] = some
