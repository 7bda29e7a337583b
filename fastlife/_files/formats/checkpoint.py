"""The comment that makes a PBM or macrocell file a checkpoint: `fastlife 1 key=value ...`."""

import hashlib
import re
from collections.abc import Mapping

from fastlife._convert.checks import known_version

VERSION = 1
MARK = "fastlife "
RUN_PREFIX = "run."


def stamp(fields: Mapping[str, object], run: dict[str, str] | None, checksum: int) -> str:
    """The comment's text, whose length does not depend on the checksum."""
    fields = dict(fields) | {RUN_PREFIX + key: value for key, value in (run or {}).items()}
    words = [f"{key}={value}" for key, value in fields.items()]
    return " ".join([f"{MARK}{VERSION}", *words, f"checksum={checksum % 2**64:016x}"])


def digest(text: str) -> int:
    """The part of a checksum that covers some text."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def parse(comment: str) -> tuple[dict[str, str], dict[str, str] | None, int] | None:
    """The fields, run and checksum of a comment, or None if it is not a stamp."""
    version, *words = comment.removeprefix(MARK).split(" ")
    if not (comment.startswith(MARK) and version.isdecimal()):
        if re.search(r" checksum=[0-9a-f]{16}\b", comment):
            raise ValueError("the checkpoint's comment is damaged")
        return None
    known_version(int(version), VERSION, "this checkpoint")
    try:
        fields = dict(word.split("=") for word in words)
        checksum = int(fields.pop("checksum"), 16)
    except (KeyError, ValueError):
        raise ValueError("the checkpoint's comment is damaged") from None
    run = {
        k.removeprefix(RUN_PREFIX): fields.pop(k) for k in list(fields) if k.startswith(RUN_PREFIX)
    }
    return fields, run or None, checksum


def verify(expected: int, found: int) -> None:
    """Refuse a file whose checksum is wrong."""
    if (expected - found) % 2**64:
        raise ValueError("the checksum does not match, so the file was altered or cut short")
