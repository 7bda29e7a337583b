"""What a reader finds in a file."""

from typing import NamedTuple

from fastlife._convert.sparse import Sparse
from fastlife._model.aliases import Box
from fastlife._patterns.on_plane import OnPlane
from fastlife._patterns.specs import PlaneSpec, Spec

from .golly import Setting, on_grid
from .source import Source

# A file may paint one block of 64 × 64 for each of its bits, and this many more.
FREE_BLOCKS = 1 << 17


class Content(NamedTuple):
    """A file's format, its pattern, and if it is a checkpoint, the run that it belongs to."""

    format: str
    spec: Spec
    run: dict[str, str] | None = None
    frame: Box | None = None  # of a drawing, with its dead margins


def placed(cells: Sparse, setting: Setting, generation: int, source: Source) -> Spec:
    """Cells on the grid that their rule names, or else on the infinite plane."""
    if setting.grid:
        return on_grid(cells, setting, generation, source.name)
    blocks = cells.blocks(FREE_BLOCKS + 8 * source.stored_size)

    def fill(plane: OnPlane) -> None:
        with source.blamed():
            plane.edit(None, blocks)

    return PlaneSpec(setting.rule, generation, fill)
