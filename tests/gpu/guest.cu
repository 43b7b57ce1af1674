// Does one thing that a tool could disturb, or that could lose its data, as the argument says.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

__global__ void spin(long long ticks)
{
    for (long long start = clock64(); clock64() - start < ticks;) {
    }
}

void launch(int count)
{
    for (int i = 0; i < count; i++)
        spin<<<1, 1>>>(10000);
    std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    std::fflush(stdout);
}

struct Late {
    bool is_wanted = false;
    ~Late()
    {
        if (is_wanted)
            std::printf("%s\n", cudaGetErrorName(cudaFree(nullptr)));
    }
} late;

int main(int, char **arguments)
{
    std::string what = arguments[1];
    if (what == "hide")
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
    if (what == "fork" && fork() != 0)
        wait(nullptr);
    launch(10);
    if (what == "fork-late" && fork() == 0)
        std::exit(0);
    wait(nullptr);
    late.is_wanted = what == "destructor";
    if (what == "reset") {
        spin<<<1, 1>>>(10000);
        cudaDeviceReset();
        launch(10);
    }
    if (what == "unfinished")
        spin<<<1, 1>>>(2000000000);
    if (what == "kill")
        std::raise(SIGKILL);
}
