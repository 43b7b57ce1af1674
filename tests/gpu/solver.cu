// A stencil with a reduction every ten steps, as a solver has. Its size and steps are arguments; it prints its result,
// and then the seconds that the steps took.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include <thrust/device_vector.h>
#include <thrust/reduce.h>

__global__ void relax(const double *from, double *to, int size)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
    int at = row * size + column;
    if (row > 0 && row < size - 1 && column > 0 && column < size - 1)
        to[at] = (from[at - 1] + from[at + 1] + from[at - size] + from[at + size]) / 4 + 1;
}

int main(int, char **arguments)
{
    int size = std::atoi(arguments[1]), steps = std::atoi(arguments[2]);
    thrust::device_vector<double> from(size * size), to(size * size);
    double sum = thrust::reduce(from.begin(), from.end());
    auto start = std::chrono::steady_clock::now();
    for (int step = 1; step <= steps; step++) {
        relax<<<dim3(size / 256, size), 256>>>(from.data().get(), to.data().get(), size);
        from.swap(to);
        if (step % 10 == 0)
            sum = thrust::reduce(from.begin(), from.end());
    }
    std::printf("%.6g\n%g\n", sum, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
