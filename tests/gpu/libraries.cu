// NCCL on one GPU, and cuBLAS: kernels that libraries launch through the driver.
#include <cstdio>

#include <cublas_v2.h>
#include <nccl.h>

int main()
{
    constexpr int SIZE = 512;
    float *x, *y, one = 1;
    cudaMalloc(&x, SIZE * SIZE * sizeof *x);
    cudaMalloc(&y, SIZE * SIZE * sizeof *y);
    ncclComm_t world;
    ncclCommInitAll(&world, 1, nullptr);
    cublasHandle_t blas;
    cublasCreate(&blas);
    for (int step = 0; step < 4; step++) {
        // With a single rank, only a message to itself needs one of NCCL's kernels.
        ncclGroupStart();
        ncclSend(x, SIZE, ncclFloat, 0, world, nullptr);
        ncclRecv(y, SIZE, ncclFloat, 0, world, nullptr);
        ncclGroupEnd();
        cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one, x, SIZE, x, SIZE, &one, y, SIZE);
    }
    std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    ncclCommDestroy(world);
}
