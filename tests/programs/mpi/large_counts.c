// needs: MPI_Send_c
// ranks: 2
// counts: MPI_Isend_c 2 bytes_sent=80
// counts: MPI_Recv_c 2 bytes_received=80
// counts: MPI_Allgatherv_c 2 bytes_sent=24 bytes_received=24
// counts: MPI_Send_init_c 2
#include "check.h"

int main(void)
{
    int rank, out[100] = {0}, in[100];
    const MPI_Count counts[] = {1, 2};
    const MPI_Aint places[] = {0, 10};
    MPI_Datatype type;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous_c(5, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Isend_c(out, 2, type, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Recv_c(in, 100, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, MPI_COMM_WORLD);
    MPI_Send_init_c(out, 1, type, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Type_free(&type);
    return MPI_Finalize();
}
