"""Compiling each engine's inner loop once for every kind of circuit.

An engine writes its loop once, in terms of `next_state`, and marks it `@per_circuit`. The choice of
circuit is then made outside the loop, and each copy of the loop has only one circuit's gates in it.

A rule may also have machine code of its own for a loop (see `native`). That is made from the loop's
template: the loop compiled by itself, with the general circuit in its rule slot.
"""

import functools
from collections.abc import Callable
from typing import Any, get_type_hints

from fastlife._kernels.machine.argument_structs import call_with_struct, struct_reader
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel
from fastlife._kernels.machine.scalars import peek
from fastlife._model.aliases import Words

from .gates import GENERAL, LIFE, LIFE_LIKE, Circuit

# A rule's table starts with its kind of circuit.
KIND = 0
# Then each inner loop has a word, for the address of the rule's own code or for 0.
GRID = 1  # a bit-sliced grid
COLUMNS = 2  # packed rows, a column of vectors at a time
FLAT = 3  # packed rows, as one long run of words
BOARD_TILES = 4
PLANE_TILES = 5
BLOCKS = 6  # one block by itself, for HashLife
TILE_ARRAY = 7  # the small tiles in which soups run
BANDS = 8  # a small board, with a band of rows in each lane
COMPARED_GRID = 9  # a bit-sliced grid, which is compared with the one that it overwrites

Loop = Callable[..., None]
_LOOPS: dict[int, Loop] = {}


def per_circuit(loop_number: int) -> Callable[[Loop], Loop]:
    """A decorator for an inner loop whose first parameter is a `Circuit`.

    Callers pass a `rule_table` in that place. Every parameter has to be annotated, and the loop may
    be given pointers in place of its arrays (see `argument_structs`).
    """

    def decorate(loop: Loop) -> Loop:
        inlined = inline(loop)
        _LOOPS[loop_number] = inlined

        def choose(any_table: Words, *arguments: Any) -> None:
            table = words_at(address_of(any_table, 0))  # one type, so the gates are compiled once
            if peek(table, KIND) == LIFE:
                inlined(Circuit(table, LIFE), *arguments)
            elif peek(table, loop_number):
                call_with_struct(peek(table, loop_number), (table, arguments))
            elif peek(table, KIND) == LIFE_LIKE:
                inlined(Circuit(table, LIFE_LIKE), *arguments)
            else:
                inlined(Circuit(table, GENERAL), *arguments)

        return helper(_named_after(loop, choose))

    return decorate


@functools.cache
def template(loop_number: int) -> Any:
    """A loop as a kernel by itself, with the general circuit. It takes an argument struct."""
    loop = _LOOPS[loop_number]
    _circuit, *parameters, _result = get_type_hints(loop).values()
    read_struct = struct_reader([Words, *parameters])

    def alone(struct: int) -> None:
        table_and_rest = read_struct(struct)
        loop(Circuit(table_and_rest[0], GENERAL), *table_and_rest[1:])

    return kernel(_named_after(loop, alone), no_cfunc_wrapper=False)


def warm_templates() -> None:
    """Compile the `template` of every loop that has been imported."""
    any_address = 0
    for loop_number in _LOOPS:
        entry_point(template(loop_number), any_address)


def _named_after(loop: Loop, wrapper: Loop) -> Loop:
    """Give a loop's wrapper a name of its own, by which the linker and the cache will know it."""
    wrapper.__module__ = loop.__module__
    wrapper.__qualname__ = f"{loop.__qualname__}_{wrapper.__name__}"
    return wrapper
