// Prints each call's error class and how often the handler has run, for comparison with a plain build.
// ranks: 1
// counts: fail > MPI_Send 10
// counts: overflow > MPI_Isend 2 bytes_sent=36
// counts: overflow > MPI_Waitall 1 bytes_received=4
// counts: main > MPI_Sendrecv 1 bytes_sent=8 bytes_received=8
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define SHOW(call) show(#call, call)

static int handled, data[8], in[8];

static void count_error(MPI_Comm *comm, int *code, ...)
{
    handled++;
}

// As MPICH 5 does for every handler.
static void hide_error(MPI_Comm *comm, int *code, ...)
{
    handled++;
    *code = MPI_SUCCESS;
}

static void show(const char *call, int code)
{
    int class;
    MPI_Error_class(code, &class);
    printf("%s: %d, %d\n", call, class, handled);
}

static void fail(MPI_Comm_errhandler_function *function)
{
    MPI_Errhandler handler;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm null = MPI_COMM_NULL;
    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    SHOW(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    SHOW(MPI_Send(data, 1, MPI_INT, 77, 0, WORLD));
    SHOW(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD));
    SHOW(MPI_Send(data, 1, MPI_INT, 0, 0, null));
    SHOW(MPI_Send(data, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD));
    SHOW(MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, NULL));
    SHOW(MPI_Bcast(data, 1, MPI_INT, 5, WORLD));
    SHOW(MPI_Neighbor_alltoall(data, 1, MPI_INT, in, 1, MPI_INT, null));
    SHOW(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE));
    SHOW(MPI_Testall(-1, &request, in, MPI_STATUSES_IGNORE));
    SHOW(MPI_Send_init(data, 1, MPI_INT, 0, 0, WORLD, NULL));
    SHOW(MPI_Comm_dup(WORLD, NULL));
    SHOW(MPI_Comm_free(&null));
}

// The second message is too long for its buffer. Open MPI 5 would overlook that if the statuses were ignored.
static void overflow(void)
{
    MPI_Request requests[2], sends[2];
    MPI_Status statuses[2];
    MPI_Isend(data, 1, MPI_INT, 0, 0, WORLD, &sends[0]);
    MPI_Isend(data, 8, MPI_INT, 0, 1, WORLD, &sends[1]);
    MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Irecv(in + 1, 1, MPI_INT, 0, 1, WORLD, &requests[1]);
    SHOW(MPI_Waitall(2, requests, statuses));
    MPI_Wait(&sends[0], MPI_STATUS_IGNORE);
    MPI_Wait(&sends[1], MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    fail(hide_error);
    fail(count_error);
    overflow();
    MPI_Sendrecv(data, 2, MPI_INT, 0, 0, in, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
