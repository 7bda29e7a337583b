"""Atomic writes, and the drafts that they leave."""

import errno
import os
import sys
from pathlib import Path

import pytest

from fastlife._files import atomic


@pytest.mark.parametrize("trouble", [None, "no locks", "locks that each machine keeps to itself"])
def test_only_abandoned_drafts_are_removed(here, monkeypatch, trouble):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    if trouble:
        monkeypatch.setattr(
            "fcntl.flock", unsupported if trouble == "no locks" else lambda *_: None
        )
    with atomic.replacing("out.rle") as living:
        living.write(b"o!")
        dead = here / (os.path.basename(living.name)[:-12] + "0123abcd.tmp")
        others = [here / ".other.rle.0123abcd.tmp", here / ".out.rle.mine.tmp"]
        for path in (dead, *others):
            path.touch()
            os.utime(path, (0, 0) if trouble else None)
        if trouble and "machine" in trouble:
            monkeypatch.setattr("platform.node", lambda: "elsewhere")
        atomic.remove_drafts("out.rle")
    assert sorted(here.iterdir()) == [*others, here / "out.rle"]


@pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")
def test_a_draft_for_several_writers_goes_only_when_they_are_dead(here):
    with atomic.replacing_by_name("b.pbm") as living:
        dead = living[: -len("0123abcd.tmp.data")] + "0123abcd.tmp"
        Path(dead).touch()
        Path(dead + ".data").touch()
        atomic.remove_drafts("b.pbm")
    assert os.listdir() == ["b.pbm"]
