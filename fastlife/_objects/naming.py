"""The apgcode of a periodic pattern, and of each object in it.

An apgcode such as `xp2_7e` has a prefix for the kind of pattern, and a *body* that spells out its
cells. Each *form* of the pattern, which is one phase in one orientation, has a body of its own. The
code uses the shortest, and among those the first in ASCII order.
"""

import functools
from collections import Counter

import numpy as np

from fastlife._convert import apgcodes
from fastlife._kernels.ash.cells import ROW, coordinates_of
from fastlife._kernels.ash.phases import Phases, phases_of
from fastlife._model.aliases import Ints
from fastlife._model.neighbourhoods import symmetries
from fastlife._model.rule import Rule

from .separation import split

# A form that passes either limit has no body. If no form has one, the code starts with `ov_`.
_LARGEST_AREA = 40_000  # cells in its bounding box, with one more on each side
_LONGEST_BODY = 1280  # characters

# The objects of shapes that have been seen are remembered, within these limits.
_REMEMBERED_SHAPES = 1 << 14  # for each rule
_REMEMBERED_POPULATION = 256  # cells in one shape


def code_of(cells: Ints, rule: Rule) -> str | None:
    """The apgcode of some cells as a whole, or None if they do not return."""
    if not len(cells):
        return "xs0_0"
    phases = phases_of(cells, rule)
    if phases is None:
        return None
    code, _ = _code_and_forms(phases, rule)
    return code


def known_phases(cells: Ints, rule: Rule) -> Phases:
    """The phases of cells that are known to return."""
    phases = phases_of(cells, rule)
    assert phases is not None
    return phases


def objects_in(cells: Ints, rule: Rule) -> Counter[str]:
    """The objects among cells that are known to return. The result is shared, so do not change it.

    Some patterns can split in more than one way. So each is first put in the form of its apgcode,
    and the outcome cannot depend on when or which way round it was found.
    """
    remembered = _remembered_objects(rule)
    objects = remembered.get(_shape_key(cells))
    if objects is not None:
        return objects

    code, forms = _code_and_forms(known_phases(cells, rule), rule)
    canonical = forms[0] if forms else cells
    parts = split(known_phases(canonical, rule), rule)
    objects = Counter[str]()
    if len(parts) == 1:
        objects[code] = 1
    else:
        for part in parts:
            objects.update(objects_in(part, rule))

    if len(remembered) > _REMEMBERED_SHAPES:
        remembered.clear()
    for form in forms:
        if len(form) <= _REMEMBERED_POPULATION:
            remembered[_shape_key(form)] = objects
    return objects


@functools.lru_cache(maxsize=4)
def _remembered_objects(rule: Rule) -> dict[bytes, Counter[str]]:
    """A dictionary for each of the last few rules, from a `_shape_key` to its objects."""
    return {}


def _shape_key(cells: Ints) -> bytes:
    return (cells - cells[0]).tobytes()


def _code_and_forms(phases: Phases, rule: Rule) -> tuple[str, list[Ints]]:
    """The apgcode, and the cells of each form that has a body, starting with that of the code."""
    if phases.moves:
        kind = f"q{phases.period}"
    elif phases.period > 1:
        kind = f"p{phases.period}"
    else:
        kind = f"s{len(phases.cells[0])}"

    forms: dict[str, Ints] = {}
    for cells in phases.cells:
        forms |= _orientations(cells, rule)
    if not forms:
        return f"ov_{kind}", []
    bodies = sorted(forms, key=lambda body: (len(body), body))
    return f"x{kind}_{bodies[0]}", [forms[body] for body in bodies]


def _orientations(cells: Ints, rule: Rule) -> dict[str, Ints]:
    """One phase in each orientation that the rule allows: a dictionary from body to cells."""
    rows, columns = coordinates_of(cells)
    height = np.ptp(rows) + 1
    width = np.ptp(columns) + 1
    if (height + 2) * (width + 2) > _LARGEST_AREA:
        return {}

    forms = {}
    for transpose, row_sign, column_sign in symmetries(rule.truth_table):
        new_rows = row_sign * (columns if transpose else rows)
        new_columns = column_sign * (rows if transpose else columns)
        body = apgcodes.encode(new_rows, new_columns)
        if len(body) <= _LONGEST_BODY:
            forms[body] = np.sort(new_rows * ROW + new_columns)
    return forms
