/* Of its six barriers, the three between the levels 0 and 1 are not to be recorded. */
#include <mpi.h>

int main(void)
{
    MPI_Init(0, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(0);
    for (int i = 0; i < 3; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Pcontrol(2);
    }
    MPI_Pcontrol(1);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(-1, "a region of IPM's");
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
