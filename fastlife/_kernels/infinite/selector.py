"""The choice between the infinite engines."""

import contextlib

from fastlife._kernels.counting import Sampler
from fastlife._model.aliases import Box
from fastlife._model.rule import Rule

from . import tuning
from .blocks import Blocks
from .engine import Engine
from .hashlife import HashLife
from .quadtree import editing
from .quadtree.frozen import Tree
from .quadtree.mutable import Arena
from .tiles import TILE_BYTES, OutOfReach, Tiles

_ASTRONOMIC = 1 << 200  # keeps counts within a float's range


class EngineSelector:
    """Holds a plane in one engine, and in `auto` mode decides which.

    What tiles cost is easy to predict, and what HashLife costs is not. So the selector stakes a
    small
    part of what the tiles would spend on trying HashLife, in growing jumps. When the stake is
    spent, and at growing intervals after that, it runs the tiles for a moment and compares the
    price of a generation. If HashLife loses, the tiles run many times as long before the next try.
    A wrong guess thus costs a few per cent, and a right one can gain any factor.

    Either engine may run out of memory where the other would not. The tiles are only ever taken
    back after they have gained a generation, so the two cannot pass a plane to and fro for ever.
    """

    def __init__(self, mode: str, rule: Rule, budget: int) -> None:
        self.mode, self._rule, self._budget = mode, rule, budget
        self.engine: Engine = Tiles(rule, budget)
        self._next_try = 0.0  # the engine's cost at which to try the other one
        self._tile_price = self._jump_price = 0.0
        self._patience = 0.0  # what HashLife spends before tiles that ran out of room try again
        self._jump, self._jump_began = tuning.FIRST_JUMP, 0.0
        self._began_small: bool | None = None  # when the tiles first ran
        if mode == "hashlife":
            self.engine = HashLife(rule, Arena(budget))

    def edit(self, box: Box | None, added: Blocks) -> None:
        """As `Engine.edit`."""
        try:
            self.engine.edit(box, added)
        except MemoryError as error:
            if self.engine.name != "tiles" or not (
                self.mode == "auto" or type(error) is OutOfReach
            ):
                raise
            hashlife = self._as_hashlife()
            hashlife.edit(box, added)
            self._use_hashlife(hashlife)

    def load(self, tree: Tree) -> None:
        """Replace the plane with a frozen one."""
        try:
            self._use_hashlife(HashLife(self._rule, editing.thawed(tree, self._budget)))
        except MemoryError:
            if self.mode == "hashlife" or tree.block_count * TILE_BYTES > self._budget:
                raise
            self.engine = self._as_tiles(editing.thawed(tree))

    def advance(self, generations: int, limit: int | None) -> int:
        """As `Engine.advance`."""
        if self.mode == "tiles" and self.engine.name != "tiles":
            try:
                self.engine = self._as_tiles(self.engine)
            except OutOfReach:
                self.mode = "auto"
        if self.engine.name == "hashlife":
            return self._run_hashlife(generations, limit)
        if self.mode == "auto":
            return self._run_tiles(generations, limit)
        return self.engine.advance(generations, limit)

    def advance_counting(self, generations: int, limit: int | None, sampler: Sampler) -> int:
        """As `Tiles.advance_counting`. HashLife's strength is in not seeing every cell."""
        if isinstance(self.engine, Tiles):
            return self.engine.advance_counting(generations, limit, sampler)
        return 0

    def _as_hashlife(self) -> HashLife:
        return HashLife(self._rule, editing.built([self.engine.blocks()], self._budget))

    def _as_tiles(self, plane: Engine | Arena) -> Tiles:
        tiles, count = Tiles(self._rule, self._budget), plane.tree().block_count
        if count * TILE_BYTES > self._budget:
            raise tiles.out_of_memory(count)
        tiles.edit(None, plane.blocks())
        return tiles

    def _trial_of_tiles(self, generations: int, limit: int | None) -> tuple[Tiles, int]:
        """A copy of the plane in tiles, and the generations, at least one, that it has run."""
        tiles, done = self._as_tiles(self.engine), 0
        while not done:
            done = tiles.advance(min(generations, tuning.TILE_TRIAL), limit)
        return tiles, done

    def _use_hashlife(self, hashlife: HashLife, stake: float = 0) -> None:
        self.engine, self._next_try = hashlife, stake
        self._jump, self._jump_began, self._jump_price = tuning.FIRST_JUMP, 0, 0

    def _moving_cost(self) -> float:
        return tuning.SWITCH_COST + min(self.engine.block_count, _ASTRONOMIC) * tuning.MOVE_COST

    def _stake(self, generations: int, past: float = 0) -> float:
        """What HashLife may spend on trial, with so many generations to go."""
        expected = past + self._tile_price * min(generations, _ASTRONOMIC)
        young = self._began_small and self.engine.block_count < tuning.YOUNG_BLOCKS
        return tuning.STAKE * expected + bool(young) * min(expected / 2, tuning.GRACE)

    def _run_tiles(self, generations: int, limit: int | None) -> int:
        tiles, before, done = self.engine, self.engine.cost, 0
        if self._began_small is None:
            self._began_small = tiles.block_count < tuning.SEED_BLOCKS
        # A long run is as sure to try HashLife after one generation as after many.
        first = 0 if generations >= tuning.SURELY_JUMPING else tuning.SWITCH_COST
        try:
            done = tiles.advance(generations, limit, min(tuning.EFFORT, before + first))
        except MemoryError:
            self._patience = 2 * self._patience + self._moving_cost() / tuning.STAKE
            self._use_hashlife(self._as_hashlife(), self._patience)
        if 0 < done < generations and tiles.cost >= self._next_try:
            self._tile_price = (tiles.cost - before) / done
            stake = self._stake(generations, tiles.cost)
            if stake > 3 * self._moving_cost():
                self._next_try = 4 * tiles.cost
                with contextlib.suppress(MemoryError):
                    self._use_hashlife(self._as_hashlife(), stake)
        return done

    def _run_hashlife(self, generations: int, limit: int | None) -> int:
        hashlife, jump = self.engine, min(generations, self._jump)
        due = self.mode == "auto" and hashlife.cost > self._next_try
        if due and (done := self._review(generations, limit)):
            return done
        effort = min(
            tuning.EFFORT,
            max(self._next_try - hashlife.cost, hashlife.cost / 8, tuning.LEAST_EFFORT),
        )
        try:
            done = hashlife.advance(jump, limit, effort)
        except MemoryError:
            if jump > 1:
                self._jump = jump // 2  # a shorter jump holds less at once
                return 0
            if self.mode == "auto":
                with contextlib.suppress(MemoryError):
                    self.engine, done = self._trial_of_tiles(generations, limit)
                    self._next_try = hashlife.cost / tuning.STAKE
                    return done
            raise
        price = (hashlife.cost - self._jump_began) / min(jump, _ASTRONOMIC)
        self._jump_price = price if done else max(price, self._jump_price)
        if done:
            self._jump_began = hashlife.cost
            if jump == self._jump:
                self._jump *= jump if price < tuning.TRIVIAL_PRICE else 2
        return done

    def _review(self, generations: int, limit: int | None) -> int:
        """Try the tiles for a moment, and keep them if they are cheaper."""
        spent, moving_cost = self.engine.cost, self._moving_cost()
        self._next_try = 2 * spent
        patience = 1 / tuning.STAKE if self._jump_price < self._tile_price else 1
        if spent < patience * moving_cost or self._jump_price < self._tile_price / tuning.CLEAR_WIN:
            self._tile_price /= 2  # it may have fallen since it was measured
            return 0
        with contextlib.suppress(MemoryError):
            tiles, done = self._trial_of_tiles(generations, limit)
            self._tile_price = tiles.price
            self._next_try = max(self._next_try, stake := self._stake(generations))
            if spent <= stake:
                return 0
            if self._jump_price < tiles.price < tuning.SPRINT_GAIN * self._jump_price:
                effort = min(tuning.STAKE * spent, tuning.EFFORT)  # enough to start a sprint
                done += tiles.advance(generations - done, limit, effort)
            if tiles.price < self._jump_price:
                self.engine, self._next_try = tiles, spent / tuning.STAKE / 2
                return done
        return 0
