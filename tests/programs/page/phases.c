/* Each rank sets up for a while, the second one for longer, and then both take 20 steps. */
#include <mpi.h>
#include <unistd.h>

__attribute__((noinline)) static void set_up(int rank)
{
    usleep(rank ? 600000 : 300000);
    MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((noinline)) static void step(void)
{
    int one = 1, sum;
    usleep(50000);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    set_up(rank);
    for (int i = 0; i < 20; i++)
        step();
    MPI_Finalize();
    return 0;
}
