// Spawns as many copies of itself as the argument says. The first parent sends each 3 ints, and all join a barrier.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Comm others;
    int rank, data[3] = {0};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&others);
    if (others == MPI_COMM_NULL) {
        int children = atoi(argv[1]);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, children, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
        for (int child = 0; rank == 0 && child < children; child++)
            MPI_Send(data, 3, MPI_INT, child, 0, others);
    } else {
        MPI_Recv(data, 3, MPI_INT, 0, 0, others, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(others);
    MPI_Comm_disconnect(&others);
    return MPI_Finalize();
}
