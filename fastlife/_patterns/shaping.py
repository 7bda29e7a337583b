"""Moving, turning and combining planes as trees, so at the cost of their distinct squares."""

from collections.abc import Callable
from typing import Any

from fastlife._convert.sparse import Sparse
from fastlife._kernels.infinite.quadtree import editing
from fastlife._kernels.infinite.quadtree.frozen import Tree
from fastlife._model.aliases import Shape
from fastlife._model.edges import Edges
from fastlife._model.formatting import brief

from .on_plane import OnPlane
from .pattern import Pattern

_MOST_WRAPS = 4096


def shifted(tree: Tree, down: int, across: int) -> Tree:
    """The plane, moved."""
    editing.shift(arena := editing.thawed(tree), down, across)
    return arena.tree()


# A tree's mirrors lie between cells: left of a user's column 0, and below their row 0.


def flipped(tree: Tree, axis: int) -> Tree:
    """The plane with its rows negated, or its columns."""
    return shifted(tree.mirrored(axis), *((0, 1) if axis else (-1, 0)))


def rotated(tree: Tree, quarter_turns: int) -> Tree:
    """The plane, turned about the cell (0, 0). One turn takes (r, c) to (-c, r)."""
    match quarter_turns % 4:
        case 1:
            return shifted(tree.transposed().mirrored(0), 0, 1)
        case 2:
            return shifted(tree.mirrored(0).mirrored(1), -1, 1)
        case 3:
            return shifted(tree.transposed().mirrored(1), -1, 0)
    return tree


def reshaped(plane: OnPlane, shaping: Callable[..., Tree], *arguments: Any) -> OnPlane:
    """A new plane with the same settings and generation, and a function of the old one's cells."""
    with plane.lock.take():
        tree, generation = plane.tree(), plane.generation
    result = OnPlane(plane.rule, plane.mode, plane.max_memory, generation)
    result.selector.load(shaping(tree, *arguments))
    return result


def laid_on(pattern: Pattern, at: tuple[int, int], shape: Shape, edges: Edges) -> list[Sparse]:
    """A pattern's cells with its corner at a place on a board, and again for each wrap."""
    (top, left, _, _), size = pattern.box, pattern.shape
    refusal = ValueError(
        f"a pattern of shape ({brief(size[0])}, {brief(size[1])}) does not fit at "
        f"({brief(at[0])}, {brief(at[1])}) on a board of shape {shape}"
    )
    if not pattern.count():
        return []
    wraps = edges.down.wraps, edges.across.wraps
    if 0 in shape or (size[0] // shape[0] + 1) * (size[1] // shape[1] + 1) > _MOST_WRAPS:
        raise refusal
    downs, acrosses = (
        range(start % side, -length, -side) if wrap else [start]
        for start, side, length, wrap in zip(at, shape, size, wraps, strict=True)
    )
    cells = list(pattern.sparse())
    parts = [part.moved(y - top, x - left) for part in cells for y in downs for x in acrosses]
    spare = (len(downs) * len(acrosses) - 1) * pattern.count()  # each cell should land just once
    if not all(wraps) and sum(part.outside(*shape) for part in parts) > spare:
        raise refusal
    return parts
