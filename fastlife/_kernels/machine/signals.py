"""Holding signals back until a safe moment."""

import contextlib
import signal
import threading
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

# The same functions without their conversion to enums, which costs more than a small step does.
_plain: Any = getattr(signal, "_signal", signal)


def named(*names: str) -> list[int]:
    """Those of some signals that this system has."""
    return [int(getattr(signal, name)) for name in names if hasattr(signal, name)]


# The signals whose handlers programs use to stop work, by raising an exception.
_STOPPERS = named("SIGINT", "SIGTERM", "SIGALRM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU")


@contextlib.contextmanager
def handled(signals: Iterable[int], handler: Any) -> Iterator[None]:
    """Give signals a handler, or with None the default, for a block. Ignored ones stay ignored."""
    previous = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in signals:
                if (before := _plain.getsignal(number)) not in (None, _plain.SIG_IGN):
                    previous[number] = before
                    _plain.signal(number, handler or _plain.SIG_DFL)
        yield
    finally:
        for number, before in reversed(previous.items()):
            _plain.signal(number, before)


@contextlib.contextmanager
def caught(signals: Iterable[int]) -> Iterator[list[int]]:
    """Note signals in a list, and do nothing else about them."""
    arrived: list[int] = []
    with handled(signals, lambda number, _: arrived.append(number)):
        yield arrived


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, and any other handler that might raise, until the end of a block.

    The handlers are then called directly. Sending the signal again would wake an event loop twice.
    """
    handlers: dict[int, Any] = {n: h for n in _STOPPERS if callable(h := _plain.getsignal(n))}
    arrived: dict[int, FrameType | None] = {}
    try:
        with handled(handlers, arrived.__setitem__):
            yield
    finally:
        if arrived:
            with contextlib.ExitStack() as calls:  # all of them, even if one raises
                for number, frame in reversed(arrived.items()):
                    calls.callback(handlers[number], number, frame)
