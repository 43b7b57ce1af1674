// Two ranks reach MPI_Barrier on three call paths. Rank 0 waits on the heaviest of them, but rank 1
// waits longer in all.
#include <mpi.h>
#include <unistd.h>

static int rank;

__attribute__((noinline)) void meet(int late_rank, int milliseconds)
{
    if (rank == late_rank)
        usleep(1000 * milliseconds);
    // This comment names MPI_Barrier, but does not call it.
    MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((noinline)) void exchange_forces(void)
{
    meet(1, 600);
}

__attribute__((noinline)) void exchange_positions(void)
{
    meet(0, 450);
}

__attribute__((noinline)) void exchange_velocities(void)
{
    meet(0, 450);
}

__attribute__((noinline)) int trifle(void)
{
    return rank;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange_forces();
    exchange_positions();
    exchange_velocities();
    trifle();
    MPI_Finalize();
}
