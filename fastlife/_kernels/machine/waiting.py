"""What happens before a program is kept waiting for the compiler.

Kernels check cells as they go, which is free. But nobody should wait seconds for a kernel only to
be told of a bad cell, so a slower check can be left to run if anything has to be compiled. And if
someone is watching, the first wait is explained.
"""

import contextlib
import contextvars
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_check: contextvars.ContextVar[Callable[[], object] | None]
_check = contextvars.ContextVar("check", default=None)


class _Failed(BaseException):
    """Carries a check's error out of the compiler, past all that would catch an `Exception`."""


@contextlib.contextmanager
def checking_first(check: Callable[[], object]) -> Iterator[None]:
    """Before this block compiles anything, `check` is called, and may raise."""
    token = _check.set(check)
    try:
        yield
    except _Failed as failure:
        raise failure.args[0] from None
    finally:
        _check.reset(token)


def _someone_is_watching() -> bool:
    in_notebook = "ipykernel" in sys.modules
    try:
        return in_notebook or sys.stderr.isatty()
    except (AttributeError, ValueError):  # there is no stderr, or it is closed
        return False


@dataclass
class _Preparation:
    """What making kernels ready has cost this process, for those who time their runs."""

    seconds: float = 0.0
    compiled: bool = False  # and not just loaded
    quiet: bool = False
    notice: str = (
        "compiling for this processor, which takes some seconds and is then cached; "
        "`fastlife warmup` compiles everything at once"
    )


PREPARATION = _Preparation()


def before_compiling() -> None:
    """Run any check that is waiting, and explain the first wait."""
    if check := _check.get():
        _check.set(None)
        try:
            check()
        except Exception as error:
            raise _Failed(error) from None
    if not (PREPARATION.compiled or PREPARATION.quiet) and _someone_is_watching():
        print(f"fastlife: {PREPARATION.notice}", file=sys.stderr, flush=True)
    PREPARATION.compiled = True
