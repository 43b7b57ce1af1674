// Rank 0 is blocked, as if it read its input, while the others wait for it.
#include <mpi.h>
#include <unistd.h>
__attribute__((noinline)) void read_input(void)
{
    sleep(2);
    __asm__ volatile("");
}
int main(int c, char **v)
{
    int r, x = 0;
    MPI_Init(&c, &v);
    MPI_Comm_rank(MPI_COMM_WORLD, &r);
    if (r == 0)
        read_input();
    MPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
}
