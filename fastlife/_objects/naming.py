"""The apgcode of a periodic pattern, and of each object in it."""

import functools
from collections import Counter

import numpy as np

from fastlife._convert import apgcodes
from fastlife._kernels.ash.cells import ROW, places
from fastlife._kernels.ash.phases import Film, film_of
from fastlife._model.aliases import Ints
from fastlife._model.neighbourhoods import symmetries
from fastlife._model.rule import Rule

from .separation import split

_LARGEST_BOX, _LONGEST_BODY = 40_000, 1280  # of a phase that has a body
_KEPT_SHAPES, _KEPT_CELLS = 1 << 14, 256


def _bodies(cells: Ints, rule: Rule) -> dict[str, Ints]:
    """A generation's body and cells in each orientation that the rule allows."""
    axes, bodies = places(cells), {}
    if (np.ptp(axes[0]) + 3) * (np.ptp(axes[1]) + 3) <= _LARGEST_BOX:
        for swap, down, across in symmetries(rule.table):
            rows, columns = down * axes[swap], across * axes[not swap]
            bodies[apgcodes.encode(rows, columns)] = np.sort(rows * ROW + columns)
    return {body: cells for body, cells in bodies.items() if len(body) <= _LONGEST_BODY}


def _forms(film: Film, rule: Rule) -> tuple[str, list[Ints]]:
    """The apgcode, and the forms that have a body. That of the code comes first."""
    period, bodies = len(film.frames), dict[str, Ints]()
    kind = f"q{period}" if film.moves else f"p{period}" if period > 1 else f"s{len(film.frames[0])}"
    for frame in film.frames:
        bodies |= _bodies(frame, rule)
    order = sorted(bodies, key=lambda body: (len(body), body))
    return f"x{kind}_{order[0]}" if order else f"ov_{kind}", [bodies[body] for body in order]


def code_of(cells: Ints, rule: Rule) -> str | None:
    """The apgcode of some cells as a whole, if they return."""
    if not len(cells):
        return "xs0_0"
    film = film_of(cells, rule)
    return film and _forms(film, rule)[0]


def periodic(cells: Ints, rule: Rule) -> Film:
    """The film of cells that are known to return."""
    film = film_of(cells, rule)
    assert film
    return film


@functools.lru_cache(maxsize=4)
def _known(rule: Rule) -> dict[bytes, Counter[str]]:
    return {}


def _key(cells: Ints) -> bytes:
    return (cells - cells[0]).tobytes()


def objects_in(cells: Ints, rule: Rule) -> Counter[str]:
    """The objects among cells that are known to return. The result is shared.

    Some patterns can split in more than one way. So each is first put in the form of its apgcode,
    and the outcome cannot depend on when or which way round it was found.
    """
    known = _known(rule)
    if (objects := known.get(_key(cells))) is None:
        code, forms = _forms(periodic(cells, rule), rule)
        parts = split(periodic(forms[0] if forms else cells, rule), rule)
        objects = Counter([code] if len(parts) == 1 else [])
        for part in parts if len(parts) > 1 else ():
            objects.update(objects_in(part, rule))
        if len(known) > _KEPT_SHAPES:
            known.clear()
        known.update((_key(form), objects) for form in forms if len(form) <= _KEPT_CELLS)
    return objects
