"""Putting off compiling a kernel, for jobs so small that a slower way finishes sooner."""

from collections.abc import Callable
from typing import Any

from . import cache


class Deferral:
    """Allows a slower way until it has taken about as long as compiling the kernel would.

    So a process loses at most that much. If the kernel is in the cache, it allows nothing.
    """

    def __init__(self, kernel: Callable[..., Any], nanoseconds_to_compile: float) -> None:
        self.is_over = False
        self._kernel = kernel
        self._allowed = nanoseconds_to_compile
        self._spent = 0.0

    def allows(self, nanoseconds: float) -> bool:
        """Whether to do a job in the slower way, which would take so long."""
        is_first_job = not self._spent
        self._spent += nanoseconds
        if self._spent > self._allowed or (is_first_job and cache.has_code_for(self._kernel)):
            self.is_over = True
        return not self.is_over
