"""Checks on the arguments that several public functions share."""

import math
import numbers
import operator
import os
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastlife._model.aliases import Box
from fastlife._model.rule import Rule, most_states


def whole(value: Any, name: str, least: int | None = 0) -> int:
    """An integer argument, no smaller than `least`."""
    if type(value) is not int:
        if isinstance(value, bool | np.bool_) or not hasattr(value, "__index__"):
            kind = type(value).__name__
            raise TypeError(f"{name} must be an integer, not the {kind} {reprlib.repr(value)}")
        value = operator.index(value)
    if least is not None and value < least:
        raise ValueError(f"{name} must be {least} or more, not {value}")
    return value


def thread_limit(threads: object) -> int | None:
    """The `threads` argument."""
    return None if threads is None else whole(threads, "threads", 1)


def choice(value: object, name: str, options: Sequence[str]) -> str:
    """An argument that is one of a few words."""
    if isinstance(value, str) and value in options:
        return value
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} must be one of {', '.join(map(repr, options))}, not {reprlib.repr(value)}")


def dimensions(shape: Any, *, stack: bool = False) -> tuple[int, ...]:
    """A (height, width) pair, perhaps after the axes of a stack."""
    if not isinstance(shape, tuple | list | np.ndarray):
        raise TypeError(f"shape must be a (height, width) pair, not {reprlib.repr(shape)}")
    if len(shape) < 2 or (len(shape) > 2 and not stack):
        raise ValueError(f"shape must be a (height, width) pair, not {reprlib.repr(shape)}")
    return sides(shape)


def sides(shape: Any) -> tuple[int, ...]:
    """A shape of any number of axes."""
    if not isinstance(shape, tuple | list | np.ndarray):
        raise TypeError(f"shape must be a tuple of integers, not {reprlib.repr(shape)}")
    return tuple(whole(side, "each side of shape") for side in shape)


def probability(value: object, name: str = "density") -> float:
    """An argument from 0 to 1."""
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    if value < 0 or not value <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {str(value)[:30]}")
    return float(value)


def fresh_seed() -> int:
    """A seed that nobody has used."""
    return int.from_bytes(os.urandom(8), "big")


def seed_number(seed: object) -> int:
    """The `seed` argument."""
    number = whole(seed, "seed")
    if number >= 2**64:
        raise ValueError("seed must be below 2**64")
    return number


def for_each_board(values: Any, stack_shape: tuple[int, ...], plural: str) -> list[Any]:
    """An argument with a value for each board of a stack, in the stack's shape or in one list."""
    array = np.array(values, object)
    count = math.prod(stack_shape)
    if array.shape not in (stack_shape, (count,)):
        raise ValueError(f"a stack of {count} boards needs {count} {plural}, not {array.size}")
    return list(array.flat)


def is_several(value: object) -> bool:
    """Whether an argument that is usually one number is a list or an array of them."""
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def stack_rules(rule: Any, stack_shape: tuple[int, ...]) -> list[Rule]:
    """One rule for a whole stack, or one for each of its boards."""
    if not (stack_shape and isinstance(rule, list | tuple | np.ndarray)):
        return [Rule.parse(rule)]
    return list(map(Rule.parse, for_each_board(rule, stack_shape, "rules")))


def states_of(rule: Any) -> int:
    """The most states that a rule has, or any of a stack's."""
    if not isinstance(rule, list | tuple | np.ndarray):
        return Rule.parse(rule).states
    return most_states(list(map(Rule.parse, np.array(rule, object).flat)))


def known_version(found: object, newest: int, what: str) -> None:
    """Refuse stored data from a later release."""
    if found not in range(1, newest + 1):
        raise ValueError(
            f"{what} has format version {reprlib.repr(found)}, and this release of fastlife "
            f"reads up to version {newest}"
        )


def live_value(alive: Any) -> float:
    """The `alive` argument, as a plain number."""
    if not isinstance(alive, numbers.Real | np.bool_):
        raise TypeError(f"alive must be a number, not {type(alive).__name__}")
    number = int(alive) if isinstance(alive, numbers.Integral | np.bool_) else float(alive)
    if not 0 < abs(number) < math.inf:
        raise ValueError(f"alive must be a finite number other than 0, which is dead, not {number}")
    return number


def integers(values: Any, name: str, parts: Sequence[str]) -> tuple[int, ...]:
    """An argument such as a (row, column) pair."""
    if not isinstance(values, tuple | list | np.ndarray) or len(values) != len(parts):
        kind = f"({', '.join(parts)})"
        if len(parts) == 2:
            kind += " pair"
        raise TypeError(f"{name} must be a {kind}, not {reprlib.repr(values)}")
    return tuple(whole(value, f"each part of {name}", None) for value in values)


def window(box: object) -> Box:
    """The `window` argument."""
    top, left, bottom, right = integers(box, "window", ("top", "left", "bottom", "right"))
    if bottom <= top or right <= left:
        raise ValueError("window is (top, left, bottom, right), and this one is empty")
    return top, left, bottom, right
