"""Rank 0 computes for longer than the others, outside any function."""

import time

from mpi4py import MPI

end = time.thread_time() + (1.0 if MPI.COMM_WORLD.rank == 0 else 0.0)
while time.thread_time() < end:
    total = sum(list(range(100_000)))  # the hot line
MPI.COMM_WORLD.Barrier()
