/* On two ranks: receives that are too small for their message, and a reduction that holds many visits. */
#include <mpi.h>

static volatile int sink;

static void step(void) { sink++; }

static void slow_operation(void *in, void *out, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < 10000; i++)
        step();
}

int main(int argc, char **argv)
{
    int rank, index, failures = 0, out[2] = {0}, in[2];
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Comm_rank(world, &rank);
    int other = 1 - rank;
    MPI_Request sends[5], receives[2];
    for (int tag = 1; tag <= 5; tag++)
        MPI_Isend(out, 2, MPI_INT, other, tag, world, &sends[tag - 1]);

    failures += MPI_Recv(in, 1, MPI_INT, other, 1, world, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    MPI_Irecv(in, 1, MPI_INT, other, 2, world, receives);
    failures += MPI_Wait(receives, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    MPI_Irecv(in, 1, MPI_INT, other, 3, world, receives);
    failures += MPI_Waitall(1, receives, MPI_STATUSES_IGNORE) != MPI_SUCCESS;
    receives[0] = MPI_REQUEST_NULL;
    MPI_Irecv(in, 1, MPI_INT, other, 4, world, &receives[1]);
    failures += MPI_Waitany(2, receives, &index, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    MPI_Recv(in, 2, MPI_INT, other, 5, world, MPI_STATUS_IGNORE);
    MPI_Waitall(5, sends, MPI_STATUSES_IGNORE);
    failures += MPI_Sendrecv(out, 2, MPI_INT, other, 6, in, 1, MPI_INT, other, 6, world, MPI_STATUS_IGNORE) != 0;

    MPI_Op operation;
    MPI_Op_create(slow_operation, 1, &operation);
    MPI_Allreduce(out, in, 1, MPI_INT, operation, world);
    MPI_Finalize();
    return failures != 5;
}
