/* With two threads, each rank leaks three blocks of 100 bytes. */
#include <mpi.h>
#include <stdlib.h>

void *volatile lost;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    lost = malloc(100);
#pragma omp parallel
    lost = malloc(100);
    return MPI_Finalize();
}
