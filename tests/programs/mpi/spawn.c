// Spawns as many copies of itself as the argument says. The first parent sends each 3 ints, and all join a barrier.
// Parents outwait their children by a file lock: without a launcher, Open MPI ends the children with the parent.
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/file.h>

int main(int argc, char **argv)
{
    MPI_Comm others;
    int rank, data[3] = {0};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&others);
    int is_parent = others == MPI_COMM_NULL, lock = open(argv[0], O_RDONLY | O_CLOEXEC);
    if (is_parent) {
        int children = atoi(argv[1]);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, children, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
        for (int child = 0; rank == 0 && child < children; child++)
            MPI_Send(data, 3, MPI_INT, child, 0, others);
    } else {
        flock(lock, LOCK_SH);
        MPI_Recv(data, 3, MPI_INT, 0, 0, others, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(others);
    MPI_Comm_disconnect(&others);
    if (is_parent) {
        flock(lock, LOCK_EX);
        flock(lock, LOCK_UN);
    }
    return MPI_Finalize();
}
