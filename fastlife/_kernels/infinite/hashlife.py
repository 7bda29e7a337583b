"""The HashLife engine: an infinite plane as a quadtree, good for regular patterns.

`quadtree` explains the store, and `jumps` the algorithm. This module sets a jump up, and carries it
on from call to call, finding room whenever it runs out.
"""

import numpy as np

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.machine.vector import aligned
from fastlife._model.aliases import Box
from fastlife._model.rule import Rule

from . import jumps, tuning
from .blocks import Blocks
from .quadtree import editing
from .quadtree.frozen import Tree
from .quadtree.mutable import Arena

_NO_FRAMES = np.zeros(0, np.int32)


class HashLife:
    """An `Engine` made of squares that remember their futures."""

    name = "hashlife"

    def __init__(self, rule: Rule, arena: Arena) -> None:
        self.rule, self.arena = rule, arena
        self.cost = 0.0
        self._block = aligned(128)
        self._status = np.zeros(jumps.STATUS, np.int64)
        self._progress = np.zeros((0, jumps.PROGRESS), np.int64)
        self._jump = self._tagged_jump = 0  # the one under way, and the one that tags refer to

    def advance(self, generations: int, limit: int | None, effort: float = tuning.EFFORT) -> int:
        if not self.arena.root:
            return generations
        if self._jump != generations:
            self._start(generations)
        try:
            return generations if self._carry_on(int(effort)) else 0
        except MemoryError:
            self._abandon()
            raise

    def _abandon(self) -> None:
        self._jump, self.arena.pinned = 0, _NO_FRAMES

    def _start(self, generations: int) -> None:
        """Set up a jump, in a square so large that nothing can leave its central half."""
        self._abandon()
        arena, status, steps = self.arena, self._status, generations - 1
        top = max(arena.level + 2, steps.bit_length() + 3)
        root, _ = arena.with_room(lambda: arena.resized(arena.root, arena.level, top))
        arena.pinned = frames = np.zeros(jumps.FRAME * (top + 2), np.int32)
        frames[jumps.FRAME * top + jumps.NODE] = root
        self._progress = progress = np.zeros((top + 2, jumps.PROGRESS), np.int64)
        progress[top : top + 2, jumps.TO_DO] = jumps.UNOPENED, 1 << jumps.NODE
        progress[3:, jumps.JUMP_BIT] = [steps >> bit & 1 for bit in range(top - 1)]
        arena.tag += generations != self._tagged_jump
        status[jumps.LEVEL] = status[jumps.TOP] = top
        status[jumps.FULL_LEVEL] = (generations & -generations).bit_length() + 1
        status[jumps.BLOCK_STEPS], status[jumps.JUMP_TAG] = (steps & 15) + 1, arena.tag
        self._jump = self._tagged_jump = generations
        self.cost += tuning.JUMP_COST

    def _carry_on(self, effort: int) -> bool:
        """Work on the jump, and say whether it is done."""
        arena, status, frames = self.arena, self._status, self.arena.pinned
        status[jumps.COST], rule = 0, rule_table(self.rule)
        effort //= slowness(self.rule, loops.BLOCKS)
        done = jumps.run(arena.store, frames, self._progress, status, effort, self._block, rule)
        cost = int(status[jumps.COST])
        self.cost += cost
        rule_table(self.rule, loops.BLOCKS, 16 * 64 * 64 * cost // tuning.BLOCK_COST)
        frames[: jumps.FRAME * status[jumps.LEVEL]] = 0  # these are finished with
        if done:
            top = int(status[jumps.TOP])
            arena.replace_root(lambda: (int(frames[jumps.FRAME * (top + 1) + jumps.NODE]), top - 1))
            self._abandon()
        elif status[jumps.COST] <= effort and not arena.grow():
            arena.collect()
        return done

    def blocks(self, box: Box | None = None) -> Blocks:
        return self.arena.blocks(box)

    def edit(self, box: Box | None, added: Blocks) -> None:
        self._abandon()
        editing.edit(self.arena, box, added)

    def tree(self) -> Tree:
        return self.arena.tree()

    def copy(self) -> "HashLife":
        return HashLife(self.rule, editing.thawed(self.tree(), self.arena.budget))

    @property
    def population(self) -> int:
        return self.tree().population

    @property
    def bounds(self) -> Box | None:
        return self.tree().bounds

    @property
    def block_count(self) -> int:
        return self.tree().block_count
