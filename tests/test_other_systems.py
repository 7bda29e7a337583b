"""What Windows and SMB shares do to files, simulated on Linux."""

import errno
import os
import sys
import tempfile
from pathlib import Path

import pytest

from fastlife._files import locks
from fastlife._kernels.machine import cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")


def is_open(path):
    descriptors = Path("/proc/self/fd").iterdir()
    return os.path.realpath(path) in map(os.path.realpath, descriptors)


@pytest.fixture
def windows(here, monkeypatch):
    """No open file can be renamed, replaced or deleted. Gives the names that others hold open."""
    held = set()

    def strict(operation):
        def attempt(*paths):
            if any(is_open(path) or os.path.basename(path) in held for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied", os.fspath(paths[0]))
            operation(*paths)

        return attempt

    monkeypatch.setattr(locks, "SUPPORTED", False)
    monkeypatch.setitem(sys.modules, "fcntl", None)
    for name in ("replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, strict(getattr(os, name)))
    monkeypatch.setattr(Path, "unlink", _unlink)  # in Python 3.10 it has its own os.unlink
    return held


def _unlink(path, missing_ok=False):
    if path.exists() or not missing_ok:
        os.unlink(path)


def test_a_protected_folder_is_tried_only_once(tmp_path, monkeypatch):
    """On Windows, `tempfile` takes a refusal for a clash of names, and tries two billion more."""
    attempts = []

    def refuse(path, *_, **__):
        attempts.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(cache, "folders", lambda: [tmp_path])
    with monkeypatch.context() as protected:
        protected.setattr(tempfile, "TMP_MAX", 100)
        protected.setattr(tempfile, "_O_TMPFILE_WORKS", False)
        protected.setattr(tempfile, "_os", type(os)("os"))
        vars(tempfile._os).update(vars(os), name="nt", open=refuse)
        protected.setattr(Path, "write_bytes", refuse)
        assert cache.writable_folder.__wrapped__() is None
    assert len(attempts) == 1
    assert cache.writable_folder.__wrapped__() == tmp_path and not list(tmp_path.iterdir())
