"""Patterns on the infinite plane: the `Pattern` interface, answered by an `EngineSelector`.

Boxes here are in users' coordinates, and are converted for the engines (see `coordinates`).
"""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from fastlife._convert import checks, coordinates, regions, states, windows
from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells.bits import has_states, pack_bits
from fastlife._kernels.counting import Sampler
from fastlife._kernels.infinite.blocks import Blocks
from fastlife._kernels.infinite.quadtree.frozen import Tree
from fastlife._kernels.infinite.selector import EngineSelector
from fastlife._kernels.machine import host
from fastlife._kernels.machine.signals import uninterrupted
from fastlife._model.aliases import Box, Bytes, Rows
from fastlife._model.formatting import brief
from fastlife._model.options import EngineName
from fastlife._model.rule import Rule

from .pattern import Pattern

ENGINES = get_args(EngineName)

_LEAST_MEMORY = 1 << 15  # bytes
_BYTES_PER_LISTED_BLOCK = 8192
_BYTES_PER_LISTED_CELL = 170  # a tuple, two ints and a place in a set
_EMPTY_BOX = (0, 0, 0, 0)


def check_rule(rule: Rule) -> None:
    """Refuse a rule that the plane cannot follow."""
    if rule.has_b0:
        raise ValueError(
            f"rule {rule} has B0, which would bring infinitely many cells to life; "
            "use a bounded board"
        )


def require_truth_table(rule: Rule, what: str) -> None:
    """Refuse a rule of another family, for something that has only the two-state kernels."""
    if rule.family:
        raise ValueError(f"{what} takes only two-state rules on nine cells, and not {rule}")


def _selector(mode: str, rule: Rule, max_memory: int) -> EngineSelector:
    if mode == "hashlife":
        require_truth_table(rule, "HashLife")
    if not rule.family:
        return EngineSelector(mode, rule, max_memory)
    from fastlife._kernels.families.byte_tiles import ByteTiles  # which Life does not pay for

    return EngineSelector("tiles", rule, max_memory, ByteTiles(rule, max_memory))


class OnPlane(Pattern):
    """An infinite plane, which starts empty."""

    origin = coordinates.to_user(_EMPTY_BOX)[0]  # the user's row for the engines' row 0

    def __init__(self, rule: Rule, engine: str, max_memory: int | None, generation: int) -> None:
        check_rule(rule)
        super().__init__(rule, None)
        self.mode = checks.choice(engine, "engine", ENGINES)
        self.max_memory = max_memory
        if max_memory is None:
            memory = host.default_budget()
        else:
            memory = checks.whole(max_memory, "max_memory", _LEAST_MEMORY)
        self._memory = memory
        self.selector = _selector(engine, rule, memory)
        self._generation = generation

    @property
    def generation(self) -> int:
        return self._generation

    @property
    def engine(self) -> str:
        return self.selector.engine.name

    @property
    def box(self) -> Box:
        bounds = self.selector.engine.bounds
        return coordinates.to_user(bounds) if bounds else _EMPTY_BOX

    def count(self) -> int:
        return self.selector.engine.population

    def advance(self, generations: int, thread_limit: int | None) -> int:
        with uninterrupted():
            done = self.selector.advance(generations, thread_limit)
            self._generation += done
        return done

    def advance_counting(self, generations: int, thread_limit: int | None, sampler: Sampler) -> int:
        with uninterrupted():
            done = self.selector.advance_counting(generations, thread_limit, sampler)
            self._generation += done
        return done

    def distance(self, copy: "OnPlane") -> int:
        if self.rule.family:
            return self.blocks().distance(copy.blocks())
        return self.tree().combined(copy.tree(), np.bitwise_xor).population

    def copy(self) -> "OnPlane":
        twin = OnPlane(self.rule, self.mode, self.max_memory, self._generation)
        twin.selector.engine = self.selector.engine.copy()
        return twin

    def edit(self, box: Box | None, added: Blocks) -> None:
        """Clear a box, if one is given, and bring some cells to life, in either form."""
        if has_states(added.words):
            states.check_highest(added.words, self.rule)
            added = added if self.rule.states > 2 else added.layer(1)
        if box or added.keys:
            with uninterrupted():
                self.selector.edit(box and coordinates.to_engine(box), added)

    def blocks(self, box: Box | None = None) -> Blocks:
        """The blocks that have live cells and touch a box, or all that have live cells."""
        return self.selector.engine.blocks(box and coordinates.to_engine(box))

    def cells(self) -> set[tuple[int, int]]:
        """The (row, column) of each live cell."""
        count = self.count()
        host.require_memory(count * _BYTES_PER_LISTED_CELL, f"a set of {brief(count)} cells")
        return set(regions.to_cells(self.blocks()))

    def window(self, box: Box) -> Bytes:
        """A byte for each cell of a box."""
        window = regions.blank_window(box)
        if window.size:
            top, left, _, _ = box
            regions.paint(window, top, left, self.blocks(box))
        return window

    def bands(self) -> Iterator[tuple[int, Rows]]:
        top, left, bottom, right = self.box
        for band in windows.bands(bottom - top, right - left):
            window = self.window((top + band.start, left, top + band.stop, right))
            yield band.start, window if self.rule.states > 2 else pack_bits(window)

    def sparse(self, box: Box | None = None) -> Iterator[Sparse]:
        if box is None:
            count = self.selector.engine.block_count
            purpose = f"listing {brief(count)} blocks (try macrocell)"
            host.require_memory(_BYTES_PER_LISTED_BLOCK * count, purpose)
        yield Sparse.of_blocks(self.blocks(box))

    def tree(self) -> Tree:
        return self.selector.engine.tree()

    def layers(self) -> list[Tree]:
        """A tree for each bit of the states, from the lowest up."""
        if self.rule.states == 2:
            return [self.tree()]
        return regions.layers_of([self.blocks()], self.rule.states)

    def load(self, layers: list[Tree]) -> None:
        """Put such trees on a plane that is empty."""
        if self.rule.family or len(layers) > 1:
            self.edit(None, regions.from_layers(layers, self._memory))
        else:
            self.selector.load(*layers)
