/* On three ranks: every way to send and receive, over several kinds of communicator. A message's length is its tag. */
#include <mpi.h>

static char out[64], in[8][64];

static void ring(MPI_Comm comm, int tag)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv(out, tag, MPI_CHAR, (rank + 1) % size, tag, in, 64, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
}

int main(int argc, char **argv)
{
    int rank, flag = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD, copy, later, reversed, half, inter;
    MPI_Comm_rank(world, &rank);
    int next = (rank + 1) % 3, last = (rank + 2) % 3;
    MPI_Request requests[8];

    for (int i = 0; i < 4; i++) {
        MPI_Irecv(in[i], 64, MPI_CHAR, last, 1 + i, world, &requests[i]);
        MPI_Isend(out, 1 + i, MPI_CHAR, next, 1 + i, world, &requests[4 + i]);
    }
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);

    MPI_Recv_init(in, 64, MPI_CHAR, last, 5, world, &requests[0]);
    MPI_Send_init(out, 5, MPI_CHAR, next, 5, world, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Message message;
    MPI_Isend(out, 6, MPI_CHAR, next, 6, world, &requests[0]);
    MPI_Request_free(&requests[0]);
    while (!flag)
        MPI_Improbe(last, 6, world, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 64, MPI_CHAR, &message, MPI_STATUS_IGNORE);

    MPI_Irecv(in, 64, MPI_CHAR, last, 60, world, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, world);
    MPI_Recv(in, 1, MPI_CHAR, MPI_PROC_NULL, 0, world, MPI_STATUS_IGNORE);

    MPI_Comm_dup(world, &copy);
    MPI_Comm_idup(world, &later, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Comm_split(world, 0, -rank, &reversed);
    MPI_Comm_split(world, rank == 1, 0, &half);
    MPI_Intercomm_create(half, 0, world, rank != 1, 50, &inter);
    ring(copy, 7);
    ring(later, 8);
    ring(reversed, 9);
    ring(half, 10);
    ring(MPI_COMM_SELF, 11);
    MPI_Comm_free(&copy);
    MPI_Comm_dup(world, &copy);
    ring(copy, 12);
    if (rank == 2)
        MPI_Ssend(out, 13, MPI_CHAR, 0, 13, inter);
    if (rank == 1)
        MPI_Recv(in, 64, MPI_CHAR, 1, 13, inter, MPI_STATUS_IGNORE);

    MPI_Bcast(out, 16, MPI_CHAR, 2, reversed);
    MPI_Allreduce(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_SUM, world);

    MPI_Win window;
    char *base;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, reversed, &base, &window);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(out, 20, MPI_CHAR, 0, 0, 20, MPI_CHAR, window);
    if (rank == 2)
        MPI_Get(in, 21, MPI_CHAR, 1, 0, 21, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
