"""What Golly's formats share: rules with a bounded grid, and B0's background."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells.bits import last_word_mask
from fastlife._model.aliases import Words
from fastlife._model.edges import DEAD_EDGES, TORUS, Edges
from fastlife._model.figures import brief
from fastlife._model.rule import LIFE, Rule
from fastlife._patterns.blueprints import BoardBlueprint
from fastlife._patterns.pattern import Pattern

from .source import Source, quoted

_GRIDS = {"T": TORUS, "P": DEAD_EDGES}
_TOPOLOGIES = {"K": "a Klein bottle", "C": "a cross-surface", "S": "a sphere"}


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
    if not colon:
        return Setting(rule, history=history)
    found = re.fullmatch(r"([TP])([0-9]{1,18})(?:,([0-9]{1,18}))?", suffix.upper().replace(" ", ""))
    if not found or not int(found[2]) or not int(found[3] or 1):
        kind = "an unbounded axis" if found else _TOPOLOGIES.get(suffix[:1].upper())
        kind = kind or ("a shifted torus" if re.search("[-+]", suffix) else "not a known grid")
        raise ValueError(
            f"unsupported topology {quoted(':' + suffix)} ({kind}); "
            "only a torus (:TW,H) and a plane (:PW,H) are supported"
        )
    return Setting(rule, (int(found[3] or found[2]), int(found[2])), _GRIDS[found[1]], history)


def format_setting(pattern: Pattern) -> str:
    """The reverse of `parse_setting`."""
    if pattern.edges is None:
        return str(pattern.rule)
    height, width = pattern.shape
    letter = next(letter for letter, edges in _GRIDS.items() if edges == pattern.edges)
    return f"{pattern.rule}:{letter}{width},{height}"


def grid_corner(shape: tuple[int, int]) -> tuple[int, int]:
    """The coordinates that Golly gives a bounded grid's first cell."""
    return -(shape[0] // 2), -(shape[1] // 2)


def _complement(words: Words, width: int) -> Words:
    flipped = ~words
    flipped[:, -1] &= last_word_mask(width)
    return flipped


def on_grid(cells: Sparse, setting: Setting, generation: int, name: str) -> BoardBlueprint:
    """The board that a file with a bounded grid describes."""
    assert setting.grid
    top, left = grid_corner(setting.grid)
    cells = cells.moved(-top, -left)
    blueprint = BoardBlueprint(setting.grid, setting.rule, setting.edges, generation).painted(cells)
    return as_stored(blueprint, cells.outside(*setting.grid), name)


def as_stored(blueprint: BoardBlueprint, lost: int, name: str) -> BoardBlueprint:
    """The board that Golly means by some cells on a grid, beyond which `lost` more lie."""
    if lost:
        count = f"{lost:,}" if lost < 10**40 else brief(lost)
        warnings.warn(f"{name}: dropped {count} cells that lie outside the grid", stacklevel=2)
    if not blueprint.rule.background(blueprint.generation):
        return blueprint

    def fill(words: Words, top: int) -> int:
        blueprint.fill(words, top)
        words[:] = _complement(words, blueprint.shape[1])
        return 0

    return blueprint._replace(fill=fill)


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
