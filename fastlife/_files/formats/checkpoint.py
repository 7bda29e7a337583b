"""The comment that makes a PBM, PGM or macrocell file a checkpoint.

    fastlife 1 rule=B3/S23 boundary=wrap generation=12 run.KEY=VALUE checksum=0123456789abcdef

The checksum covers the text that holds it, so it is computed with zeros in its own place.

Version 2 is for the other families of rules. If the rule is from a file, more comments follow with
its definition, compressed by zlib and in base64:

    fastlife-rule eJxzCAr1cVUISUzKSeVyCHF08nHlyosvLkksSS22MubKS81Mz0jKL8rIz0+x8s3PL0r

Version 3 is for a run with noise, so that a release that knows no noise refuses to resume it.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from fastlife._convert.checks import known_version
from fastlife._model.rule import Rule

VERSION = 3
_MARK = "fastlife "
_RULE_MARK = "fastlife-rule "
_RULE_BYTES_PER_LINE = 39
_LONGEST_RULE = 1 << 25  # bytes, once it is decompressed
_RUN_PREFIX = "run."
DAMAGED = "the checkpoint's comment is damaged"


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
    start: str,
    rule: Rule,
    settings: Mapping[str, object],
    run: dict[str, str] | None,
    checksum: int,
) -> str:
    """The comment's lines, each after `start`. Their length does not depend on the checksum."""
    version = 2 if rule.family else 1
    if run and "update" in run:
        version = 3
    words = [f"{_MARK}{version}"]
    words += [f"{key}={value}" for key, value in settings.items()]
    words += [f"{_RUN_PREFIX}{key}={value}" for key, value in (run or {}).items()]
    words.append(f"checksum={checksum % 2**64:016x}")
    lines = [" ".join(words)]
    if rule.is_from_file:
        data = zlib.compress(rule.definition.encode())
        for at in range(0, len(data), _RULE_BYTES_PER_LINE):
            lines.append(
                _RULE_MARK + base64.b64encode(data[at : at + _RULE_BYTES_PER_LINE]).decode()
            )
    return "".join(f"{start}{line}\n" for line in lines)


def carried_rule(text: str) -> Rule | None:
    """The rule that is defined in some text's comments, if one is."""
    if _RULE_MARK not in text:
        return None
    parts = re.findall(rf"^#C? {_RULE_MARK}(\S+)$", text, re.MULTILINE)
    try:
        data = base64.b64decode("".join(parts))
        definition = zlib.decompressobj().decompress(data, _LONGEST_RULE).decode()
    except (ValueError, zlib.error):
        raise ValueError(DAMAGED) from None
    if parts and not definition.startswith("@RULE"):
        raise ValueError(DAMAGED)
    return Rule.parse(definition) if parts else None


def parse_comment(text: str) -> Comment | None:
    """What the first line of `format_comment` says, or None for any other comment."""
    version, *words = text.removeprefix(_MARK).split(" ")
    if not (text.startswith(_MARK) and version.isdecimal()):
        if re.search(r" checksum=[0-9a-f]{16}\b", text):
            raise ValueError(DAMAGED)
        return None
    known_version(int(version), VERSION, "this checkpoint")
    try:
        fields = dict(word.split("=") for word in words)
        checksum = int(fields.pop("checksum"), 16)
    except (KeyError, ValueError):
        raise ValueError(DAMAGED) from None

    settings = {}
    run = {}
    for key, value in fields.items():
        if key.startswith(_RUN_PREFIX):
            run[key.removeprefix(_RUN_PREFIX)] = value
        else:
            settings[key] = value
    return Comment(settings, run or None, checksum)
