/* Serves the instance of NVTX in a program or library that rsinst has linked. */
#include "adapters/nvtx/injection.h"
#include "rsinst_adapter.h"

/* The link asks for this. */
__attribute__((visibility("hidden"))) const char rsinst_nvtx_linked = 0;

/* NVIDIA's header defines it, as null unless a tool is linked in. This definition comes last, and so counts only where
 * there is no NVTX; gold would give an undefined one an address all the same. */
static nvtx_tool *without_nvtx;
extern nvtx_tool *InitializeInjectionNvtx2_fnptr __attribute__((weak, alias("without_nvtx"), visibility("hidden")));

/* After the core's constructor, and before any of the program's can begin a range. */
__attribute__((constructor(102))) static void offer(void)
{
    nvtx_tool **volatile tool = &InitializeInjectionNvtx2_fnptr;
    if (tool == &without_nvtx || !rsinst_measuring() || rsinst_nvtx_has_named_tool())
        return;
    if (*tool)
        WARN("NVTX ranges are not measured: the program is linked with another tool for them, which goes first");
    else
        *tool = rsinst_nvtx_attach;
}
