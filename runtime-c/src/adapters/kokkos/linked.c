/* Joins the tools interface in a program that rsinst has linked, where the linker has diverted Kokkos::initialize here.
 * Setting callbacks afterwards needs no file and no variable, and keeps whichever tool the user has loaded. */
#include "adapters/kokkos/events.h"

#define TOOLS "_ZN6Kokkos5Tools12Experimental"

/* Weak, so that the whole archive links without Kokkos too. */
__attribute__((weak)) struct kokkos_callbacks get_callbacks(void) __asm__(TOOLS "13get_callbacksEv");
__attribute__((weak)) void
    set_callbacks(struct kokkos_callbacks) __asm__(TOOLS "13set_callbacksE25Kokkos_Profiling_EventSet");

static void join(void)
{
    if (!get_callbacks || !set_callbacks || !rsinst_kokkos_claim())
        return;
    struct kokkos_callbacks callbacks = rsinst_kokkos_next = get_callbacks();
    callbacks.begin_for = rsinst_kokkos_begin_for;
    callbacks.end_for = rsinst_kokkos_end_for;
    callbacks.begin_reduce = rsinst_kokkos_begin_reduce;
    callbacks.end_reduce = rsinst_kokkos_end_reduce;
    callbacks.begin_scan = rsinst_kokkos_begin_scan;
    callbacks.end_scan = rsinst_kokkos_end_scan;
    callbacks.push_region = rsinst_kokkos_push_region;
    callbacks.pop_region = rsinst_kokkos_pop_region;
    callbacks.begin_copy = rsinst_kokkos_begin_copy;
    callbacks.end_copy = rsinst_kokkos_end_copy;
    set_callbacks(callbacks);
}

/* Every form takes one address or two. The references are weak, because no release has all the forms. */
#define WRAP_INITIALIZE(mangled)                                                                                       \
    __attribute__((weak)) void __real__ZN6Kokkos10initialize##mangled(void *first, void *second);                      \
    __attribute__((visibility("protected"))) void __wrap__ZN6Kokkos10initialize##mangled(void *first, void *second)    \
    {                                                                                                                  \
        __real__ZN6Kokkos10initialize##mangled(first, second);                                                         \
        join();                                                                                                        \
    }

WRAP_INITIALIZE(ERiPPc)
WRAP_INITIALIZE(ENS_13InitArgumentsE)
WRAP_INITIALIZE(ERKNS_22InitializationSettingsE)
