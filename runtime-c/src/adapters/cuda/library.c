/* Opens CUPTI. Its records change between versions, so only that of the adapter's own headers will do. */
#include <dlfcn.h>

#include <cupti_version.h>

#include "adapters/cuda/adapter.h"

struct cupti rsinst_cupti;

static bool has_own_version(void *library)
{
    uint32_t version = 0;
    __typeof__(&cuptiGetVersion) get_version = (__typeof__(get_version))dlsym(library, "cuptiGetVersion");
    return get_version && get_version(&version) == CUPTI_SUCCESS && version == CUPTI_API_VERSION;
}

static bool take(const char *file, int flags)
{
    void *library = dlopen(file, RTLD_LAZY | flags);
    if (!library)
        return false;
    bool is_whole = has_own_version(library);
#define LOOK_UP(name) is_whole &= (rsinst_cupti.name = (__typeof__(&cupti##name))dlsym(library, "cupti" #name)) != NULL;
    CUPTI_FUNCTIONS(LOOK_UP)
    if (!is_whole)
        dlclose(library);
    return is_whole;
}

bool rsinst_cuda_open_cupti(void)
{
    /* The program's own copy comes first. A compute node may have the toolkit in another place. */
    if (take(CUPTI_SONAME, RTLD_NOLOAD) || take(CUPTI_PATH, 0) || take(CUPTI_SONAME, 0))
        return true;
    WARN("CUDA is not measured: ", CUPTI_PATH,
         " is missing or has changed; put the folder of that CUPTI on LD_LIBRARY_PATH");
    return false;
}
