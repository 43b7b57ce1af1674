/* The MPI calls of `rsinst analyze`, which compiles this file with the user's mpicc and loads it. It is no part of a
 * measured program. MPI's default handler ends the job on any error. */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

enum { EAGER_POLLS = 200, NAP_NANOSECONDS = 100000 };

EXPORTED void rsinst_transport_start(int *rank, int *size);
EXPORTED void rsinst_transport_sizes(const int *outgoing, int *incoming);
EXPORTED void rsinst_transport_move(const void *const *outgoing, const int *outgoing_sizes, void *const *incoming,
                                    const int *incoming_sizes);
EXPORTED void rsinst_transport_finish(void);
EXPORTED void rsinst_transport_abort(void);

/* A rank may wait long for others, which can use its processor meanwhile. */
static void await(MPI_Request *request)
{
    int is_done = 0;
    for (int polls = 0; MPI_Test(request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        if (polls < EAGER_POLLS)
            polls++;
        else
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}

void rsinst_transport_start(int *rank, int *size)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

/* Each array has an entry for each rank. */
void rsinst_transport_sizes(const int *outgoing, int *incoming)
{
    MPI_Request request;
    MPI_Ialltoall(outgoing, 1, MPI_INT, incoming, 1, MPI_INT, MPI_COMM_WORLD, &request);
    await(&request);
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait to complete a request

/* Not MPI_Alltoallv, whose offsets would limit all parcels together to 2 GiB. */
void rsinst_transport_move(const void *const *outgoing, const int *outgoing_sizes, void *const *incoming,
                           const int *incoming_sizes)
{
    int size = 0, count = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Request *requests = calloc(2 * (size_t)size, sizeof(MPI_Request));
    if (!requests) {
        rsinst_transport_abort();
        return;
    }
    for (int peer = 0; peer < size; peer++) {
        if (incoming_sizes[peer] > 0)
            MPI_Irecv(incoming[peer], incoming_sizes[peer], MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[count++]);
        if (outgoing_sizes[peer] > 0)
            MPI_Isend(outgoing[peer], outgoing_sizes[peer], MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[count++]);
    }
    for (int index = 0; index < count; index++)
        await(&requests[index]);
    free((void *)requests);
}

void rsinst_transport_finish(void)
{
    MPI_Finalize();
}

void rsinst_transport_abort(void)
{
    MPI_Abort(MPI_COMM_WORLD, 1);
}
