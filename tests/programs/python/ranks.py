"""Calls MPI from a Python function."""

from mpi4py import MPI


def exchange():
    for _ in range(5):
        MPI.COMM_WORLD.Barrier()


exchange()
