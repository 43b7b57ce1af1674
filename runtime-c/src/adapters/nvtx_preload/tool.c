/* Names this library as NVTX's tool before the program starts. */
#include <dlfcn.h>
#include <errno.h>

#include "adapters/nvtx/injection.h"
#include "rsinst_adapter.h"

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(nvtx_exports *exports)
{
    return rsinst_nvtx_attach(exports);
}

__attribute__((constructor(102))) static void enrol(void)
{
    static const char anchor;
    Dl_info self;
    if (!rsinst_measuring() || rsinst_nvtx_has_named_tool() || !dladdr(&anchor, &self))
        return;
    int saved = errno;
    /* bash has a setenv of its own, which must not run before its main. */
    int (*set)(const char *, const char *, int);
    if ((*(void **)&set = dlsym(RTLD_NEXT, "setenv")))
        set(NVTX_VARIABLE, self.dli_fname, true);
    errno = saved;
}
