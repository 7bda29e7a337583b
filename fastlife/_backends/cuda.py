"""The `cuda` kernel, which is never chosen unless it is asked for, or the cells are on a GPU."""

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from fastlife._convert import arrays
from fastlife._convert.gpu_arrays import GpuArray
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.counting import Sampler
from fastlife._model.aliases import Array
from fastlife._model.task import Task

from .base import SourceToTarget
from .resident import ResidentBoard

if TYPE_CHECKING:
    from fastlife._kernels.gpu.card import Stream
    from fastlife._kernels.gpu.stacks import GpuStack


def check(task: Task) -> None:
    """Refuse, by name, whatever the GPU cannot do. Then make sure that there is one."""
    if task.draws:
        raise ValueError("the GPU takes no noise")
    if len(set(task.rules)) > 1:
        raise ValueError("the GPU takes one rule for a whole stack")
    if any(rule.family for rule in task.rules):
        raise ValueError(f"the GPU takes only two-state rules on nine cells, not {task.rule}")
    if not all(axis.wraps or axis.kind == "dead" for axis in (task.edges.down, task.edges.across)):
        raise ValueError(f"the GPU takes only dead and wrapped edges, not boundary '{task.edges}'")
    from fastlife._kernels.gpu import card

    card.require_card()


class Cuda(SourceToTarget):
    """A board or a stack. One on the host is packed there, and only its bits cross to the card."""

    kernel = "cuda"
    speciality = "cuda"

    @classmethod
    def supports(cls, task: Task) -> bool:
        return True  # `check` gives a better reason than "no"

    @classmethod
    def cost(cls, task: Task) -> float:
        return math.inf  # it has no rival

    def __init__(self, task: Task) -> None:
        check(task)
        super().__init__(task)

    def _advance(self, source: Array, target: Array) -> None:
        from fastlife._kernels.gpu import card

        task = self.task
        if not task.cell_count:
            return
        number = card.current()
        with card.using(number) as stream:
            stack = self._borrow(number)
            packed = arrays.pack_stack(source, task.thread_limit, task.alive, task.rules)
            stack.upload(packed, stream)
            self._run(stack, stream)
            stack.download(packed, stream)
        stack.give_back()
        arrays.unpack_into(target, packed, task.thread_limit, task.alive)

    def step_where_it_is(self, array: GpuArray) -> None:
        """Advance an array that is on a GPU, or name a bad cell and change none."""
        from fastlife._kernels.gpu import card
        from fastlife._kernels.gpu.packing import Cells

        task = self.task
        if not task.cell_count:
            return
        array.check_writable()
        form = arrays.signed_form(task.dtype, task.alive)
        if form is None:
            raise TypeError(f"the GPU takes no cells of dtype {task.dtype}")
        negative_zero = np.array(-0.0, np.float64).astype(task.dtype).view(form.dtype).item()
        cells = Cells(array.address, *array.three_strides, form.one, negative_zero)
        number = card.holding(array.address)
        with card.using(number, array.stream) as stream:
            stack = self._borrow(number)
            if bad := stack.pack(cells, task.dtype.itemsize, stream):
                index, bits = bad
                place = tuple(map(int, np.unravel_index(index, task.shape)))
                shown_as = np.uint8 if task.dtype == bool else task.dtype
                raise arrays.bad_cell(place, form.dtype.type(bits).view(shown_as), task.alive)
            self._run(stack, stream)
            stack.unpack(cells, task.dtype.itemsize, stream)
        stack.give_back()

    def _borrow(self, number: int) -> "GpuStack":
        from fastlife._kernels.gpu.stacks import GpuStack
        from fastlife._kernels.gpu.stepping import Grid

        *stack, height, width = self.task.shape
        return GpuStack.borrow(number, Grid.of(math.prod(stack), height, width))

    def _run(self, stack: "GpuStack", stream: "Stream") -> None:
        left = self.task.generations
        while left:
            left -= stack.advance(left, self.task.rule, self.task.edges, stream)

    @classmethod
    def advance(cls, board: ResidentBoard, task: Task, sampler: Sampler | None = None) -> int:
        check(task)
        if not task.cell_count:
            return board.advance(task.generations, task.rule, task.thread_limit)
        if sampler:
            return 0
        from fastlife._kernels.gpu.layout import OnGpu

        layout = cast(Bitboard, board).use_layout(OnGpu)
        return layout.advance(task.generations, task.rule, task.thread_limit)
