"""The engines' inner loops, each compiled once for every kind of circuit."""

from collections.abc import Callable
from typing import Any

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek
from fastlife._model.aliases import Words

from .gates import GENERAL, LIFE, LIFE_LIKE, Circuit

KIND = 0  # the first word of a rule's table


def per_circuit(loop: Callable[..., None]) -> Callable[..., None]:
    """Compile an engine's inner loop, whose first parameter is a `Circuit`, once for each circuit.

    The result takes a `rule_table` in that place, and chooses outside the loop.
    """
    inlined = inline(loop)

    def choose(table: Words, *arguments: Any) -> None:
        if peek(table, KIND) == LIFE:
            inlined(Circuit(table, LIFE), *arguments)
        elif peek(table, KIND) == LIFE_LIKE:
            inlined(Circuit(table, LIFE_LIKE), *arguments)
        else:
            inlined(Circuit(table, GENERAL), *arguments)

    choose.__module__, choose.__qualname__ = loop.__module__, f"{loop.__qualname__}_chosen"
    return helper(choose)
