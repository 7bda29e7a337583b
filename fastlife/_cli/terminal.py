"""What the commands print: lists of facts, tables and progress bars."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

from fastlife._model.formatting import brief
from fastlife._patterns.pattern import Pattern

_GAP = "  "  # between columns
_BAR_DELAY_SECONDS = 1  # work that ends sooner shows no bar


def show(facts: Mapping[str, object]) -> None:
    """Print names and values in two columns. A value may have several lines."""
    width = max(map(len, facts)) + len(_GAP)
    indent = " " * width
    for name, value in facts.items():
        print(name.ljust(width) + str(value).replace("\n", "\n" + indent))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows of text, with their columns lined up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = (text.ljust(width) for text, width in zip(row, widths, strict=True))
        print(_GAP.join(padded).rstrip())


def describe_size(pattern: Pattern) -> str:
    """A pattern's size, with the width first, and what lies beyond it."""
    height, width = pattern.shape
    beyond = f"{pattern.edges} edges" if pattern.edges else "on the infinite plane"
    return f"{brief(width)}x{brief(height)}, {beyond}"


@contextlib.contextmanager
def progress_bar(total: int, unit: str, *, visible: bool) -> Iterator[Callable[[int], object]]:
    """Give a function to call with each amount of work done. A terminal shows that as a bar."""
    if not (visible and total and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from tqdm import tqdm

    # tqdm works in floats, and a number of generations may have far more digits than those hold.
    excess_digits = max(0, len(str(total)) - sys.float_info.dig)
    scale = 10**excess_digits
    with tqdm(
        total=total / scale, unit=unit, unit_scale=True, delay=_BAR_DELAY_SECONDS, leave=False
    ) as bar:
        yield lambda amount: bar.update(amount / scale)
