/* Serves the instance of NVTX in a program or library that rsinst has linked. */
#include "adapters/nvtx/injection.h"
#include "rsinst_adapter.h"

/* The link asks for this. */
__attribute__((visibility("hidden"))) const char rsinst_nvtx_linked = 0;

/* NVIDIA's header defines it, as null unless a tool is linked in. */
extern nvtx_tool *InitializeInjectionNvtx2_fnptr __attribute__((weak, visibility("hidden")));

/* After the core's constructor, and before any of the program's can begin a range. */
__attribute__((constructor(102))) static void offer(void)
{
    if (!&InitializeInjectionNvtx2_fnptr || !rsinst_measuring() || rsinst_nvtx_has_named_tool())
        return;
    if (InitializeInjectionNvtx2_fnptr)
        WARN("NVTX ranges are not measured: the program is linked with another tool for them, which goes first");
    else
        InitializeInjectionNvtx2_fnptr = rsinst_nvtx_attach;
}
