"""Holding signals back until a safe moment.

Python runs a signal's handler between any two lines, and Ctrl-C's handler raises an exception. If
that came between changing a pattern's cells and its generation count, the two would disagree. So
such changes are made inside `uninterrupted`, which swaps the handlers for one that only takes note.
"""

import contextlib
import signal
import threading
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

# The C functions behind `signal.signal` and `signal.getsignal`, if this Python has them there. The
# public ones try to turn each handler into an enum, which more than doubles a small step's time.
_plain: Any = getattr(signal, "_signal", signal)


def named(*names: str) -> list[int]:
    """The numbers of those of the named signals that this system has."""
    return [int(getattr(signal, name)) for name in names if hasattr(signal, name)]


# The signals whose handlers programs use to stop work, by raising an exception.
_STOPPING = named("SIGINT", "SIGTERM", "SIGALRM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU")


@contextlib.contextmanager
def handled(signals: Iterable[int], handler: Any) -> Iterator[None]:
    """Give signals a handler for a block, or with None, the system's default action.

    A signal that is ignored, or has a handler that Python did not set, is left as it is. Nothing
    changes outside the main thread, which is the only one that handles signals.
    """
    previous = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in signals:
                before = _plain.getsignal(number)
                if before not in (None, _plain.SIG_IGN):
                    previous[number] = before
                    _plain.signal(number, handler or _plain.SIG_DFL)
        yield
    finally:
        for number, before in reversed(previous.items()):
            _plain.signal(number, before)


@contextlib.contextmanager
def caught(signals: Iterable[int]) -> Iterator[list[int]]:
    """Note in a list the signals that arrive during a block, and do nothing else about them."""
    arrived: list[int] = []
    with handled(signals, lambda number, _frame: arrived.append(number)):
        yield arrived


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, and any other handler that might raise, until the end of a block.

    The handlers are then called directly. Sending the signal again would wake an event loop twice.
    """
    handlers = {}
    for number in _STOPPING:
        handler = _plain.getsignal(number)
        if callable(handler):
            handlers[number] = handler

    arrived: dict[int, FrameType | None] = {}
    note_arrival = arrived.__setitem__  # a handler is called with the number and the stack frame
    try:
        with handled(handlers, note_arrival):
            yield
    finally:
        if arrived:
            # An exit stack calls them all, even if one raises, and calls the last one first.
            with contextlib.ExitStack() as calls:
                for number, stack_frame in reversed(arrived.items()):
                    calls.callback(handlers[number], number, stack_frame)
