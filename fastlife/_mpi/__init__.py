"""Running on many processes, through mpi4py, which is imported only when it is needed.

A *collective* function must be called by every rank, and in the same order on each of them.
"""
