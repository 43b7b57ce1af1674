/* Prints each name of MPI and OpenMP that it finds, by a weak reference or by dlsym. Alone, it finds none. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define LOOK_FOR(name)                                                                                                 \
    extern void name(void) __attribute__((weak));                                                                      \
    if (name || dlsym(RTLD_DEFAULT, #name))                                                                            \
    puts(#name)

int main(void)
{
    LOOK_FOR(MPI_Init);
    LOOK_FOR(PMPI_Init);
    LOOK_FOR(mpi_init_);
    LOOK_FOR(GOMP_parallel);
    LOOK_FOR(GOMP_barrier);
    LOOK_FOR(omp_get_thread_num);
    LOOK_FOR(ompt_start_tool);
    LOOK_FOR(clGetPlatformIDs);
    return 0;
}
