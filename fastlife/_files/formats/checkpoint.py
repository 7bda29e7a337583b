"""The comment that makes a PBM or macrocell file a checkpoint.

    fastlife 1 rule=B3/S23 boundary=wrap generation=12 run.KEY=VALUE checksum=0123456789abcdef

The checksum covers the text that holds it, so it is computed with zeros in its own place.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from fastlife._convert.checks import known_version

VERSION = 1
_MARK = "fastlife "
_RUN_PREFIX = "run."
_DAMAGED = "the checkpoint's comment is damaged"


class Comment(NamedTuple):
    """What a checkpoint's comment says."""

    settings: dict[str, str]
    run: dict[str, str] | None  # which run the file belongs to
    checksum: int

    def verify(self, text: str, cells_checksum: int = 0) -> None:
        """Refuse a file whose checksum is wrong, given the text that holds this comment."""
        with_zeros = text.replace(f"={self.checksum:016x}\n", f"={0:016x}\n")
        if (digest(with_zeros) + cells_checksum - self.checksum) % 2**64:
            raise ValueError("the checksum does not match, so the file was altered or cut short")


def digest(text: str) -> int:
    """The part of a checksum that covers some text."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def format_comment(
    settings: Mapping[str, object], run: dict[str, str] | None, checksum: int
) -> str:
    """The comment's text, whose length does not depend on the checksum."""
    words = [f"{_MARK}{VERSION}"]
    words += [f"{key}={value}" for key, value in settings.items()]
    words += [f"{_RUN_PREFIX}{key}={value}" for key, value in (run or {}).items()]
    words.append(f"checksum={checksum % 2**64:016x}")
    return " ".join(words)


def parse_comment(text: str) -> Comment | None:
    """The reverse of `format_comment`, or None for any other comment."""
    version, *words = text.removeprefix(_MARK).split(" ")
    if not (text.startswith(_MARK) and version.isdecimal()):
        if re.search(r" checksum=[0-9a-f]{16}\b", text):
            raise ValueError(_DAMAGED)
        return None
    known_version(int(version), VERSION, "this checkpoint")
    try:
        fields = dict(word.split("=") for word in words)
        checksum = int(fields.pop("checksum"), 16)
    except (KeyError, ValueError):
        raise ValueError(_DAMAGED) from None

    settings = {}
    run = {}
    for key, value in fields.items():
        if key.startswith(_RUN_PREFIX):
            run[key.removeprefix(_RUN_PREFIX)] = value
        else:
            settings[key] = value
    return Comment(settings, run or None, checksum)
