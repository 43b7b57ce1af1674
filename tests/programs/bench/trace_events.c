/* Makes a trace to analyse: `trace_events KIND STEPS`. The kinds differ in how often threads meet. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS_IN_A_STEP = 50 };
static volatile int cells[2 * 64];

__attribute__((noinline)) static void work(int cell)
{
    cells[64 * cell]++;
}

static void exchange(int rank, int size)
{
    int out = rank, in;
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, size, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int is_teams = !strcmp(argv[1], "teams"), calls = strcmp(argv[1], "mixed") ? 1 : CALLS_IN_A_STEP;
    for (long step = atol(argv[2]); step > 0; step--) {
        if (is_teams) {
#pragma omp parallel for
            for (int cell = 0; cell < 2; cell++)
                work(cell);
        } else {
            for (int call = 0; call < calls; call++)
                work(0);
            exchange(rank, size);
        }
    }
    return MPI_Finalize();
}
