/* Starts the adapter in a program or library that rsinst has linked with CUDA. */
#include <dlfcn.h>
#include <errno.h>

#include "adapters/cuda/adapter.h"
#include "adapters/library/stay.h"

/* The link asks for this. */
__attribute__((visibility("hidden"))) const char rsinst_cuda_linked = 0;

#pragma weak cuptiActivityEnable

static void start_if_possible(void)
{
    if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
        rsinst_note("warning", "CUDA is not measured: NVIDIA's driver, libcuda.so.1, was not found. Run on a node with "
                               "a GPU.");
    } else if (&cuptiActivityEnable || dlsym(RTLD_DEFAULT, "cuptiActivityEnable")) {
        WARN("CUDA is not measured: the program is linked with CUPTI, and goes first");
    } else {
        /* CUPTI cannot be made to forget its callbacks for buffers. */
        rsinst_stay_loaded();
        rsinst_cuda_start((struct cuda_paths){link_with_rsinst_enter, link_with_rsinst_exit});
    }
}

/* After the core's constructor, and before any of the program's can call CUDA. */
__attribute__((constructor(102))) static void start(void)
{
    int saved = errno;
    /* A preloaded adapter sees the stacks too, and can give way to a tool that comes later. */
    if (!rsinst_cuda_is_injected() && rsinst_cuda_is_due())
        start_if_possible();
    (void)dlerror();
    errno = saved;
}
