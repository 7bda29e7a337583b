"""`Edges`: what lies beyond a bounded board. Nothing else knows how that is stored."""

import re
import reprlib
from typing import Any, NamedTuple, get_args

from .aliases import Shape
from .options import Side

SIDES: tuple[Side, ...] = get_args(Side)

Place = tuple[int, int]

_AXIS = r"([0-9]{1,18})(\*?)([-+][0-9]{1,18})?"
_SUFFIX = re.compile(rf":([PTKCS]){_AXIS}(?:,{_AXIS})?")


class Axis(NamedTuple):
    """What lies beyond both ends of an axis."""

    kind: str  # a `Side`; "flip", which wraps back to front; or "turn", which joins the other axis
    shift: int = 0  # along the other axis, on wrapping

    @property
    def is_straight(self) -> bool:
        """Whether each row or column goes on by itself."""
        return self.kind in SIDES and not self.shift

    @property
    def wraps(self) -> bool:
        """Whether each row or column is a ring."""
        return self.kind == "wrap" and not self.shift

    @property
    def joins(self) -> bool:
        """Whether the two ends meet, however twisted."""
        return self.kind in ("wrap", "flip")

    def place(self, at: int, length: int) -> int:
        """The place along this axis that is seen at one on the board or next to it."""
        if self.kind not in ("reflect", "mirror") or 0 <= at < length:
            return at % length
        inward = min(self.kind == "mirror", length - 1)
        return inward if at < 0 else length - 1 - inward

    def carried(self, at: Any, length: int, laps: int) -> Any:
        """Places along the other axis, after crossing this one's far end (1) or near end (-1)."""
        flipped = laps and self.kind == "flip"
        return (-1 - self.shift - at if flipped else at + laps * self.shift) % length


_DEAD, _WRAP, _FLIP, _TURN = map(Axis, ("dead", "wrap", "flip", "turn"))


class Edges(NamedTuple):
    """An `Axis` for above and below, and one for left and right."""

    down: Axis
    across: Axis
    shape: Shape | None = None  # if only a suffix of Golly's can name them

    @staticmethod
    def parse(boundary: object, shape: Shape | None = None) -> "Edges":
        """The `boundary` argument, for a board of this shape if that is known."""
        if isinstance(boundary, str) and boundary.startswith(":"):
            size, edges = parse_grid(boundary)
            if size is None:
                raise ValueError(f"boundary {reprlib.repr(boundary)} is the infinite plane")
            if shape not in (None, size):
                raise ValueError(
                    f"boundary {reprlib.repr(boundary)} is for a board of shape {size}, not {shape}"
                )
            return edges
        words = boundary.split(",") if isinstance(boundary, str) else boundary
        if isinstance(words, tuple | list) and all(isinstance(word, str) for word in words):
            if isinstance(boundary, str) and len(words) == 1:
                words = words * 2
            if len(words) == 2 and set(words) <= set(SIDES):
                return Edges(Axis(str(words[0])), Axis(str(words[1])))
            if boundary == "klein":
                return _KLEIN
        raise (ValueError if isinstance(boundary, str | tuple | list) else TypeError)(
            f"boundary must be one of {', '.join(map(repr, SIDES))}, a pair of those, 'klein', "
            f"or a grid such as ':T12+3,10', not {reprlib.repr(boundary)}"
        )

    def __str__(self) -> str:
        if self.shape:
            return self.grid(self.shape)
        down, across = self.down.kind, self.across.kind
        return "klein" if self == _KLEIN else down if down == across else f"{down},{across}"

    def grid(self, shape: Shape) -> str:
        """Golly's suffix for a board. Edges that Golly lacks come out as dead ones."""
        kinds = self.down.kind, self.across.kind
        if "turn" in kinds:
            return f":S{shape[0]}"
        letter = "TKC"[kinds.count("flip")] if self.down.joins and self.across.joins else "P"
        width, height = (
            f"{side}{'*' * (letter == 'K' and kind == 'flip')}{shift:+}".removesuffix("+0")
            for side, (kind, shift) in ((shape[1], self.down), (shape[0], self.across))
        )
        return f":{letter}{width},{height}"

    @property
    def is_straight(self) -> bool:
        """Whether neither axis is shifted, flipped or turned."""
        return self.down.is_straight and self.across.is_straight

    @property
    def give_life(self) -> bool:
        """Whether there are live cells outside an empty board."""
        return "alive" in (self.down.kind, self.across.kind)

    def shows(self, y: int, x: int, shape: Shape) -> Place | int:
        """The cell that is seen at a place just outside a board, or else the state that is."""
        (height, width), (down, across, _) = shape, self
        below, right = y // height, x // width
        for axis, outside in ((across, right), (down, below)):
            if outside and axis.kind in ("dead", "alive"):
                return int(axis.kind == "alive")
        if down == _TURN:
            y, x = min(max(y, 0), height - 1), min(max(x, 0), width - 1)
            return (y, x) if below and right else (x, y)
        y, x = down.place(y, height), across.place(x, width)
        return across.carried(y, height, right), down.carried(x, width, below)

    @property
    def can_transpose(self) -> bool:
        """Not if one axis is dead and the other alive, since the sides decide the corners."""
        return {self.down.kind, self.across.kind} != {"dead", "alive"}

    @property
    def transposed(self) -> "Edges":
        """The edges of a board's transpose."""
        return Edges(self.across, self.down, self.shape and self.shape[::-1])


DEAD_EDGES, _KLEIN = Edges(_DEAD, _DEAD), Edges(_FLIP, _WRAP)


def parse_grid(suffix: str) -> tuple[Shape | None, Edges]:
    """The shape and edges that the likes of ":T100,50" name. The infinite plane has no shape."""

    def refusal(reason: str) -> ValueError:
        return ValueError(f"unsupported topology {reprlib.repr(suffix)}: {reason}")

    if not (found := _SUFFIX.fullmatch("".join(suffix.upper().split()))):
        raise refusal("expected P, T, K, C or S and a size, as in ':T100,50'")
    letter, height, width = found[1], int(found[5] or found[2]), int(found[2])
    stars, shifts = (bool(found[3]), bool(found[6])), (int(found[4] or 0), int(found[7] or 0))
    if any(stars) and (letter != "K" or all(stars)):
        raise refusal("'*' marks just one side, of a Klein bottle")
    if any(shifts) and (letter not in "TK" or all(shifts)):
        raise refusal("a shift goes on just one side, of a torus or a Klein bottle")
    if not (height and width):
        if height or width or letter not in "PT":
            raise refusal("grids with an unbounded axis are not supported")
        return None, DEAD_EDGES
    sides = zip(shifts, (width, height), stars, strict=True)
    if letter == "T":
        axes = [Axis("wrap", n % side if n > 0 else -(-n % side)) for n, side, _ in sides]
    elif letter == "K":
        if any(shift and not star for shift, star in zip(shifts, stars, strict=True)):
            raise refusal("a Klein bottle's shift goes on the side with the '*'")
        axes = [
            Axis("flip", int(n and side % 2 == 0)) if star else _WRAP for n, side, star in sides
        ]
        axes = axes if any(stars) else [_WRAP, _FLIP]
    elif letter == "S" and height != width:
        raise refusal("a sphere is square")
    else:
        axes = [{"P": _DEAD, "C": _FLIP, "S": _TURN}[letter]] * 2
    edges = Edges(axes[0], axes[1])
    named = edges.is_straight or edges == _KLEIN
    return (height, width), edges if named else edges._replace(shape=(height, width))
