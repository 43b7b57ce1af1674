#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include "device.h"

struct tool tool;
static _Atomic unsigned correlations;

static void start(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (library)
        ((int (*)(void))dlsym(library, "InitializeInjection"))();
    if (tool.context)
        tool.context();
}

static void call(int is_driver, unsigned id, const char *name, int count, const struct work *works)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    unsigned correlation = ++correlations;
    for (int is_exit = 0; is_exit < 2 && tool.call; is_exit++) {
        tool.call(is_driver, id, name, is_exit, correlation);
        for (int inner = 0; inner < 2 && !is_exit && tool.call; inner++)
            tool.call(1, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, "cuCtxGetCurrent", inner, correlation);
        for (int i = 0; i < count && !is_exit && tool.work; i++)
            tool.work(works[i], correlation);
    }
}

void cudaLaunchKernel(struct work work)
{
    call(0, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000, "cudaLaunchKernel_ptsz", 1, &work);
}

void cudaMemcpy(struct work work)
{
    call(0, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, "cudaMemcpy", 1, &work);
}

void cudaGraphLaunch(int count, const struct work *works)
{
    call(0, CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, "cudaGraphLaunch", count, works);
}

void cudaEventQuery(void)
{
    call(0, CUPTI_RUNTIME_TRACE_CBID_cudaEventQuery_v3020, "cudaEventQuery", 0, NULL);
}

void cudaDeviceSynchronize(void)
{
    call(0, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, "cudaDeviceSynchronize", 0, NULL);
}

void load_module(struct work work)
{
    call(1, CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, "cuModuleLoad", 1, &work);
}
