"""One rank of the MPI benchmarks: `mpiexec -n 2 python -m bench.rank SIDE GENERATIONS CORNER`."""

import json
import sys
import time

from mpi4py import MPI

from fastlife import DistributedBoard

from . import memory


def main(side: int, generations: int, corner_side: int) -> None:
    """Step a board, and print the time, the most memory on any rank, and a corner to check."""
    world = MPI.COMM_WORLD
    DistributedBoard.random(world, (1024, 1024), seed=1).step(100)  # loads the kernels
    memory_before = memory.resident()
    board = DistributedBoard.random(world, (side, side), seed=1)

    world.barrier()
    start = time.perf_counter()
    board.step(generations, threads=1)
    world.barrier()
    seconds = time.perf_counter() - start

    cells_in_band = len(board.rows) * side
    bits_for_each_cell = 8 * (memory.peak() - memory_before) / cells_in_band
    most_bits = max(world.allgather(bits_for_each_cell))
    if world.rank == 0:
        corner = board.local_array()[:corner_side, :corner_side].tolist()
        print(json.dumps({"seconds": seconds, "bits": most_bits, "corner": corner}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
