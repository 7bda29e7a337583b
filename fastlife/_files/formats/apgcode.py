"""A file that is only an apgcode, such as `xq4_153`. A code does not say which rule it is for."""

from fastlife._convert import apgcodes
from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, spec_of_cells
from fastlife._files.source import Line, Source, on_line, quoted

_LONGEST_CODE = 1 << 16  # characters; Catagolue's have at most 1,280


def read(line: Line, source: Source) -> Content:
    """Read the code that is the whole of a line."""
    code = line.text
    with on_line(line.number):
        if not apgcodes.CODE.fullmatch(code):
            raise ValueError(f"the apgcode {quoted(code)} names a pattern without its cells")
        if len(code) > _LONGEST_CODE:
            raise ValueError(f"an apgcode is limited to {_LONGEST_CODE:,} characters")
        cells = Sparse.of_cells(apgcodes.decode(code))
    return Content("apgcode", spec_of_cells(cells, source))
