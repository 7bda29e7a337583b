"""`Edges`: what lies beyond a bounded board. Nothing else knows how that is stored."""

import reprlib
from typing import NamedTuple

from .aliases import Shape

Place = tuple[int, int]

BOUNDARIES = ("dead", "wrap")


class Edges(NamedTuple):
    """One of `BOUNDARIES` for each axis. The engines ask about the two apart."""

    down: str  # above and below
    across: str  # left and right

    @staticmethod
    def parse(boundary: object) -> "Edges":
        """The `boundary` argument."""
        if isinstance(boundary, str) and boundary in BOUNDARIES:
            return Edges(str(boundary), str(boundary))
        error = ValueError if isinstance(boundary, str) else TypeError
        options = ", ".join(map(repr, BOUNDARIES))
        raise error(f"boundary must be one of {options}, not {reprlib.repr(boundary)}")

    def __str__(self) -> str:
        return self.down if self.down == self.across else f"{self.down},{self.across}"

    @property
    def wraps_down(self) -> bool:
        """Whether the last row lies above the first."""
        return self.down == "wrap"

    @property
    def wraps_across(self) -> bool:
        """Whether the last column lies left of the first."""
        return self.across == "wrap"

    def shows(self, y: int, x: int, shape: Shape) -> Place | int:
        """The cell that is seen at a place just outside a board, or else the state that is."""
        (down, y), (across, x) = divmod(y, shape[0]), divmod(x, shape[1])
        return 0 if (down and not self.wraps_down) or (across and not self.wraps_across) else (y, x)

    @property
    def transposed(self) -> "Edges":
        """The edges of a board's transpose."""
        return Edges(self.across, self.down)


DEAD_EDGES, TORUS = Edges.parse("dead"), Edges.parse("wrap")
