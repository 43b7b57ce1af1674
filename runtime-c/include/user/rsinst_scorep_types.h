/* The types and constants of Score-P's annotations. */
#ifndef RSINST_SCOREP_USER_TYPES_H
#define RSINST_SCOREP_USER_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef void *SCOREP_User_RegionHandle;
typedef void *SCOREP_User_CartesianTopologyHandle;
typedef uint64_t SCOREP_User_ParameterHandle;
typedef uint32_t SCOREP_User_RegionType;
typedef uint32_t SCOREP_User_MetricType;
typedef uint32_t SCOREP_SamplingSetHandle;
typedef uint32_t SCOREP_SourceFileHandle;
typedef uint32_t SCOREP_LineNo;

#define SCOREP_USER_REGION_TYPE_COMMON 0
#define SCOREP_USER_REGION_TYPE_FUNCTION 1
#define SCOREP_USER_REGION_TYPE_LOOP 2
#define SCOREP_USER_REGION_TYPE_DYNAMIC 4
#define SCOREP_USER_REGION_TYPE_PHASE 8
#define SCOREP_USER_METRIC_TYPE_INT64 0
#define SCOREP_USER_METRIC_TYPE_UINT64 1
#define SCOREP_USER_METRIC_TYPE_DOUBLE 2
#define SCOREP_USER_METRIC_CONTEXT_GLOBAL 0
#define SCOREP_USER_METRIC_CONTEXT_CALLPATH 1

#define SCOREP_USER_INVALID_REGION NULL
#define SCOREP_USER_INVALID_CARTESIAN_TOPOLOGY NULL
#define SCOREP_USER_INVALID_PARAMETER (-1)
#define SCOREP_INVALID_SAMPLING_SET 0
#define SCOREP_INVALID_SOURCE_FILE 0
#define SCOREP_INVALID_LINE_NO 0

#endif
