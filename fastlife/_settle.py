"""`settle`: when each of many boards starts to repeat itself, and how."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import arrays, checks, foreign, lists
from ._kernels.batch.fates import MAX_CAP, settle_packed
from ._model.aliases import Array, Ints
from ._model.edges import Edges
from ._model.rule import DEFAULT_RULE


class Fates(NamedTuple):
    """What `settle` found: arrays with one entry for each board."""

    settled: NDArray[np.bool_]
    lifetime: Ints
    period: Ints
    population: Ints


def settle(
    boards: Any,
    max_generations: int = 100_000,
    *,
    rule: str | Sequence[str] = DEFAULT_RULE,
    boundary: str = "dead",
    threads: int | None = None,
) -> Fates:
    """Run a stack of boards, which is left alone, until each one repeats.

    `lifetime` is the first generation whose state comes back later, `period` the least gap to its
    return, and `population` the count at generation `lifetime`. A board is `settled` exactly when
    `lifetime + period <= max_generations`; otherwise both are -1, and `population` is the count at
    `max_generations`. `rule` may be a sequence, with one for each board.
    """
    cap = min(checks.whole(max_generations, "max_generations"), MAX_CAP)
    edges, limit = Edges.parse(boundary), checks.thread_limit(threads)
    array = _as_stack(boards)
    foreign.warn_of_channels(array.shape)
    for board in boards if isinstance(boards, list | tuple) else [boards]:
        foreign.warn_of_own_settings(board, rule, boundary)
    rules = checks.stack_rules(rule, array.shape[:-2])
    fates = settle_packed(
        arrays.pack_stack(array, limit), array.shape[-1], edges, rules, cap, limit
    )
    lifetime, period, population = (row.reshape(array.shape[:-2]) for row in fates)
    return Fates(np.asarray(period > 0), lifetime, period, population)


def _as_stack(boards: Any) -> Array:
    listed = isinstance(boards, list | tuple)
    if listed and boards and (getattr(boards[0], "ndim", 2) == 2) and _is_board(boards[0]):
        arrays = [lists.as_array(board, "each board") for board in boards]
        if len(shapes := {array.shape for array in arrays}) > 1:
            raise ValueError(f"the boards must have one shape, not {sorted(shapes)[:2]}")
        return np.stack(arrays)
    array = np.zeros((0, 0, 0)) if listed and not boards else lists.as_array(boards, "boards")
    if array.ndim < 2:
        raise ValueError(f"boards need at least 2 dimensions, but the shape is {array.shape}")
    return array


def _is_board(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and hasattr(item[0], "__len__")
    return hasattr(item, "__array__")
