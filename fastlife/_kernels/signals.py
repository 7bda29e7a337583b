"""Holding signals back until a safe moment."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def caught(*signals: signal.Signals) -> Iterator[list[int]]:
    """Note signals in a list, and do nothing else about them. Ignored ones stay ignored."""
    arrived: list[int] = []
    previous = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in signals:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    previous[number] = signal.signal(number, lambda n, _: arrived.append(n))
        yield arrived
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def uninterrupted() -> Iterator[list[int]]:
    """Put off Ctrl-C until the end of a block, which can watch the list to end early."""
    arrived: list[int] = []
    try:
        with caught(signal.SIGINT) as arrived:
            yield arrived
    finally:
        if arrived:
            signal.raise_signal(signal.SIGINT)
