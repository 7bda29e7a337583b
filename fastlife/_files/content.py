"""What a reader finds in a file, before it is made into a `Board` or a `Universe`."""

from typing import NamedTuple

from fastlife._convert.sparse import Sparse
from fastlife._kernels.infinite.quadtree.frozen import Tree
from fastlife._model.rule import Rule
from fastlife._patterns.blueprints import Plan

from .golly import Setting, on_grid

# A file may paint one block of 64 × 64 for each of its characters, and this many more.
FREE_BLOCKS = 1 << 17


class Plane(NamedTuple):
    """An unbounded pattern."""

    cells: Sparse | Tree
    rule: Rule
    generation: int = 0


class Content(NamedTuple):
    """A file's format, its pattern, and if it is a checkpoint, the run that it belongs to."""

    format: str
    pattern: Plan | Plane
    run: dict[str, str] | None = None


def placed(cells: Sparse, setting: Setting, generation: int, name: str) -> Plan | Plane:
    """Cells on the grid that their rule names, or else on the infinite plane."""
    if setting.grid:
        return on_grid(cells, setting, generation, name)
    return Plane(cells, setting.rule, generation)
