"""The `bitpacked` kernel: pack the cells into bits, step the bits, and unpack them."""

import math

import numpy as np

from fastlife._convert import arrays
from fastlife._kernels.batch.runs import SlicedStack
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.bitboard import Bitboard, bytes_needed
from fastlife._kernels.bounded.one_pass import OnePass
from fastlife._kernels.bounded.small import array_stepper, fits_bands
from fastlife._kernels.cells import packing
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine import host
from fastlife._model.aliases import Array, Words
from fastlife._model.errors import UnexpectedCell
from fastlife._model.task import Task

from . import common
from .base import Backend, SourceToTarget

# Nanoseconds for a call, and for a generation.
_SMALL_CALL_COST = 100
_ONE_PASS_CALL_COST = 2500
_CALL_COST = 12_000
_GENERATION_COST = 60
_BANDED_GENERATION_COST = 20
# For 64 cells: packing and unpacking them, moving them to bands and back, and a generation.
_PACKING_COST = 0.4
_BANDING_COST = 1.2
_LIFE_LIKE_COST = 0.5
_ANY_RULE_COST = 3
# And for each byte of 64 cells that are packed and unpacked.
_FROM_CACHE_COST = 1.6
_FROM_MEMORY_COST = 4.5
_SCATTERED_CELL_COST = 0.3  # for a cell that is apart from its row's others

_SURELY_CYCLING = 10_000  # generations, after which most boards are in a cycle, which is skipped


def _takes_one_pass(task: Task) -> bool:
    return task.generations == 1 and task.edges.is_straight


def _board_cost(task: Task) -> float:
    """Packing, stepping and unpacking one board on one thread."""
    per_byte = _FROM_CACHE_COST if task.nbytes <= packing.CACHED_BYTES else _FROM_MEMORY_COST
    converting = common.words(task) * (_PACKING_COST + per_byte * task.dtype.itemsize)
    if task.order != "C":
        converting += _SCATTERED_CELL_COST * math.prod(task.board_shape)
    per_word = _LIFE_LIKE_COST if task.rule.is_life_like else _ANY_RULE_COST
    generations = min(task.generations, _SURELY_CYCLING)
    is_banded = fits_bands(*task.board_shape, task.edges)
    overhead = _BANDED_GENERATION_COST if is_banded else _GENERATION_COST
    return converting + generations * (overhead + per_word * common.words(task))


class Bitpacked(SourceToTarget):
    """One board. Packing takes time, which a large board or a long run repays."""

    kernel = "bitpacked"

    @classmethod
    def supports(cls, task: Task) -> bool:
        return common.is_plain_board(task)

    @classmethod
    def cost(cls, task: Task) -> float:
        if not task.resident and bytes_needed(*task.board_shape) > host.default_budget():
            return math.inf  # as for a huge memory map
        call = _ONE_PASS_CALL_COST if _takes_one_pass(task) else _CALL_COST
        threads = common.useful_threads(task)
        if threads > 1:
            call += common.LAUNCH_COST * (1 if _takes_one_pass(task) else 2)
        return common.COMPILING_COST + call + _board_cost(task) / threads

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._signed = np.dtype(f"i{task.dtype.itemsize}")
        self._one = arrays.signed_one(task.dtype, task.alive)
        self._one_pass = None
        if _takes_one_pass(task):
            self._one_pass = OnePass(task, self._one, common.useful_threads(task))

    def _advance(self, source: Array, target: Array) -> None:
        task = self.task
        in_place = source is target
        source = source.view(self._signed)
        target = source if in_place else target.view(self._signed)
        height, width = task.shape
        bits = Bitboard.borrow(height, width, task.edges)
        if self._one_pass:
            self._one_pass.run(bits, source, target)
        else:
            if not packing.pack(source, self._one, bits.edit(), task.thread_limit):
                raise UnexpectedCell
            bits.step(task.generations, task.rule, task.thread_limit)
            packing.unpack(target, self._one, bits.read(), task.thread_limit)
        bits.give_back()

    @classmethod
    def board(cls, task: Task) -> Bitboard:
        return Bitboard(*task.board_shape, task.edges)


class BitpackedSmall(Backend):
    """A small board, for which one call of one kernel does all three."""

    kernel = "bitpacked"

    @classmethod
    def supports(cls, task: Task) -> bool:
        if not common.is_plain_board(task) or task.generations >= tuning.LOOK_FOR_CYCLES:
            return False
        return fits_bands(*task.board_shape, task.edges)

    @classmethod
    def cost(cls, task: Task) -> float:
        converting = _BANDING_COST * common.words(task)
        return common.COMPILING_COST + _SMALL_CALL_COST + converting + _board_cost(task)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        one = arrays.signed_one(task.dtype, task.alive)
        self._run = array_stepper(task, one, rule_table(task.rule))
        if task.rule.is_life:  # which has its own gates already
            self.step = self._run  # type: ignore[method-assign]

    def step(self, cells: Array) -> None:
        task = self.task
        rule_table(task.rule, loops.BANDS, task.generations * 64 * common.words(task))
        self._run(cells)


class BitpackedStack(SourceToTarget):
    """A stack, with a board in each bit of a vector."""

    kernel = "bitpacked"

    @classmethod
    def supports(cls, task: Task) -> bool:
        return task.is_stack and all(rule.has_truth_table for rule in set(task.rules))

    @classmethod
    def cost(cls, task: Task) -> float:
        return _CALL_COST + math.prod(task.shape[:-2]) * _board_cost(task)

    def _advance(self, source: Array, target: Array) -> None:
        task = self.task
        packed = arrays.pack_stack(source, task.thread_limit, task.alive, task.rules)
        self.stack(task, packed).step(task.generations)
        arrays.unpack_into(target, packed, task.thread_limit, task.alive)

    @classmethod
    def stack(cls, task: Task, packed: Words) -> SlicedStack:
        return SlicedStack(packed, task.shape[-1], task.edges, task.rules, task.thread_limit)
