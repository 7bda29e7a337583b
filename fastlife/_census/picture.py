"""The picture of a census: a grid of small drawings, each an object with its name and count."""

import math
from typing import Any

import numpy as np

from fastlife._convert import apgcodes
from fastlife._jobs.figures import Figure

# If there are more kinds of object than these two together, those in between are left out.
_COMMONEST = 60
_RAREST = 40

_ACROSS = 10  # drawings in a row
_DRAWING_WIDTH = 1.2  # inches
_DRAWING_HEIGHT = 1.35  # inches, with its label
_TITLE_HEIGHT = 0.4  # inches
_LONGEST_LABEL = 22  # characters
_SMALLEST_SIDE = 9  # cells, so that all small objects are drawn to one scale


class Picture(Figure):
    """A figure that shows a census's objects."""

    def save(self, rows: list[dict[str, Any]]) -> None:
        """Draw the rows of a census's table whose apgcodes have cells, and write the file."""
        drawable = [row for row in rows if apgcodes.CODE.fullmatch(row["apgcode"])]
        title = f"{len(drawable):,} kinds of object"
        shown = drawable
        if len(drawable) > _COMMONEST + _RAREST:
            title += f": the {_COMMONEST} commonest and {_RAREST} rarest"
            shown = drawable[:_COMMONEST] + drawable[-_RAREST:]

        down = max(1, math.ceil(len(shown) / _ACROSS))
        width = _DRAWING_WIDTH * _ACROSS
        height = _DRAWING_HEIGHT * down + _TITLE_HEIGHT
        self.figure.set_size_inches(width, height)
        self.figure.suptitle(title)
        for position, row in enumerate(shown, start=1):
            _draw(self.figure.add_subplot(down, _ACROSS, position), row)
        self.write()


def _draw(axes: Any, row: dict[str, Any]) -> None:
    """Draw one object in the middle of a square, with at least one dead cell on each side."""
    cells = np.array(apgcodes.decode(row["apgcode"]), np.int64)
    shape = cells.max(axis=0) + 1
    side = max(_SMALLEST_SIDE, int(shape.max()) + 2)
    y, x = (cells + (side - shape) // 2).T
    square = np.zeros((side, side), bool)
    square[y, x] = True
    # Matplotlib draws the first row at the bottom.
    axes.pcolormesh(square[::-1], cmap="binary", edgecolors="0.9", linewidth=4 / side)

    label = row["name"] or row["apgcode"]
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 1] + "…"
    axes.set_title(f"{label}\n{row['count']:,}", fontsize=6.5)
    axes.set_aspect("equal")
    axes.set_axis_off()
