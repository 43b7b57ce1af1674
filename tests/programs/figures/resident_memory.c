/* Rank 1 touches 200 MiB of static data and 100 MiB of heap. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
char big[200 << 20];
/* The compiler would drop the stores before a call of free. */
void (*volatile release)(void *) = free;
int main(int c, char **v)
{
    int r;
    MPI_Init(&c, &v);
    MPI_Comm_rank(MPI_COMM_WORLD, &r);
    if (r) {
        memset(big, 1, sizeof big);
        char *volatile p = malloc(100 << 20);
        memset(p, 1, 100 << 20);
        release(p);
    }
    MPI_Finalize();
}
