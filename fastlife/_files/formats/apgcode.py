"""A file that is just an apgcode. It does not say which rule it is for."""

from fastlife._convert import apgcodes
from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, placed
from fastlife._files.golly import Setting
from fastlife._files.source import Malformed, Source, on_line, quoted

_LONGEST = 1 << 16  # characters; Catagolue's have at most 1,280


def read(source: Source, number: int, code: str) -> Content:
    """Read the code on some line."""
    if not apgcodes.CODE.fullmatch(code):
        raise Malformed(f"the apgcode {quoted(code)} names a pattern without its cells", number)
    if len(code) > _LONGEST:
        raise Malformed(f"an apgcode is limited to {_LONGEST:,} characters", number)
    with on_line(number):
        cells = Sparse.of_cells(apgcodes.decode(code))
    return Content("apgcode", placed(cells, Setting(), 0, source))
