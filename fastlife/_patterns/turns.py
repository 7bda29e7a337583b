"""Sharing an object between threads, which take turns at it.

Kernels release the GIL, so each public object needs a lock, and a long run takes it for one short
slice at a time. That alone would starve a reader: a thread that lets go of one of Python's locks
takes it again before anybody has woken. So a thread waits in a doorway, and holds the door until it
has the lock. The thread that it waited for then finds the door shut.
"""

import _thread
import contextlib
import threading
from typing import Any

_ALREADY_MINE = contextlib.nullcontext()


class _Turn(_thread.RLock):  # type: ignore[misc]
    """Its `__exit__` is the C lock's own, so that Ctrl-C cannot come before the release."""

    def __init__(self) -> None:
        self._door = threading.Lock()

    def __enter__(self: Any) -> None:  # type: ignore[override]
        try:
            with self._door:
                self.acquire()
        except BaseException:
            if self._is_owned():
                self.release()
            raise


class Turns:
    """A fair lock, which its holder may take again: `with turns.take(): ...`."""

    def __init__(self) -> None:
        self._turn: Any = _Turn()

    def take(self) -> contextlib.AbstractContextManager[None]:
        """The context in which this thread alone uses the object."""
        return _ALREADY_MINE if self._turn._is_owned() else self._turn
