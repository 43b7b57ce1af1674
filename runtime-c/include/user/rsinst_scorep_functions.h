/* The functions behind Score-P's annotations. rsinst's runtime has them. */
#ifndef RSINST_SCOREP_USER_FUNCTIONS_H
#define RSINST_SCOREP_USER_FUNCTIONS_H

#include "rsinst_scorep_variables.h"

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

/* The handle, the two variables of SCOREP_User_Variables.h, the name, the type, the file and the line. */
void SCOREP_User_RegionInit(SCOREP_User_RegionHandle *, const char **, SCOREP_SourceFileHandle *, const char *,
                            SCOREP_User_RegionType, const char *, uint32_t);
void SCOREP_User_RegionBegin(SCOREP_User_RegionHandle *, const char **, SCOREP_SourceFileHandle *, const char *,
                             SCOREP_User_RegionType, const char *, uint32_t);
void SCOREP_User_RegionEnter(SCOREP_User_RegionHandle);
void SCOREP_User_RegionEnd(SCOREP_User_RegionHandle);
void SCOREP_User_RegionByNameBegin(const char *, SCOREP_User_RegionType, const char *, uint32_t);
void SCOREP_User_RegionByNameEnd(const char *);

void SCOREP_User_ParameterInt64(SCOREP_User_ParameterHandle *, const char *, int64_t);
void SCOREP_User_ParameterUint64(SCOREP_User_ParameterHandle *, const char *, uint64_t);
void SCOREP_User_ParameterString(SCOREP_User_ParameterHandle *, const char *, const char *);

/* The handle, the name, the unit, the type and the context. */
void SCOREP_User_InitMetric(SCOREP_SamplingSetHandle *, const char *, const char *, SCOREP_User_MetricType, int8_t);
void SCOREP_User_TriggerMetricInt64(SCOREP_SamplingSetHandle, int64_t);
void SCOREP_User_TriggerMetricUint64(SCOREP_SamplingSetHandle, uint64_t);
void SCOREP_User_TriggerMetricDouble(SCOREP_SamplingSetHandle, double);

void SCOREP_User_EnableRecording(void);
void SCOREP_User_DisableRecording(void);
bool SCOREP_User_RecordingEnabled(void);

/* These do nothing. */
void SCOREP_User_RegionSetGroup(SCOREP_User_RegionHandle, const char *);
void SCOREP_User_RewindRegionBegin(SCOREP_User_RegionHandle *, const char **, SCOREP_SourceFileHandle *, const char *,
                                   SCOREP_User_RegionType, const char *, uint32_t);
void SCOREP_User_RewindRegionEnter(SCOREP_User_RegionHandle);
void SCOREP_User_RewindRegionEnd(SCOREP_User_RegionHandle, bool);
void SCOREP_User_CartTopologyCreate(SCOREP_User_CartesianTopologyHandle *, const char *, uint32_t);
void SCOREP_User_CartTopologyAddDim(SCOREP_User_CartesianTopologyHandle, uint32_t, bool, const char *);
void SCOREP_User_CartTopologyInit(SCOREP_User_CartesianTopologyHandle);
void SCOREP_User_CartTopologySetCoords(SCOREP_User_CartesianTopologyHandle, uint32_t, ...);

#ifdef __cplusplus
}

/* A region for as long as the object lives. */
class SCOREP_User_RegionClass
{
    SCOREP_User_RegionHandle region_;

  public:
    SCOREP_User_RegionClass(SCOREP_User_RegionHandle *handle, const char *name, SCOREP_User_RegionType type,
                            const char **last_name, SCOREP_SourceFileHandle *last_file, const char *file, uint32_t line)
    {
        SCOREP_User_RegionBegin(handle, last_name, last_file, name, type, file, line);
        region_ = *handle;
    }
    ~SCOREP_User_RegionClass()
    {
        SCOREP_User_RegionEnd(region_);
    }
};
#endif

#endif
