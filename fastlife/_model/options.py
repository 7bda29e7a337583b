"""The string options, as a type checker sees them."""

from typing import Literal

Side = Literal["dead", "alive", "wrap", "reflect", "mirror"]
# No type can spell Golly's grids, such as ":T12+3,10", so typed programs cast those to this.
Boundary = Side | Literal["klein"] | tuple[Side, Side]
KernelName = Literal["auto", "serial", "parallel", "bitpacked"]
EngineName = Literal["auto", "tiles", "hashlife"]
