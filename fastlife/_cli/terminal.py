"""What the commands show: summaries, progress bars and drawings in text."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from fastlife._files import pictures
from fastlife._model.formatting import brief
from fastlife._patterns.pattern import Pattern

_HALVES = " ▀▄█"
_PLAIN_HALVES = " '.:"


def show(facts: Mapping[str, object]) -> None:
    """Print names and values in two columns."""
    width = max(map(len, facts)) + 2
    for name, value in facts.items():
        print(f"{name:<{width}}{value}".replace("\n", "\n" + " " * width))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """Print some rows in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def describe_size(pattern: Pattern) -> str:
    """The size, width first, and what lies beyond it."""
    height, width = pattern.shape
    beyond = f"{pattern.edges} edges" if pattern.edges else "on the infinite plane"
    return f"{brief(width)}x{brief(height)}, {beyond}"


@contextlib.contextmanager
def progress_bar(total: int, unit: str, wanted: bool) -> Iterator[Callable[[int], object]]:
    """A function to call with each amount of work done. Long work shows a bar on a terminal."""
    if not (wanted and total and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from tqdm import tqdm

    scale = 10 ** max(0, len(str(total)) - 15)  # tqdm works in floats
    with tqdm(total=total / scale, unit=unit, unit_scale=True, delay=1, leave=False) as bar:
        yield lambda amount: bar.update(amount / scale)


def half_blocks(pattern: Pattern, view: pictures.View) -> list[str]:
    """A view as lines of text, with two squares to a character."""
    alive = pictures.density(pattern, view) > 0
    alive = np.pad(alive, ((0, len(alive) % 2), (0, 0)))
    marks = _HALVES if "utf" in (sys.stdout.encoding or "").lower() else _PLAIN_HALVES
    return ["".join(row) for row in np.array(list(marks), str)[alive[::2] + 2 * alive[1::2]]]
