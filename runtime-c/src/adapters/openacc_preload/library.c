/* What an OpenACC library calls in the tools that ACC_PROFLIB names, whenever it is loaded. */
#include <dlfcn.h>

#include "adapters/openacc/openacc.h"

__attribute__((visibility("default"))) void acc_register_library(acc_registration *add);

void acc_register_library(acc_registration *add)
{
    Dl_info place;
    void *library = dladdr((const void *)add, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *gcc_thread = library ? dlsym(library, "GOMP_PLUGIN_goacc_thread") : NULL;
    (void)dlerror();
    rsinst_openacc_join(add, (gcc_thread_function *)gcc_thread);
}
