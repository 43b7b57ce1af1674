/* Two ranks, of which one waits at a barrier while the other dawdles until the file "go" appears. */
#include <mpi.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void warm_up(void)
{
    usleep(200000);
}

NOINLINE void nap(void)
{
    usleep(10000);
}

NOINLINE void solve(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

NOINLINE void dawdle(void)
{
    while (access("go", F_OK) != 0)
        nap();
}

int main(int argc, char **argv)
{
    int rank;
    alarm(200);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    warm_up();
    if (rank == 1)
        dawdle();
    solve();
    MPI_Finalize();
    return 0;
}
