"""A reentrant lock that lets no thread starve, and that Ctrl-C cannot leave held.

Kernels release the GIL, so each public object needs a lock, and a long run takes it for a short
while at a time. That alone would starve a reader: a thread that lets go of one of Python's locks
takes it again before anybody has woken. So there is a turnstile in front of the lock. A thread
holds that while it waits, and the thread that it waits for then has to queue behind it.
"""

import contextlib
import threading
from typing import Any

_ALREADY_MINE = contextlib.nullcontext()


class _Queue:
    """A way to a lock. Its `__exit__` is the lock's own, in C, so Ctrl-C cannot prevent it."""

    __slots__ = ("__exit__", "_lock", "_turnstile")

    def __init__(self, lock: Any) -> None:
        self._lock = lock
        self._turnstile = threading.Lock()
        self.__exit__ = lock.__exit__

    def __enter__(self) -> None:
        try:
            if self._turnstile.locked() or not self._lock.acquire(False):
                with self._turnstile:
                    self._lock.acquire()
        except BaseException:
            if self._lock._is_owned():
                self._lock.release()
            raise


class FairLock:
    """A fair lock, which its holder may take again: `with lock.take(): ...`.

    `lock.inner` itself is quicker, and does not queue. That is for a few microseconds of work.
    """

    def __init__(self) -> None:
        self.inner: Any = threading.RLock()
        self._queue = _Queue(self.inner)

    def take(self) -> contextlib.AbstractContextManager[None]:
        """The context in which this thread alone uses the object."""
        # `_is_owned` is what `threading.Condition` asks of a lock. There is no public way to tell.
        return _ALREADY_MINE if self.inner._is_owned() else self._queue
