#include <mpi.h>
#include <stdio.h>

#define CHECK(condition)                                                                                               \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), (void)MPI_Abort(MPI_COMM_WORLD, 1)))
