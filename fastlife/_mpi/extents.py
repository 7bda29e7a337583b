"""Many ranks writing one PBM file.

A network file system's client writes whole pages, so two machines that each change part of a page
undo each other's work. The file is therefore cut into extents, larger than any page, and each has
one writer: the rank that holds its first byte. The other ranks send that one their part of it.
Before the draft is published, every band is read back from storage by a rank that did not hold it.
"""

import contextlib
import io
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from fastlife._convert.windows import bands
from fastlife._files import atomic, pbm
from fastlife._files.source import Source
from fastlife._kernels import tuning
from fastlife._model.aliases import Words
from fastlife._patterns.blueprints import Plan

from .world import World

EXTENT_BYTES = 1 << 21

_Pieces = Iterator[bytes | memoryview]


def extents(starts: Sequence[int], size: int) -> list[range]:
    """The bytes that each rank writes, given where each one's own bytes start."""
    edges = [min(size, -(-start // EXTENT_BYTES) * EXTENT_BYTES) for start in starts]
    return [range(a, b) for a, b in itertools.pairwise([*edges, size])]


def write_pbm(
    world: World,
    path: atomic.StrPath,
    plan: Plan,
    run: dict[str, str] | None,
    rows: Sequence[range],
    words: Words,
) -> None:
    """Write a board of which each rank has some `rows`, and this one has these `words`."""
    (height, width), rank = plan.shape, world.rank
    header = pbm.header(plan, run, sum(world.gather(pbm.checksum(words, rows[rank].start))))
    starts = [0, *(len(header) + band.start * pbm.row_bytes(width) for band in rows[1:])]
    size = len(header) + height * pbm.row_bytes(width)
    written = extents(starts, size)

    # What lies before this rank's first extent goes to the rank whose extent it is in.
    own = itertools.chain([header] * (rank == 0), pbm.encoded_rows(words, width))
    lead, pieces = _split(own, written[rank].start - starts[rank])
    borrowed = world.exchange([lead if starts[rank] in extent else b"" for extent in written])

    with contextlib.ExitStack() as stack:

        def begin() -> str:
            file = stack.enter_context(atomic.replacing(path))
            file.truncate(size)
            return os.fspath(file.name)

        def write() -> None:
            with atomic.errors_naming(path), open(draft, "r+b") as file:
                file.seek(written[rank].start)
                file.writelines(itertools.chain(pieces, borrowed))
                atomic.sync(file)
                _forget(file)

        draft = world.from_root(begin)
        world.together(write)
        _read_back(world, path, draft, rows[rank - 1], words.shape[1])
        world.from_root(stack.close)


def _split(pieces: _Pieces, count: int) -> tuple[bytes, _Pieces]:
    """Up to `count` bytes from the start of some pieces, and the rest."""
    lead = io.BytesIO()
    while lead.tell() < count and (piece := next(pieces, b"")):
        lead.write(piece)
    return lead.getvalue()[:count], itertools.chain([lead.getvalue()[count:]], pieces)


def _forget(file: BinaryIO) -> None:
    """Drop this machine's copy of a file, so that reading it asks the storage."""
    if hasattr(os, "posix_fadvise"):
        with contextlib.suppress(OSError):
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _read_back(world: World, path: atomic.StrPath, draft: str, rows: range, stride: int) -> None:
    @contextlib.contextmanager
    def blamed() -> Iterator[None]:
        try:
            yield
        except ValueError:
            cause = "what the ranks wrote does not read back, so the file was left as it was"
            raise OSError(f"{os.fsdecode(path)}: {cause}") from None

    @blamed()
    def read() -> tuple[Plan, int]:
        plan = pbm.read(Source(draft)).pattern
        assert isinstance(plan, Plan)
        parts = (rows[band] for band in bands(len(rows), 64 * stride // tuning.BANDS_AT_ONCE))
        return plan, sum(plan.fill(np.zeros((len(p), stride), np.uint64), p.start) for p in parts)

    plan, share = world.together(read)
    total = sum(world.gather(share))
    world.together(blamed()(lambda: plan.verify(total)))
