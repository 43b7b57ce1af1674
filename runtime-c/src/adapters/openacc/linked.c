/* Joins the profiling interface in a program or library that rsinst has linked with OpenACC. */
#include "adapters/openacc/openacc.h"

/* The link asks for this. */
__attribute__((visibility("hidden"))) const char rsinst_openacc_linked = 0;

/* After the constructors of the core, and before any of the program's can meet a construct. */
__attribute__((constructor(104))) static void start(void)
{
    if (acc_prof_register)
        rsinst_openacc_join(acc_prof_register, GOMP_PLUGIN_goacc_thread);
}

#ifdef RSINST_SHARED
__attribute__((destructor(104))) static void finish(void)
{
    if (acc_prof_unregister)
        rsinst_openacc_leave(acc_prof_unregister);
}
#endif
