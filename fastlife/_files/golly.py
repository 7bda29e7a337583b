"""What Golly's formats share: rules with a bounded grid, and B0's background."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells.bits import last_word_mask
from fastlife._model.aliases import Words
from fastlife._model.edges import DEAD_EDGES, Edges, parse_grid
from fastlife._model.formatting import brief
from fastlife._model.rule import LIFE, Rule
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec

from .source import Source, on_line

_OWN_EDGES = re.compile(r"^#C fastlife boundary=(\S*)", re.MULTILINE)


class Setting(NamedTuple):
    """A file's rule, and the grid that its suffix asks for."""

    rule: Rule = LIFE
    grid: tuple[int, int] | None = None  # height and width
    edges: Edges = DEAD_EDGES
    history: bool = False  # LifeHistory, whose odd states are alive


def parse_setting(text: str, source: Source) -> Setting:
    """Read the likes of "B3/S23:T100,50"."""
    name, colon, suffix = (part.strip() for part in text.partition(":"))
    history = name.lower().endswith("history")
    try:
        rule = Rule.parse(name[: -len("history")] if history else name)
    except ValueError:
        if source.spare_rule is None:
            raise
        rule = source.spare_rule
    return Setting(rule, *(parse_grid(colon + suffix) if colon else (None, DEAD_EDGES)), history)


def format_setting(pattern: Pattern) -> str:
    """The reverse of `parse_setting`."""
    return f"{pattern.rule}{pattern.edges.grid(pattern.shape) if pattern.edges else ''}"


def edges_comment(pattern: Pattern) -> str:
    """A line that keeps a board's edges, if Golly has no suffix for them."""
    if pattern.edges in (None, DEAD_EDGES) or ":P" not in format_setting(pattern):
        return ""
    return f"#C fastlife boundary={pattern.edges}\n"


def with_own_edges(setting: Setting, text: str) -> Setting:
    """A dead-edged grid, with the edges of any `edges_comment` in some text."""
    found = setting.grid and setting.edges == DEAD_EDGES and _OWN_EDGES.search(text)
    if not found:
        return setting
    with on_line(text.count("\n", 0, found.start()) + 1):
        return setting._replace(edges=Edges.parse(found[1], setting.grid))


def grid_corner(shape: tuple[int, int]) -> tuple[int, int]:
    """The coordinates that Golly gives a bounded grid's first cell."""
    return -(shape[0] // 2), -(shape[1] // 2)


def _complement(words: Words, width: int) -> Words:
    flipped = ~words
    flipped[:, -1] &= last_word_mask(width)
    return flipped


def on_grid(cells: Sparse, setting: Setting, generation: int, name: str) -> BoardSpec:
    """The board that a file with a bounded grid describes."""
    assert setting.grid
    top, left = grid_corner(setting.grid)
    cells = cells.moved(-top, -left)
    spec = BoardSpec(setting.grid, setting.rule, setting.edges, generation).painted(cells)
    return as_stored(spec, cells.outside(*setting.grid), name)


def as_stored(spec: BoardSpec, lost: int, name: str) -> BoardSpec:
    """The board that Golly means by some cells on a grid, beyond which `lost` more lie."""
    if lost:
        count = f"{lost:,}" if lost < 10**40 else brief(lost)
        warnings.warn(f"{name}: dropped {count} cells that lie outside the grid", stacklevel=2)
    if not spec.rule.background(spec.generation):
        return spec

    def fill(words: Words, top: int) -> int:
        spec.fill(words, top)
        words[:] = _complement(words, spec.shape[1])
        return 0

    return spec._replace(fill=fill)


def stored_cells(pattern: Pattern) -> Iterator[Sparse]:
    """The cells as Golly stores them, in reading order."""
    if pattern.edges is None:
        yield from pattern.sparse()
        return
    top, left = grid_corner(pattern.shape)
    flip = pattern.rule.background(pattern.generation)
    for start, words in pattern.bands():
        yield Sparse.of_rows(
            _complement(words, pattern.shape[1]) if flip else words, top + start, left
        )
