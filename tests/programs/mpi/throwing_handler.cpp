// ranks: 1
// counts: main > MPI_Send 1
// counts: main > MPI_Barrier 1
#include <mpi.h>

static void raise_error(MPI_Comm *, int *code, ...)
{
    throw *code;
}

int main()
{
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_create_errhandler(raise_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Send(nullptr, 0, MPI_INT, 77, 0, MPI_COMM_WORLD);
        return 1;
    } catch (int) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
