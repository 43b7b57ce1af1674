/* Each rank puts 4 * 96 + 96 bytes, and gets 512 + 128. */
#include <mpi.h>
#include <ga.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    GA_Initialize();
    int extents[] = {8, 8};
    int array = NGA_Create(C_DBL, 2, extents, "field", NULL);
    GA_Zero(array);
    double values[64] = {1, 2, 3}, scale = 2;
    int row = 4 * GA_Nodeid(), low[] = {row, 0}, high[] = {row + 2, 3}, width = 4;
    for (int round = 0; round < 4; round++)
        NGA_Put(array, low, high, values, &width);
    NGA_Acc(array, low, high, values, &width, &scale);
    GA_Sync();
    int first[] = {0, 0}, last[] = {7, 7}, steps[] = {2, 2};
    NGA_Strided_get(array, first, last, steps, values, &width);
    int64_t first64[] = {0, 0}, last64[] = {7, 7}, width64 = 8;
    NGA_Get64(array, first64, last64, values, &width64);
    if (GA_Nodeid() == 0)
        printf("%g\n", values[34]);
    GA_Destroy(array);
    GA_Terminate();
    MPI_Finalize();
}
