// Built for the standard ABI of MPI 5, this prints "sum 1".
// ranks: 2
// counts: MPI_Isend 2 bytes_sent=8
// counts: MPI_Waitall 2 bytes_received=8
// counts: MPI_Allreduce 2 bytes_sent=16 bytes_received=16
#include <mpi.h>
#include <stdio.h>
int main(int c, char **v) {
    int r, n, in, s; MPI_Init(&c, &v); MPI_Comm_rank(MPI_COMM_WORLD, &r); MPI_Comm_size(MPI_COMM_WORLD, &n);
    MPI_Comm d; MPI_Comm_dup(MPI_COMM_WORLD, &d); MPI_Request q[2];
    MPI_Irecv(&in, 1, MPI_INT, (r + n - 1) % n, 0, d, q); MPI_Isend(&r, 1, MPI_INT, (r + 1) % n, 0, d, q + 1); MPI_Waitall(2, q, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&in, &s, 1, MPI_INT, MPI_SUM, d); if (!r) printf("sum %d\n", s); MPI_Finalize();
}
