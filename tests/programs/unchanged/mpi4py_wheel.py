# mpi4py's binary wheel looks at the process's symbols to choose among its modules for each MPI.
from mpi4py import MPI

MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, bytearray(8), MPI.BOR)
if MPI.COMM_WORLD.rank == 0:
    print(MPI.COMM_WORLD.size, MPI.get_vendor())
