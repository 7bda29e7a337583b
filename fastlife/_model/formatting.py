"""Numbers for people to read."""

import decimal


def brief(number: int) -> str:
    """An integer in full, or if it is too long for a message, to four figures."""
    return str(number) if abs(number) < 10**40 else f"{decimal.Decimal(number):.3e}"


def format_bytes(size: int) -> str:
    """A size for people to read."""
    for power, unit in enumerate(("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")):
        if size < 1024 ** (power + 1):
            return f"{size / 1024**power:.4g} {unit}"
    return f"{brief(size)} bytes"
