"""Atomic writes, and the temporary files that killed writers leave."""

import errno
import os
import sys
from pathlib import Path

import pytest

from fastlife._files.disk import atomic

LONG_AGO = (0, 0)


def leave_behind(living_writers_file, modified=None):
    """Make a killed writer's temporary file, and two files that only look like one for out.rle."""
    abandoned = Path(living_writers_file[: -len("0123abcd.tmp")] + "0123abcd.tmp")
    for path in (abandoned, Path(".other.rle.0123abcd.tmp"), Path(".out.rle.mine.tmp")):
        path.touch()
        os.utime(path, modified)


def assert_only_the_abandoned_file_went():
    assert sorted(os.listdir()) == [".other.rle.0123abcd.tmp", ".out.rle.mine.tmp", "out.rle"]


def test_a_killed_writers_file_is_removed_at_once(here):
    with atomic.replacing("out.rle") as living:
        living.write(b"o!")
        leave_behind(living.name)
        atomic.remove_drafts("out.rle")
    assert_only_the_abandoned_file_went()


def test_where_there_are_no_locks_only_old_files_are_removed(here, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    with atomic.replacing("out.rle") as living:
        living.write(b"o!")
        leave_behind(living.name, modified=LONG_AGO)
        atomic.remove_drafts("out.rle")
    assert_only_the_abandoned_file_went()


def test_where_machines_do_not_share_locks_another_removes_only_old_files(here, monkeypatch):
    monkeypatch.setattr("fcntl.flock", lambda *_: None)
    with atomic.replacing("out.rle") as living:
        living.write(b"o!")
        leave_behind(living.name, modified=LONG_AGO)
        monkeypatch.setattr("platform.node", lambda: "elsewhere")
        atomic.remove_drafts("out.rle")
    assert_only_the_abandoned_file_went()


@pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")
def test_a_file_for_several_writers_is_removed_only_when_they_are_dead(here):
    with atomic.replacing_by_name("b.pbm") as living:
        abandoned = living[: -len("0123abcd.tmp.data")] + "0123abcd.tmp"
        Path(abandoned).touch()
        Path(abandoned + ".data").touch()
        atomic.remove_drafts("b.pbm")
    assert os.listdir() == ["b.pbm"]
