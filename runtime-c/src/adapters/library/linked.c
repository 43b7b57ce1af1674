/* Prepares a wrapper that the linker has put in a function's place. */
#include <dlfcn.h>

#include "adapters/library/address.h"
#include "rsinst_regions.h"
#include "rsinst_text.h"

/* The preloaded wrapper will count the call, so this one must not. */
static bool is_preloaded_wrapper(rsinst_any_function function)
{
    Dl_info place;
    return dladdr((union address){.function = function}.object, &place) && place.dli_fname &&
           rsinst_after(rsinst_after_last(place.dli_fname, '/'), "librsinst-wrap-");
}

void rsinst_take_linked(struct rsinst_wrapped *function, rsinst_any_function real)
{
    static const char closed_gate = GATE_CLOSED;
    int saved = errno;
    if (is_preloaded_wrapper(real))
        __atomic_store_n(&function->site, &closed_gate, __ATOMIC_RELAXED);
    __atomic_store_n(&function->next, real, __ATOMIC_RELEASE);
    errno = saved;
}
