/* GCC's OpenMP library is its OpenACC library too. Any other is joined only on request, by the module for OpenACC. */
#include "adapters/openacc/openacc.h"

__attribute__((constructor(104))) static void start(void)
{
    if (acc_prof_register && GOMP_PLUGIN_goacc_thread)
        rsinst_openacc_join(acc_prof_register, GOMP_PLUGIN_goacc_thread);
}
