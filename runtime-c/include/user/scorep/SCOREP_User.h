/* Score-P's annotations for C and C++, recorded by rsinst. As in Score-P, each brings its own semicolon. */
#ifndef RSINST_SCOREP_USER_H
#define RSINST_SCOREP_USER_H

#include "../rsinst_scorep_types.h"

/* Rewinding concerns traces, and topologies the display of ranks; neither changes a profile. */
#define SCOREP_USER_REWIND_DEFINE(h)
#define SCOREP_USER_REWIND_POINT(h, n)
#define SCOREP_USER_REWIND_CHECK(h, v)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(t)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(t, n, d)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(t, s, p, n)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(t)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(...)

#ifdef SCOREP_USER_ENABLE
#include "../rsinst_entries.h"
#include "../rsinst_scorep_functions.h"

#define SCOREP_USER_REGION_DEFINE(handle) RSINST_HANDLE_(handle);
#define SCOREP_USER_GLOBAL_REGION_DEFINE(handle) void *handle = 0;
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle) extern void *handle;
#define SCOREP_USER_REGION_INIT(handle, name, type)                                                                    \
    link_with_rsinst_user_init(&(handle), RSINST_TEXT_(name), type, RSINST_HERE_);
#define SCOREP_USER_REGION_ENTER(handle) link_with_rsinst_user_enter(&(handle));
#define SCOREP_USER_REGION_BEGIN(handle, name, type)                                                                   \
    link_with_rsinst_user_begin(&(handle), RSINST_TEXT_(name), type, RSINST_HERE_);
#define SCOREP_USER_REGION_END(handle) link_with_rsinst_user_end(&(handle), RSINST_HERE_);
#define SCOREP_USER_REGION_BY_NAME_BEGIN(name, type) RSINST_BEGIN_(name, type);
#define SCOREP_USER_REGION_BY_NAME_END(name) RSINST_END_(name);
#define SCOREP_USER_REGION(name, type) RSINST_SCOPE_(name, type);
#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_FUNC_BEGIN()                                                                                       \
    RSINST_HANDLE_(rsinst_function_);                                                                                  \
    link_with_rsinst_user_begin(&rsinst_function_, __func__, RSINST_FUNCTION_, RSINST_HERE_);
#define SCOREP_USER_FUNC_END() link_with_rsinst_user_end(&rsinst_function_, RSINST_HERE_);

#define SCOREP_USER_PARAMETER_INT64(name, value) link_with_rsinst_user_parameter_int64(RSINST_TEXT_(name), value);
#define SCOREP_USER_PARAMETER_UINT64(name, value) link_with_rsinst_user_parameter_uint64(RSINST_TEXT_(name), value);
#define SCOREP_USER_PARAMETER_STRING(name, value)                                                                      \
    link_with_rsinst_user_parameter_text(RSINST_TEXT_(name), RSINST_TEXT_(value));

#define SCOREP_USER_METRIC_LOCAL(metric) RSINST_HANDLE_(metric);
#define SCOREP_USER_METRIC_GLOBAL(metric) void *metric = 0;
#define SCOREP_USER_METRIC_EXTERNAL(metric) extern void *metric;
#define SCOREP_USER_METRIC_INIT(metric, name, unit, type, context)                                                     \
    (metric) = link_with_rsinst_user_metric(RSINST_TEXT_(name), RSINST_TEXT_(unit), type, context);
#define SCOREP_USER_METRIC_INT64(metric, value) link_with_rsinst_user_add_int64(metric, value);
#define SCOREP_USER_METRIC_UINT64(metric, value) link_with_rsinst_user_add_uint64(metric, value);
#define SCOREP_USER_METRIC_DOUBLE(metric, value) link_with_rsinst_user_add_double(metric, value);

#define SCOREP_RECORDING_OFF() link_with_rsinst_user_pause(RSINST_HERE_);
#define SCOREP_RECORDING_ON() link_with_rsinst_user_resume();
#define SCOREP_RECORDING_IS_ON() link_with_rsinst_user_is_recording()

#else

#define SCOREP_USER_REGION_DEFINE(handle)
#define SCOREP_USER_GLOBAL_REGION_DEFINE(handle)
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle)
#define SCOREP_USER_REGION_INIT(handle, name, type)
#define SCOREP_USER_REGION_ENTER(handle)
#define SCOREP_USER_REGION_BEGIN(handle, name, type)
#define SCOREP_USER_REGION_END(handle)
#define SCOREP_USER_REGION_BY_NAME_BEGIN(name, type)
#define SCOREP_USER_REGION_BY_NAME_END(name)
#define SCOREP_USER_REGION(name, type)
#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_FUNC_BEGIN()
#define SCOREP_USER_FUNC_END()
#define SCOREP_USER_PARAMETER_INT64(name, value)
#define SCOREP_USER_PARAMETER_UINT64(name, value)
#define SCOREP_USER_PARAMETER_STRING(name, value)
#define SCOREP_USER_METRIC_LOCAL(metric)
#define SCOREP_USER_METRIC_GLOBAL(metric)
#define SCOREP_USER_METRIC_EXTERNAL(metric)
#define SCOREP_USER_METRIC_INIT(metric, name, unit, type, context)
#define SCOREP_USER_METRIC_INT64(metric, value)
#define SCOREP_USER_METRIC_UINT64(metric, value)
#define SCOREP_USER_METRIC_DOUBLE(metric, value)
#define SCOREP_RECORDING_OFF()
#define SCOREP_RECORDING_ON()
#define SCOREP_RECORDING_IS_ON() 0

#endif
#endif
