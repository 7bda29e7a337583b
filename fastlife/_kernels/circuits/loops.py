"""The engines' inner loops, each compiled once for every kind of circuit."""

import functools
from collections.abc import Callable
from typing import Any, get_type_hints

from numba import int64

from fastlife._kernels.machine.argument_structs import opener, send
from fastlife._kernels.machine.jit import helper, inline, kernel
from fastlife._kernels.machine.vector import peek
from fastlife._model.aliases import Words

from .gates import GENERAL, LIFE, LIFE_LIKE, Circuit

# A rule's table starts with its kind, and the address of its own code for each loop, or 0.
KIND, GRID, COLUMNS, FLAT, PATCHES, TILES, BLOCKS, TILE_ARRAY = range(8)

Loop = Callable[..., None]
_LOOPS: dict[int, Loop] = {}


def per_circuit(slot: int) -> Callable[[Loop], Loop]:
    """Compile an engine's inner loop, whose first parameter is a `Circuit`, once for each kind.

    The result takes a `rule_table` in that place, and chooses outside the loop. The loop may get
    pointers for its arrays (see `parcels`).
    """

    def wrap(loop: Loop) -> Loop:
        inlined = _LOOPS[slot] = inline(loop)

        def choose(table: Words, *arguments: Any) -> None:
            if peek(table, KIND) == LIFE:
                inlined(Circuit(table, LIFE), *arguments)
            elif peek(table, slot):
                send(peek(table, slot), (table, arguments))
            elif peek(table, KIND) == LIFE_LIKE:
                inlined(Circuit(table, LIFE_LIKE), *arguments)
            else:
                inlined(Circuit(table, GENERAL), *arguments)

        return helper(_named_after(loop, choose))

    return wrap


def _named_after(loop: Loop, made: Loop) -> Loop:
    made.__module__, made.__qualname__ = loop.__module__, f"{loop.__qualname__}_{made.__name__}"
    return made


@functools.cache
def template(slot: int) -> Any:
    """A loop by itself, with the general circuit, as Numba compiles it to be sent a parcel."""
    loop = _LOOPS[slot]
    _, *parameters, _ = get_type_hints(loop).values()
    unpack = opener([Words, *parameters])

    def apart(parcel: int) -> None:
        arguments = unpack(parcel)
        loop(Circuit(arguments[0], GENERAL), *arguments[1:])

    compiled: Any = kernel(_named_after(loop, apart), no_cfunc_wrapper=False)
    compiled.compile((int64,))
    return compiled.overloads[int64,]


def warm_templates() -> None:
    """Compile the `template` of every loop that has been imported."""
    for slot in _LOOPS:
        template(slot)
