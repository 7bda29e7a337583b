"""This process's memory, in bytes, as Linux reports it."""

import re
from pathlib import Path


def resident() -> int:
    """What it holds at present."""
    return _from_status("VmRSS")


def peak() -> int:
    """The most that it has held."""
    return _from_status("VmHWM")


def _from_status(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    kibibytes = re.search(rf"{field}:\s+(\d+)", status).group(1)
    return 1024 * int(kibibytes)
