"""Watch which pages of a PBM file each rank writes, and then have one rank write zeros.

Each rank prints the error that the second save gives.
"""

import io
from pathlib import Path

from mpi4py import MPI

from fastlife import Board, DistributedBoard, load
from fastlife._mpi import writing

PAGE_BYTES = 4096

comm = MPI.COMM_WORLD
own_pages = set()


class WatchedFile(io.FileIO):
    def write(self, data):
        start = self.tell()
        own_pages.update(offset // PAGE_BYTES for offset in range(start, start + len(data)))
        return super().write(data)


class FileThatLosesData(io.FileIO):
    def write(self, data):
        return super().write(bytes(len(data)) if comm.rank == 1 else data)


def each_page_has_one_writer():
    writing.open = WatchedFile
    for shape in [(3, 9), (3, 20_000), (3, 99_999), (1031, 333), (64, 4096)]:
        own_pages.clear()
        DistributedBoard.random(comm, shape, seed=1).save("b.pbm")
        assert load("b.pbm") == Board.random(shape, seed=1)
        all_pages = [page for pages in comm.allgather(own_pages) for page in pages]
        assert sorted(all_pages) == list(range(max(all_pages) + 1))
    assert len(own_pages) > 1


def a_bad_draft_is_not_published():
    before = Path("b.pbm").read_bytes()
    writing.open = FileThatLosesData
    try:
        DistributedBoard.random(comm, (64, 4096), seed=2).save("b.pbm")
    except OSError as error:
        assert Path("b.pbm").read_bytes() == before
        print(error)


if __name__ == "__main__":
    writing.ALIGNMENT_BYTES = PAGE_BYTES
    each_page_has_one_writer()
    a_bad_draft_is_not_published()
