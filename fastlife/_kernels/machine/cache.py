"""Keeping machine code between runs.

Numba's own disk cache misses edits to callees, shares one index between racing processes, and
ignores a folder that is read-only. So each compilation goes to a file of its own, named after
everything it depends on and sealed with a checksum. It is read from any of `folders`, and written
to the first that takes it. Any trouble with a file only costs a recompilation.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba

import fastlife

from . import processor
from .fallback import optional

_PACKAGE = Path(inspect.getfile(fastlife)).parent
# Compiled code lives in these modules and folders, and the import rules let it depend on no others.
_SOURCES = ("_twopass", "_twopass_simd", "_kernels", "_model")
_FEATURE = "its kernel cache"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@functools.cache
def _source_digest() -> str:
    digest = hashlib.sha256(fastlife.__version__.encode())
    patterns = [name + ending for name in _SOURCES for ending in (".py", "/**/*.py")]
    for path in sorted(path for pattern in patterns for path in _PACKAGE.glob(pattern)):
        digest.update(f"\0{path.relative_to(_PACKAGE).as_posix()}\0".encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def folders() -> Iterator[Path]:
    """Where kernels are kept. Installations that share a folder each have their own part of it."""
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
            trial = folder / f"trial-{os.urandom(6).hex()}"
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


def _unsealed(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        sealed = path.read_bytes()
        if hashlib.sha256(sealed[32:]).digest() == sealed[:32]:
            return sealed[32:]
    return None


def _seal(path: Path, payload: bytes) -> None:
    draft = path.with_suffix(f".{os.urandom(6).hex()}")
    try:
        draft.write_bytes(hashlib.sha256(payload).digest() + payload)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _SealedCache:
    """One file for each function, source version, processor and signature."""

    def __init__(self, name: str, replaced: Any, on_miss: Callable[[], None]) -> None:
        self._name, self._replaced, self._on_miss = name, replaced, on_miss

    def __getattr__(self, name: str) -> Any:
        return getattr(self._replaced, name)

    def _file_name(self, signature: object) -> str:
        target = processor.ARCHITECTURE, processor.NAME, sorted(processor.FEATURES), processor.BITS
        flags = numba.config.BOUNDSCHECK, repr(numba.config.OPT)
        versions = numba.__version__, llvmlite.__version__, sys.version
        return f"{self._name}-{_source_digest()}-{_digest(target, flags, versions, signature)}.nbc"

    def load_overload(self, *arguments: Any) -> Any:
        with optional(_FEATURE):
            from numba.core.compiler import CompileResult

            signature, context = arguments
            name = self._file_name(signature)
            for folder in _readable_folders():
                if payload := _unsealed(folder / name):
                    context.refresh()
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        self._on_miss()
        return None

    def save_overload(self, *arguments: Any) -> None:
        with optional(_FEATURE), contextlib.suppress(OSError):
            from numba.core.serialize import dumps

            signature, compiled = arguments
            if (folder := writable_folder()) and not compiled.library.has_dynamic_globals:
                for other in folder.glob("fastlife.*-*"):
                    if _source_digest() not in other.name:
                        other.unlink(missing_ok=True)
                _seal(folder / self._file_name(signature), dumps(compiled._reduce()))


def attach(dispatcher: Any, function: Any, on_miss: Callable[[], None]) -> None:
    """Have a function's dispatcher use the cache, unless we cannot tell what it compiles for."""
    name = f"{function.__module__}.{function.__qualname__}"
    if not name.startswith(tuple(f"fastlife.{source}." for source in _SOURCES)):
        raise TypeError(f"{name} is outside the folders whose changes the cache notices")
    if processor.NAME is not None:
        with optional(_FEATURE):
            dispatcher._cache = _SealedCache(name, dispatcher._cache, on_miss)
