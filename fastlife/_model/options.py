"""The string options, as a type checker sees them."""

from typing import Literal

Side = Literal["dead", "alive", "wrap", "reflect", "mirror"]
_SideName = Side | Literal["periodic"]  # which means "wrap"
# No type can spell Golly's grids, such as ":T12+3,10", so typed programs cast those to this.
Boundary = _SideName | Literal["klein"] | tuple[_SideName, _SideName]
KernelName = Literal["auto", "serial", "parallel", "bitpacked", "cuda"]
Device = Literal["cpu", "cuda"]
EngineName = Literal["auto", "tiles", "hashlife"]
Symmetry = Literal[
    "C1", "8x32", "4x64", "2x128", "1x256", "C2_1", "C2_2", "C2_4", "C4_1", "C4_4",
    "D2_+1", "D2_+2", "D2_x", "D4_+1", "D4_+2", "D4_+4", "D4_x1", "D4_x4", "D8_1", "D8_4",
]  # fmt: skip
