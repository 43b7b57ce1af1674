// Whatever has become of the cache's files, this is built, runs, and has its two MPI calls measured.
#include <mpi.h>
int main(){MPI_Init(0,0);MPI_Finalize();}
