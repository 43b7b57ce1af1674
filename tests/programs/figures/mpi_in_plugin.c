// A plug-in in which rank 0 waits for the others. With -DHOST, this is the program that loads it.
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>
#ifdef HOST
int main()
{
    MPI_Init(0, 0);
    ((void (*)(void))dlsym(dlopen("./plug.so", RTLD_NOW), "solve"))();
    MPI_Finalize();
}
#else
void solve(void)
{
    int r;
    MPI_Comm_rank(MPI_COMM_WORLD, &r);
    if (r)
        usleep(1000000);
    MPI_Barrier(MPI_COMM_WORLD);
}
#endif
