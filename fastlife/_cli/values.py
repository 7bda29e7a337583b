"""Parsers for the values of flags, to be given to argparse as `type=`."""

import math
import re
from argparse import ArgumentTypeError
from decimal import Decimal, InvalidOperation

from fastlife._model.edges import Edges

# Limits, so that a slip of the finger gives an error and does not fill the memory.
_MAX_DIGITS = 1200
_MAX_DENSITY_STEPS = 100_000

_POWER = re.compile(r"([0-9]{1,9})(?:\^|\*\*)([0-9]{1,9})")


def count(text: str) -> int:
    """A whole number, such as 1000, 1e9 or 2^40."""
    number = _whole_number(text.strip().replace("_", ""))
    if number is None:
        raise ArgumentTypeError(
            f"expected a whole number from 0 to 1e{_MAX_DIGITS}, like 1000, 1e9 or 2^40, "
            f"not {text!r}"
        )
    return number


def _whole_number(text: str) -> int | None:
    if power := _POWER.fullmatch(text):
        base, exponent = map(int, power.groups())
        digits = exponent * math.log10(base or 1)
        return base**exponent if digits < _MAX_DIGITS else None
    try:
        number = Decimal(text)  # a float would round 4e30
        is_valid = 0 <= number < 10**_MAX_DIGITS and number == int(number)
    except InvalidOperation:
        return None
    return int(number) if is_valid else None


def positive(text: str) -> int:
    """A `count` of at least 1."""
    number = count(text)
    if number == 0:
        raise ArgumentTypeError("expected at least 1")
    return number


def spacing(text: str) -> int | str:
    """A `positive` count, or "log"."""
    return text if text == "log" else positive(text)


def seconds(text: str) -> float:
    """A time that is not negative."""
    duration = float(text)
    if duration < 0 or math.isnan(duration):
        raise ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return duration


def size(text: str) -> tuple[int, int]:
    """N or WxH. The width is written first, but the result is (height, width)."""
    sides = re.split("[xX×]", text)
    if len(sides) > 2 or not all(sides):
        raise ArgumentTypeError(f"expected N or WxH, not {text!r}")
    height = positive(sides[-1])
    width = positive(sides[0])
    return height, width


def sizes(text: str) -> list[tuple[int, int]]:
    """Sizes with commas between them."""
    return [size(item) for item in text.split(",")]


def densities(text: str) -> list[float]:
    """Numbers, and ranges START:STOP:STEP that include STOP, with commas between them."""
    try:
        return [float(density) for item in text.split(",") for density in _density_range(item)]
    except ArithmeticError:
        raise ArgumentTypeError(
            f"expected the likes of 0.3,0.5 or 0.1:0.9:0.1, in under {_MAX_DENSITY_STEPS:,} steps, "
            f"not {text!r}"
        ) from None


def _density_range(text: str) -> list[Decimal]:
    """Decimals make 0.1 + 0.2 exactly 0.3, which matters because a density seeds its boards."""
    match [Decimal(number) for number in text.split(":")]:
        case [single]:
            return [single]
        case [start, stop, step] if step > 0 and 0 <= stop - start < step * _MAX_DENSITY_STEPS:
            steps = int((stop - start) // step)
            return [start + n * step for n in range(steps + 1)]
    raise InvalidOperation


def window(text: str) -> tuple[int, ...]:
    """TOP,LEFT,BOTTOM,RIGHT, each of which may be negative."""
    sides = [side.strip() for side in text.split(",")]
    if len(sides) != 4:
        raise ArgumentTypeError(f"expected TOP,LEFT,BOTTOM,RIGHT, not {text!r}")
    return tuple(-count(side[1:]) if side.startswith("-") else count(side) for side in sides)


def boundary(text: str) -> str:
    """Any spelling of a board's edges. Whether they suit its size is checked later."""
    try:
        Edges.parse(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return "".join(text.split())


def shard(text: str) -> tuple[int, int]:
    """I/N, as (index, count)."""
    if fraction := re.fullmatch(r"([0-9]+)/([0-9]+)", text):
        index, shards = map(int, fraction.groups())
        if index < shards:
            return index, shards
    raise ArgumentTypeError(f"expected I/N with I from 0 to N-1, not {text!r}")
