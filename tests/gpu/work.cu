// Known work on two streams, from two threads and from a graph. It prints its result, and then the time that CUDA's
// events give for the long kernel.
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

constexpr int COUNT = 1 << 20;
constexpr size_t BYTES = COUNT * sizeof(float);

#define CHECK(call)                                                                                                    \
    if (cudaError_t error = (call)) {                                                                                  \
        std::printf("%s: %s\n", #call, cudaGetErrorName(error));                                                       \
        std::exit(1);                                                                                                  \
    }

__global__ void iterate(float *x, int rounds)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int round = 0; round < rounds; round++)
        x[i] = x[i] * 0.999f + 1;
}

template <int Step> __global__ void add(float *x)
{
    x[blockIdx.x * blockDim.x + threadIdx.x] += Step;
}

__global__ void in_graph(float *x)
{
    x[threadIdx.x] += 1;
}

__global__ void from_thread(float *x)
{
    x[threadIdx.x] += 1;
}

__attribute__((noinline)) float time_long_kernels(float *x)
{
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    // The first launch loads the code, which the events would include.
    add<1><<<COUNT / 256, 256>>>(x);
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, iterate));
    CHECK(cudaEventRecord(start));
    for (int launch = 0; launch < 10; launch++)
        iterate<<<COUNT / 256, 256>>>(x, 400000);
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds / 1000;
}

__attribute__((noinline)) void use_streams(float *x, float *y)
{
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreate(&stream));
    for (int launch = 0; launch < 2500; launch++) {
        add<1><<<COUNT / 256, 256, 0, streams[0]>>>(x);
        add<2><<<COUNT / 256, 256, 0, streams[1]>>>(y);
    }
    CHECK(cudaDeviceSynchronize());
}

__attribute__((noinline)) void replay_graph(float *x, float *y)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int launch = 0; launch < 3; launch++)
        in_graph<<<1, 32, 0, stream>>>(x);
    CHECK(cudaMemcpyAsync(y, x, BYTES, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    for (int launch = 0; launch < 7; launch++)
        CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaStreamSynchronize(stream));
}

// It ends before its kernels are reported.
__attribute__((noinline)) void launch_and_leave(float *x)
{
    for (int launch = 0; launch < 5; launch++)
        from_thread<<<1, 32>>>(x);
}

int main()
{
    std::vector<float> host(COUNT, 1);
    float *x, *y;
    CHECK(cudaMalloc(&x, BYTES));
    CHECK(cudaMalloc(&y, BYTES));
    CHECK(cudaMemset(y, 0, BYTES));
    for (int copy = 0; copy < 3; copy++)
        CHECK(cudaMemcpy(x, host.data(), BYTES, cudaMemcpyHostToDevice));
    float seconds = time_long_kernels(x);
    use_streams(x, y);
    replay_graph(x, y);
    std::thread(launch_and_leave, y).join();
    CHECK(cudaMemcpy(host.data(), y, BYTES / 2, cudaMemcpyDeviceToHost));
    // A call that fails keeps its error, and books nothing.
    cudaError_t error = cudaMemcpy(nullptr, host.data(), BYTES, cudaMemcpyHostToDevice);
    std::printf("%.3f %.3f %s\n%g\n", host[0], host[100], cudaGetErrorName(error), seconds);
}
