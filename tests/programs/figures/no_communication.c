/* Perfectly parallel. */
#include <mpi.h>
#include <unistd.h>
void work(void)
{
    usleep(500000);
}
int main(int c, char **v)
{
    MPI_Init(&c, &v);
    work();
    MPI_Finalize();
}
