"""The back end for noise. It neither sleeps nor skips cycles, and any `kernel=` allows it."""

import math
from typing import cast

from fastlife._convert import arrays
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.cells.bits import as_bytes, copy_rows
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine.signals import uninterrupted
from fastlife._kernels.noise import picking, stepping
from fastlife._kernels.noise.stacks import NoisyStack
from fastlife._model.aliases import Array, Rows
from fastlife._model.draws import Draws
from fastlife._model.task import Task

from .base import SourceToTarget, choose
from .resident import ResidentBoard


class Noisy(SourceToTarget):
    """A board or a stack of any dtype and layout, by way of a packed copy."""

    speciality = "noise"

    @classmethod
    def supports(cls, task: Task) -> bool:
        return True

    @classmethod
    def cost(cls, task: Task) -> float:
        return math.inf  # it has no rival

    def _advance(self, source: Array, target: Array) -> None:
        task = self.task
        if not task.cell_count:
            return
        if task.kernel == "serial":
            task = task._replace(thread_limit=1)
        if task.rule.has_truth_table and not task.is_stack:  # which needs no further copy
            bits = Bitboard.borrow(*task.board_shape, task.edges)
            arrays.pack_into(bits.edit(), source, task.thread_limit, task.alive)
            _run(bits, task)
            arrays.unpack_into(target, bits.read(), task.thread_limit, task.alive)
            bits.give_back()
            return
        packed = arrays.pack_stack(source, task.thread_limit, task.alive, task.rules)
        if stack := self.stack(task, packed):
            stack.step(task.generations)
        else:
            for n, rows in enumerate(packed):
                _step_alone(rows, task.for_board(n))
        arrays.unpack_into(target, packed, task.thread_limit, task.alive)

    @classmethod
    def stack(cls, task: Task, packed: Rows) -> NoisyStack | None:
        if not all(rule.has_truth_table for rule in set(task.rules)):
            return None
        return NoisyStack(task, packed, cast(Draws, task.draws))

    @classmethod
    def advance(cls, board: ResidentBoard, task: Task, sampler: Sampler | None = None) -> int:
        rule, thread_limit = task.rule, task.thread_limit
        draws = cast(Draws, task.draws)
        if not task.cell_count:
            return board.advance(task.generations, rule, thread_limit)
        if isinstance(board, Bitboard):
            rows = board.edit_in_rows()
            return stepping.advance_rows(rows, task.generations, rule, draws, thread_limit, sampler)
        if sampler:
            return 0

        # Any other board takes a generation in its own way, and is then edited.
        _, width = task.shape
        before = as_bytes(board.read(), width).copy()
        with uninterrupted():
            done = board.advance(1, rule, thread_limit)
            if done:
                after = picking.with_noise(
                    before, as_bytes(board.read(), width), draws, thread_limit
                )
                copy_rows(board.edit(), after, width)
        return done


def _step_alone(rows: Rows, task: Task) -> None:
    _, width = task.shape
    plain = task.on_bytes._replace(kernel="auto", resident=True, draws=None)
    board = choose(plain).board(plain)
    copy_rows(board.edit(), rows, width)
    _run(board, task)
    copy_rows(rows, board.read(), width)


def _run(board: ResidentBoard, task: Task) -> None:
    while task.generations:
        done = Noisy.advance(board, task)
        draws = cast(Draws, task.draws).later(done)
        task = task._replace(generations=task.generations - done, draws=draws)
