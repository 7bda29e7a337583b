"""Copy in.npy to out.pbm, while another job replaces in.npy with new.npy.

The replacement comes after rank 0 has opened the file, and before rank 1 does. The argument says
whether to make the copy with "load" or with the "run" command.
"""

import os
import sys

from mpi4py import MPI

from fastlife import DistributedBoard
from fastlife._cli.main import main
from fastlife._files.source import Source

comm = MPI.COMM_WORLD
pinned = Source.pinned


def pinned_around_a_replacement(source):
    Source.pinned = pinned  # only the first attempt is disturbed
    if comm.rank == 0:
        source = pinned(source)
        os.replace("new.npy", "in.npy")
    comm.barrier()
    return source if comm.rank == 0 else pinned(source)


if __name__ == "__main__":
    Source.pinned = pinned_around_a_replacement
    if sys.argv[1] == "load":
        DistributedBoard.load(comm, "in.npy").save("out.pbm")
    else:
        main("run in.npy -n 0 -o out.pbm".split())
