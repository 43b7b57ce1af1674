/* Each rank passes 10 messages of 400 bytes to the next. */
#include <mpi.h>
#include <stdio.h>

__attribute__((noinline)) int pass_on(int rank, int size)
{
    int out[100] = {rank}, in[100];
    MPI_Sendrecv(out, 100, MPI_INT, (rank + 1) % size, 0, in, 100, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return in[0];
}

int main(void)
{
    int rank, size, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < 10; i++)
        sum += pass_on(rank, size);
    if (rank == 0)
        printf("%d\n", sum);
    MPI_Finalize();
    return 0;
}
