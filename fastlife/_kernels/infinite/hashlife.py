"""The HashLife engine: an infinite plane as a quadtree. It is good for regular patterns.

`quadtree.nodes` explains the data structure, and `jumps` the algorithm. This module sets up a
jump, which is an advance by any number of generations at once. It carries the jump on from call to
call, and finds more room for nodes whenever that runs out.
"""

import numpy as np

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.machine.vector import aligned
from fastlife._model.aliases import Box
from fastlife._model.rule import Rule

from . import jumps, tuning
from .blocks import BLOCK_WORDS, Blocks
from .quadtree import editing
from .quadtree.frozen import Tree
from .quadtree.mutable import NO_IDS, MutableTree

_UPDATES_PER_BLOCK = jumps.BLOCK_GENERATIONS * 64 * 64


class HashLife:
    """An `Engine` made of nodes that remember their results."""

    name = "hashlife"

    def __init__(self, rule: Rule, plane: MutableTree) -> None:
        self.rule = rule
        self.plane = plane
        self.cost = 0.0
        self._scratch = aligned(2 * BLOCK_WORDS)
        self._status = np.zeros(jumps.STATUS_SIZE, np.int64)
        self._progress = np.zeros((0, jumps.PROGRESS_SIZE), np.int64)
        self._jump = 0  # the generations of the jump that is under way, if any
        self._tagged_jump = 0  # those of the jump that the plane's tag stands for

    def advance(
        self, generations: int, thread_limit: int | None, max_cost: float = tuning.EFFORT
    ) -> int:
        if not self.plane.root:
            return generations
        if self._jump != generations:
            self._start_jump(generations)
        try:
            is_done = self._continue_jump(int(max_cost))
        except MemoryError:
            self._end_jump()
            raise
        return generations if is_done else 0

    def _start_jump(self, generations: int) -> None:
        """Set up a jump, in a root so large that nothing can leave its central half."""
        self._end_jump()
        plane = self.plane
        all_but_one = generations - 1
        top = max(plane.level + 2, all_but_one.bit_length() + 3)
        root, _ = plane.with_room(lambda: plane.resized(plane.root, plane.level, top))

        # The call for the root is at level `top`, and returns its result to one above that.
        calls = np.zeros((top + 2, jumps.CALL_SIZE), np.int32)
        calls[top, jumps.NODE] = root
        plane.pinned = calls.ravel()
        self._progress = np.zeros((top + 2, jumps.PROGRESS_SIZE), np.int64)
        self._progress[top, jumps.TO_DO] = jumps.NOT_STARTED
        self._progress[top + 1, jumps.TO_DO] = 1 << jumps.NODE
        self._progress[3:, jumps.JUMP_BIT] = [(all_but_one >> bit) & 1 for bit in range(top - 1)]

        if generations != self._tagged_jump:
            plane.tag += 1  # the partial results of any other jump are of no use
        largest_power_of_two = generations & -generations
        self._status[jumps.LEVEL] = top
        self._status[jumps.TOP_LEVEL] = top
        self._status[jumps.FULL_LEVEL] = largest_power_of_two.bit_length() + 1
        self._status[jumps.PARTIAL_GENERATIONS] = all_but_one % jumps.BLOCK_GENERATIONS + 1
        self._status[jumps.JUMP_TAG] = plane.tag
        self._jump = generations
        self._tagged_jump = generations
        self.cost += tuning.JUMP_COST

    def _continue_jump(self, max_cost: int) -> bool:
        """Work on the jump, and say whether it is done."""
        plane = self.plane
        status = self._status
        status[jumps.COST] = 0
        rule = rule_table(self.rule)
        max_cost //= slowness(self.rule, loops.BLOCKS)
        is_done = jumps.run(
            plane.store, plane.pinned, self._progress, status, max_cost, self._scratch, rule
        )
        cost = int(status[jumps.COST])
        self.cost += cost
        # This counts the work towards compiling the rule.
        rule_table(self.rule, loops.BLOCKS, _UPDATES_PER_BLOCK * cost // tuning.BLOCK_COST)

        calls = plane.pinned.reshape(-1, jumps.CALL_SIZE)
        calls[: status[jumps.LEVEL]] = 0  # these have returned, and must not keep nodes alive
        if is_done:
            top = int(status[jumps.TOP_LEVEL])
            plane.replace_root(lambda: (int(calls[top + 1, jumps.NODE]), top - 1))
            self._end_jump()
        elif cost <= max_cost and not plane.grow():  # it stopped for want of room
            plane.collect()
        return is_done

    def _end_jump(self) -> None:
        self._jump = 0
        self.plane.pinned = NO_IDS

    def blocks(self, box: Box | None = None) -> Blocks:
        return self.plane.blocks(box)

    def edit(self, box: Box | None, added: Blocks) -> None:
        self._end_jump()
        editing.edit(self.plane, box, added)

    def tree(self) -> Tree:
        return self.plane.tree()

    def copy(self) -> "HashLife":
        return HashLife(self.rule, editing.thawed(self.tree(), self.plane.max_memory))

    @property
    def population(self) -> int:
        return self.tree().population

    @property
    def bounds(self) -> Box | None:
        return self.tree().bounds

    @property
    def block_count(self) -> int:
        return self.tree().block_count
