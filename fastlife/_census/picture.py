"""The picture of a census: each object drawn, with its name and count."""

from typing import Any

import numpy as np

from fastlife._convert import apgcodes
from fastlife._jobs.figures import Figure

_ACROSS, _COMMONEST, _RAREST = 10, 60, 40
_LONGEST_LABEL, _LEAST_SIDE = 22, 9


class Sheet(Figure):
    """Of many objects, it shows the commonest and the rarest."""

    def save(self, rows: list[dict[str, Any]]) -> None:
        """Draw and write the picture."""
        rows = [row for row in rows if apgcodes.CODE.fullmatch(row["apgcode"])]
        shown = rows[:_COMMONEST] + rows[_COMMONEST:][-_RAREST:]
        down = max(1, -(-len(shown) // _ACROSS))
        self.figure.set_size_inches(1.2 * _ACROSS, 1.35 * down + 0.4)
        which = f": the {_COMMONEST} commonest and {_RAREST} rarest" * (len(shown) < len(rows))
        self.figure.suptitle(f"{len(rows):,} kinds of object{which}")
        for n, row in enumerate(shown, 1):
            axes = self.figure.add_subplot(down, _ACROSS, n)
            cells = np.array(apgcodes.decode(row["apgcode"]), np.int64)
            side = max(_LEAST_SIDE, int(cells.max()) + 3)
            square = np.zeros((side, side), bool)
            square[tuple((cells + (side - 1 - cells.max(axis=0)) // 2).T)] = True
            axes.pcolormesh(square[::-1], cmap="binary", edgecolors="0.9", linewidth=4 / side)
            label = row["name"] or row["apgcode"]
            label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
            axes.set_title(f"{label}\n{row['count']:,}", fontsize=6.5)
            axes.set_aspect("equal")
            axes.set_axis_off()
        self.write()
