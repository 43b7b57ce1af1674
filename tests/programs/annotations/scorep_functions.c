/* Score-P's functions. Also valid C++, with its class. */
#include <scorep/SCOREP_User_Functions.h>
#include <scorep/SCOREP_User_Variables.h>

int main(void)
{
    SCOREP_User_RegionHandle step = SCOREP_USER_INVALID_REGION;
    SCOREP_User_ParameterHandle parameter = SCOREP_USER_INVALID_PARAMETER;
    SCOREP_SamplingSetHandle cells = SCOREP_INVALID_SAMPLING_SET;
    SCOREP_User_CartesianTopologyHandle grid = SCOREP_USER_INVALID_CARTESIAN_TOPOLOGY;
    SCOREP_User_CartTopologyCreate(&grid, "grid", 1);
    SCOREP_User_InitMetric(&cells, "cells", "", SCOREP_USER_METRIC_TYPE_UINT64, SCOREP_USER_METRIC_CONTEXT_CALLPATH);
    for (int i = 0; i < 4; i++) {
        SCOREP_User_RegionBegin(&step, &SCOREP_User_LastFileName, &SCOREP_User_LastFileHandle, "step",
                                SCOREP_USER_REGION_TYPE_PHASE, __FILE__, __LINE__);
        SCOREP_User_RegionSetGroup(step, "solver");
        SCOREP_User_ParameterInt64(&parameter, "odd", i % 2);
        SCOREP_User_RegionByNameBegin("by name", SCOREP_USER_REGION_TYPE_COMMON, __FILE__, __LINE__);
        SCOREP_User_TriggerMetricUint64(cells, 10);
        SCOREP_User_RegionByNameEnd("by name");
        SCOREP_User_RegionEnd(step);
    }
    SCOREP_User_DisableRecording();
    bool is_on = SCOREP_User_RecordingEnabled();
    SCOREP_User_RegionEnter(step);
    SCOREP_User_RegionEnd(step);
    SCOREP_User_EnableRecording();
#ifdef __cplusplus
    SCOREP_User_RegionHandle handle = SCOREP_USER_INVALID_REGION;
    SCOREP_User_RegionClass scope(&handle, "class", SCOREP_USER_REGION_TYPE_COMMON, 0, 0, __FILE__, __LINE__);
#endif
    return is_on;
}
