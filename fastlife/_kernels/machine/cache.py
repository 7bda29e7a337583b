"""Keeping machine code on disk between runs.

Numba's own cache does not notice edits to the functions that a kernel calls, shares one index among
racing processes, and ignores a folder that is read-only. So here each compilation goes to a file of
its own, which is named after everything that it depends on:

    FUNCTION-SOURCES-REST.nbc

SOURCES is a digest of all our compiled code, and REST is one of the signature, the processor and
the compiler. The file holds a checksum and then the code. It is read from any of `folders`, and
written to the first that allows it. Any trouble with a file only costs a recompilation.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba

import fastlife

from . import numba_internals, processor

_PACKAGE = Path(inspect.getfile(fastlife)).parent
# Compiled code lives in these modules and folders, and the import rules let it depend on no others.
_SOURCES = ("_twopass", "_twopass_simd", "_kernels", "_model")

_DIGEST_DIGITS = 16  # in a file's name
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def attach(dispatcher: Any, on_miss: Callable[[], None]) -> None:
    """Have a compiled function use this cache, unless we cannot tell what it compiles for."""
    name = _name_of(dispatcher.py_func)
    if not any(name.startswith(f"fastlife.{source}.") for source in _SOURCES):
        raise TypeError(f"{name} is outside the folders whose changes the cache notices")
    if processor.NAME is not None:
        numba_internals.replace_cache(dispatcher, _KernelFiles(name), on_miss)


def has_code_for(kernel: Callable[..., Any]) -> bool:
    """Whether a kernel has been compiled here before, for any arguments."""
    pattern = f"{_name_of(kernel)}-{_source_digest()}-*.nbc"
    return any(any(folder.glob(pattern)) for folder in _readable_folders())


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


class _KernelFiles:
    """The files of one function."""

    def __init__(self, function_name: str) -> None:
        self._function_name = function_name

    def file_name(self, signature: object) -> str:
        target = processor.ARCHITECTURE, processor.NAME, sorted(processor.FEATURES), processor.BITS
        flags = numba.config.BOUNDSCHECK, repr(numba.config.OPT)
        versions = numba.__version__, llvmlite.__version__, sys.version
        rest = _digest(target, flags, versions, signature)
        return f"{self._function_name}-{_source_digest()}-{rest}.nbc"

    def read(self, signature: object) -> bytes | None:
        name = self.file_name(signature)
        for folder in _readable_folders():
            if payload := _read_checked(folder / name):
                return payload
        return None

    def write(self, signature: object, payload: bytes) -> None:
        if folder := writable_folder():
            with contextlib.suppress(OSError):
                _remove_stale_files(folder)
                _write_checked(folder / self.file_name(signature), payload)


def _digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:_DIGEST_DIGITS]


@functools.cache
def _source_digest() -> str:
    """A digest of our version, and of the name and text of every file of compiled code."""
    paths: list[Path] = []
    for source in _SOURCES:
        paths += _PACKAGE.glob(f"{source}.py")
        paths += _PACKAGE.glob(f"{source}/**/*.py")

    digest = hashlib.sha256(fastlife.__version__.encode())
    for path in sorted(paths):
        digest.update(f"\0{path.relative_to(_PACKAGE).as_posix()}\0".encode())
        digest.update(path.read_bytes())
    return digest.hexdigest()[:_DIGEST_DIGITS]


def folders() -> Iterator[Path]:
    """Where kernels are kept, best first. Installations that share a folder each get a part."""
    own = f"fastlife-{_digest(str(_PACKAGE))}"
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, own)
    yield _PACKAGE / "__pycache__"

    import platformdirs

    yield platformdirs.user_cache_path("numba", appauthor=False) / own


@functools.cache
def writable_folder() -> Path | None:
    """Where new kernels go, if anywhere."""
    for folder in folders():
        with contextlib.suppress(OSError):
            os.makedirs(folder, exist_ok=True)
            # Not with `tempfile`, which on Windows goes on trying names in a protected folder.
            trial = folder / f"trial-{_random_name()}"
            trial.write_bytes(b"")
            trial.unlink()
            return folder
    return None


def _readable_folders() -> Iterator[Path]:
    """All of `folders`, unless NUMBA_CACHE_DIR names one that works, which is then the only one."""
    for folder in folders():
        yield folder
        if numba.config.CACHE_DIR and folder == writable_folder():
            return


def _remove_stale_files(folder: Path) -> None:
    """Delete what was compiled from other versions of the source."""
    for path in folder.glob("fastlife.*-*"):
        if _source_digest() not in path.name:
            path.unlink(missing_ok=True)


def _read_checked(path: Path) -> bytes | None:
    """What `_write_checked` wrote, or None if the file is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def _write_checked(path: Path, payload: bytes) -> None:
    """Write a checksum and a payload. Other processes see the whole file or none of it."""
    draft = path.with_suffix(f".{_random_name()}")
    try:
        draft.write_bytes(hashlib.sha256(payload).digest() + payload)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _random_name() -> str:
    return os.urandom(6).hex()
