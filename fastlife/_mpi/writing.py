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
from fastlife._files import atomic, pbm, saving
from fastlife._files.source import Source
from fastlife._kernels.cells.bits import words_for
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec

from .world import World

BANDS_AT_ONCE = 16  # of a file that ranks read back

EXTENT_BYTES = 1 << 21

_Pieces = Iterator[bytes | memoryview]


def _extents(starts: Sequence[int], size: int) -> list[range]:
    """The bytes that each rank writes, given where each one's own bytes start."""
    edges = [min(size, -(-start // EXTENT_BYTES) * EXTENT_BYTES) for start in starts]
    return [range(a, b) for a, b in itertools.pairwise([*edges, size])]


def save_together(
    world: World, pattern: Pattern, path: atomic.StrPath, run: dict[str, str] | None = None
) -> None:
    """`saving.save`, from one process or from all the ranks."""
    kind = world.together(lambda: saving.format_of(path, ".pbm" if run else None))
    shared = world.size > 1 and kind == (".pbm", False) and 0 not in pattern.shape
    if shared and not world.from_root(lambda: atomic.is_stream(path)):
        _write_pbm(world, pattern, path, run)
    else:
        pattern.lead(lambda: saving.save(pattern, path, run))


def _write_pbm(
    world: World, board: Pattern, path: atomic.StrPath, run: dict[str, str] | None
) -> None:
    (height, width), rank, mine = board.shape, world.rank, list(board.own_bands())
    total = sum(world.gather(sum(pbm.checksum(words, top) for top, words in mine)))
    header, tops = pbm.header(board, run, total), world.gather(mine[0][0])
    rows = list(itertools.starmap(range, itertools.pairwise([*tops, height])))
    starts = [0, *(len(header) + top * pbm.row_bytes(width) for top in tops[1:])]
    size = len(header) + height * pbm.row_bytes(width)
    written = _extents(starts, size)

    # What lies before this rank's first extent goes to the rank whose extent it is in.
    own: _Pieces = itertools.chain([header] * (rank == 0), (pbm.encoded(w, width) for _, w in mine))
    lead, pieces = _split(own, written[rank].start - starts[rank])
    borrowed = world.exchange([lead if starts[rank] in extent else b"" for extent in written])

    with contextlib.ExitStack() as stack:

        def begin() -> str:
            name = stack.enter_context(atomic.replacing_by_name(path))
            os.truncate(name, size)
            return name

        def write() -> None:
            with atomic.errors_naming(path), open(draft, "r+b") as file:
                file.seek(written[rank].start)
                file.writelines(itertools.chain(pieces, borrowed))
                atomic.sync(file)
                _forget(file)

        draft = world.from_root(begin)
        world.together(write)
        _read_back(world, path, draft, rows[rank - 1], words_for(width))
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
    def read() -> tuple[BoardSpec, int]:
        board, _ = pbm.read_board(Source(draft))
        parts = (rows[band] for band in bands(len(rows), 64 * stride // BANDS_AT_ONCE))
        return board, sum(board.fill(np.zeros((len(p), stride), np.uint64), p.start) for p in parts)

    board, share = world.together(read)
    total = sum(world.gather(share))
    world.together(blamed()(lambda: board.verify(total)))
