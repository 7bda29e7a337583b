"""Exit statuses. Bad usage gives 2, which argparse sees to."""

SUCCESS = 0
FAILURE = 1

_SIGNAL_BASE = 128  # a shell reports a death by signal n as this plus n
_SIGPIPE = 13  # which the signal module lacks on Windows

BROKEN_PIPE = _SIGNAL_BASE + _SIGPIPE


def stopped_by(signal_number: int) -> int:
    """The status of a command that a signal stopped."""
    return _SIGNAL_BASE + signal_number
