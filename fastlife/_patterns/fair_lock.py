"""Sharing an object between threads, which take turns at it.

Kernels release the GIL, so each public object needs a lock, and a long run takes it for one short
slice at a time. That alone would starve a reader: a thread that lets go of one of Python's locks
takes it again before anybody has woken. So a thread waits in a doorway, and holds the door until it
has the lock. The thread that it waited for then finds the door shut.
"""

import contextlib
import threading
from typing import Any

_ALREADY_MINE = contextlib.nullcontext()


class _Queue:
    """A way to a lock. Its `__exit__` is the lock's own, in C, so Ctrl-C cannot prevent it."""

    __slots__ = ("__exit__", "_door", "_lock")

    def __init__(self, lock: Any) -> None:
        self._lock, self._door, self.__exit__ = lock, threading.Lock(), lock.__exit__

    def __enter__(self) -> None:
        try:
            with self._door:
                self._lock.acquire()
        except BaseException:
            if self._lock._is_owned():
                self._lock.release()
            raise


class FairLock:
    """A fair lock, which its holder may take again: `with lock.take(): ...`.

    `lock.inner` itself is quicker, and does not queue. That is for turns of a few microseconds.
    """

    def __init__(self) -> None:
        self.inner: Any = threading.RLock()
        self._queue = _Queue(self.inner)

    def take(self) -> contextlib.AbstractContextManager[None]:
        """The context in which this thread alone uses the object."""
        return _ALREADY_MINE if self.inner._is_owned() else self._queue
