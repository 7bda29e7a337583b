"""Progress bars, in a terminal or a notebook."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

Progress = Callable[[int], object]  # is called with each further amount of work that is done

_MOST_PIECES = 100


def ignore(amount: int) -> None:
    """A `Progress` that shows nothing."""


@contextlib.contextmanager
def progress_bar(total: int, unit: str, visible: bool, **style: Any) -> Iterator[Progress]:
    """A bar for the length of a block. The style is tqdm's."""
    if not (visible and total):
        yield ignore
        return
    from tqdm.auto import tqdm

    # tqdm works in floats, and a number of generations may have far more digits than those hold.
    excess_digits = max(0, len(str(total)) - sys.float_info.dig)
    scale = 10**excess_digits
    done = 0
    with tqdm(total=total / scale, unit=unit, unit_scale=True, **style) as bar:

        def report(amount: int) -> None:
            nonlocal done
            done += amount
            bar.update(done / scale - bar.n)  # so that rounding errors do not add up

        yield report


def shared(progress: Progress, parts: int) -> Progress:
    """A `Progress` for work that is reported in full by each of some parts."""
    done = 0

    def report(amount: int) -> None:
        nonlocal done
        before = done // parts
        done += amount
        progress(done // parts - before)

    return report


def pieces(total: int, progress: Progress, least: int = 1) -> Iterator[range]:
    """Cut up work that cannot report for itself, if it has a bar. There is always one piece."""
    size = total if progress is ignore else -(-total // _MOST_PIECES)
    size = max(size, least)
    for start in range(0, total or 1, size):
        yield range(start, min(start + size, total))
