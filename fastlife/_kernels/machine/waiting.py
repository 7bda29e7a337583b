"""What happens just before a program is kept waiting for the compiler.

Kernels check cells as they go, which costs nothing. But nobody should wait seconds for a kernel to
compile only to be told of a bad cell. So a caller can register a slower check with
`check_before_compiling`, which runs only if something has to be compiled.

And if a person is watching, the first wait is explained to them.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass

Check = Callable[[], object]

_pending_check: ContextVar[Check | None] = ContextVar("check", default=None)


@dataclass
class _Preparation:
    """What making kernels ready has cost this process, for those who time their runs."""

    seconds: float = 0.0
    compiled: bool = False  # whether any kernel was compiled, and not just loaded
    quiet: bool = False  # whether to leave the notice out
    notice: str = (
        "compiling for this processor, which takes some seconds and is then cached; "
        "`fastlife warmup` compiles everything at once"
    )


PREPARATION = _Preparation()


class _CheckFailed(BaseException):
    """Carries a check's error out of the compiler, past all that would catch an `Exception`."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@contextlib.contextmanager
def check_before_compiling(check: Check) -> Iterator[None]:
    """Have `check` called before the block compiles anything. It may raise."""
    token = _pending_check.set(check)
    try:
        yield
    except _CheckFailed as failure:
        raise failure.error from None
    finally:
        _pending_check.reset(token)


def before_compiling() -> None:
    """Run any check that is pending, and explain the first wait."""
    _run_pending_check()
    is_first_wait = not PREPARATION.compiled
    if is_first_wait and not PREPARATION.quiet and _someone_is_watching():
        print(f"fastlife: {PREPARATION.notice}", file=sys.stderr, flush=True)
    PREPARATION.compiled = True


def _run_pending_check() -> None:
    check = _pending_check.get()
    if check is None:
        return
    _pending_check.set(None)
    try:
        check()
    except Exception as error:
        raise _CheckFailed(error) from None


def _someone_is_watching() -> bool:
    in_notebook = "ipykernel" in sys.modules
    try:
        return in_notebook or sys.stderr.isatty()
    except (AttributeError, ValueError):  # there is no stderr, or it is closed
        return False
