"""A file's pattern as its user asks for it: under another rule, or as a board or a plane."""

import dataclasses

from fastlife._convert.sparse import Sparse
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box, Shape
from fastlife._model.edges import DEAD_EDGES, Edges
from fastlife._model.formatting import brief
from fastlife._model.rule import LIFE, Rule
from fastlife._patterns.on_board import OnBoard
from fastlife._patterns.on_plane import OnPlane
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec, PlaneSpec, Spec

from . import reading
from .golly import as_stored
from .source import Malformed, Source


def spec(
    source: Source,
    rule: str | None,
    *,
    bounded: bool | None = None,
    shape: Shape | None = None,
    boundary: str | None = None,
) -> Spec:
    """Read a file. `bounded` says which kind it must give, and `shape` centres it on a board."""
    override = None if rule is None else Rule.parse(rule)
    content = reading.read(dataclasses.replace(source, spare_rule=override))
    found = content.spec
    if shape and shape != found.shape:
        pattern = _cells_of(found)
        found = _on_board(found, pattern, _centred(pattern, shape, source))
    elif bounded and found.edges is None:
        pattern = _cells_of(found)
        found = _on_board(found, pattern, content.frame or pattern.box)
    elif bounded is False:
        found = on_plane(found)
    found = found if override is None else found._replace(rule=override)
    if found.edges is not None:  # a twisted grid suits only its own size
        found = found._replace(edges=Edges.parse(boundary or str(found.edges), found.shape))
    elif boundary:
        raise ValueError("the pattern is unbounded, so --boundary needs --size as well")
    with source.blamed():
        if found.edges is None and found.rule.has_b0:
            raise Malformed(
                f"rule {found.rule} has B0, so it needs a bounded grid: give --size, "
                "use Board.load, or add a suffix such as :T100,100"
            )
    return found


def _cells_of(found: Spec) -> Pattern:
    return found._replace(rule=LIFE).build()


def _centred(pattern: Pattern, shape: Shape, source: Source) -> Box:
    (height, width), (top, left, _, _) = pattern.shape, pattern.box
    if height > shape[0] or width > shape[1]:
        raise ValueError(
            f"{source.name}: the pattern is {brief(width)}x{brief(height)}, "
            f"and does not fit --size {brief(shape[1])}x{brief(shape[0])}"
        )
    top, left = top + height // 2 - shape[0] // 2, left + width // 2 - shape[1] // 2
    return top, left, top + shape[0], left + shape[1]


def _on_board(found: Spec, pattern: Pattern, box: Box) -> BoardSpec:
    top, left, bottom, right = box
    shape = bottom - top, right - left
    host.require_memory(shape[0] * shape[1] // 8, f"a {brief(shape[0])} × {brief(shape[1])} board")
    board = BoardSpec(shape, found.rule, found.edges or DEAD_EDGES, found.generation)
    board = board.painted(*(cells.moved(-top, -left) for cells in pattern.sparse()))
    return board if found.edges else as_stored(board, 0, "")


def on_plane(found: Spec) -> Spec:
    """The same cells on the infinite plane."""

    def fill(plane: OnPlane) -> None:
        board = _cells_of(found)
        assert isinstance(board, OnBoard)
        plane.edit(None, Sparse.of_rows(board.read()).blocks())

    return found if found.edges is None else PlaneSpec(found.rule, found.generation, fill)
