/* Each rank puts 5 * 64 + 48 + 24 + 8 + 32 bytes, and gets 2 * 128 + 4. */
#include <mpi.h>
#include <armci.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    ARMCI_Init();
    int rank, other;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    void *blocks[2];
    ARMCI_Malloc(blocks, 1024);
    double local[16] = {1, 2, 3, 4}, scale = 2;
    char *remote = blocks[other];
    for (int round = 0; round < 5; round++)
        ARMCI_Put(local, remote, 64, other);
    int stride = 32, counts[] = {16, 3};
    ARMCI_PutS(local, &stride, remote + 128, &stride, counts, 1, other);
    void *from[] = {local, local + 2, local + 4}, *to[] = {remote + 256, remote + 272, remote + 288};
    armci_giov_t vector = {.src_ptr_array = from, .dst_ptr_array = to, .bytes = 8, .ptr_array_len = 3};
    ARMCI_PutV(&vector, 1, other);
    ARMCI_PutValueDouble(7, remote + 512, other);
    ARMCI_Barrier();
    ARMCI_Acc(ARMCI_ACC_DBL, &scale, local, remote, 32, other);
    ARMCI_Barrier();
    for (int round = 0; round < 2; round++) {
        armci_hdl_t handle;
        ARMCI_INIT_HANDLE(&handle);
        ARMCI_NbGet(remote, local, 128, other, &handle);
        ARMCI_Wait(&handle);
    }
    ARMCI_GetValueInt(remote, other);
    ARMCI_Barrier();
    if (rank == 0)
        printf("%g\n", local[3]);
    ARMCI_Free(blocks[rank]);
    ARMCI_Finalize();
    MPI_Finalize();
}
