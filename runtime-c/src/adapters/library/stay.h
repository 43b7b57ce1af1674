/* For a copy of the runtime that has given a library callbacks which it cannot take back. */
#ifndef RSINST_LIBRARY_STAY_H
#define RSINST_LIBRARY_STAY_H

#include <dlfcn.h>

/* Keeps the plug-in that holds this copy from being unloaded. */
static inline void rsinst_stay_loaded(void)
{
    static const char here = 0;
    Dl_info own;
    if (dladdr(&here, &own))
        dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

#endif
