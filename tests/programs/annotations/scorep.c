/* Score-P's macros. Also valid C++. */
#include <scorep/SCOREP_User.h>
#include <stdio.h>

SCOREP_USER_METRIC_GLOBAL(cells)
SCOREP_USER_GLOBAL_REGION_DEFINE(shared)

static void sized(int size, const char *method)
{
    SCOREP_USER_FUNC_BEGIN()
    SCOREP_USER_PARAMETER_INT64("size", size)
    SCOREP_USER_PARAMETER_STRING("method", method)
    SCOREP_USER_METRIC_UINT64(cells, 10)
    SCOREP_USER_FUNC_END()
    (void)size;
    (void)method;
}

int main(void)
{
    int i, was_on;
    SCOREP_USER_REGION_DEFINE(step)
    SCOREP_USER_REGION_DEFINE(round)
    SCOREP_USER_METRIC_LOCAL(residual)
    SCOREP_USER_METRIC_INIT(cells, "cells", "cells", SCOREP_USER_METRIC_TYPE_UINT64, SCOREP_USER_METRIC_CONTEXT_CALLPATH)
    SCOREP_USER_METRIC_INIT(residual, "residual", "", SCOREP_USER_METRIC_TYPE_DOUBLE, SCOREP_USER_METRIC_CONTEXT_GLOBAL)
    SCOREP_USER_REGION_INIT(shared, "shared", SCOREP_USER_REGION_TYPE_LOOP)
    for (i = 0; i < 6; i++) {
        SCOREP_USER_REGION_BEGIN(step, "time step", SCOREP_USER_REGION_TYPE_PHASE)
        sized(i < 4 ? -1 : 8, "cg");
        SCOREP_USER_METRIC_DOUBLE(residual, 0.25)
        SCOREP_USER_REGION_END(step)
    }
    for (i = 0; i < 2; i++) {
        SCOREP_USER_REGION_BEGIN(round, "round", SCOREP_USER_REGION_TYPE_DYNAMIC)
        SCOREP_USER_REGION_ENTER(shared)
        SCOREP_USER_REGION_END(shared)
        SCOREP_USER_REGION_END(round)
    }
    SCOREP_RECORDING_OFF()
    was_on = SCOREP_RECORDING_IS_ON();
    sized(3, "unseen");
    SCOREP_RECORDING_ON()
    SCOREP_USER_REGION_BY_NAME_BEGIN("output", SCOREP_USER_REGION_TYPE_COMMON)
    printf("%d\n", was_on);
    SCOREP_USER_REGION_BY_NAME_END("output")
    return 0;
}
