// needs: MPI_Psend_init
// ranks: 2
#include "check.h"

static int rank, out[100], in[100];
#define WORLD MPI_COMM_WORLD

// The last wait finds the request inactive.
// counts: partitioned > MPI_Start 4 bytes_sent=96
// counts: partitioned > MPI_Pready_range 2
// counts: partitioned > MPI_Wait 6 bytes_received=96
static void partitioned(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(out, 4, 3, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 4, 3, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        if (rank == 0)
            MPI_Pready_range(0, 3, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

// counts: persistent_collective > MPI_Allreduce_init 2
// counts: persistent_collective > MPI_Startall 6 bytes_sent=96 bytes_received=96
static void persistent_collective(void)
{
    MPI_Request request;
    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

// counts: exchange > MPI_Isendrecv 2 bytes_sent=28
// counts: exchange > MPI_Wait 2 bytes_received=28
static void exchange(void)
{
    MPI_Request request;
    MPI_Isendrecv(out, 3 + rank, MPI_INT, 1 - rank, 0, in, 4 - rank, MPI_INT, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    partitioned();
    persistent_collective();
    exchange();
    return MPI_Finalize();
}
