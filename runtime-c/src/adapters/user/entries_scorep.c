/* Score-P's functions, with the types that its own headers give them. They are linked only into a program that calls
 * one. */
#include "adapters/user/annotation.h"
#include "user/rsinst_entries.h"
#include "user/rsinst_scorep_functions.h"

#define UNUSED __attribute__((unused))

/* NOLINTBEGIN(misc-unused-parameters): the interface has them */
void SCOREP_User_RegionInit(SCOREP_User_RegionHandle *handle, UNUSED const char **last_name,
                            UNUSED SCOREP_SourceFileHandle *last_file, const char *name, SCOREP_User_RegionType type,
                            const char *file, uint32_t line)
{
    link_with_rsinst_user_init(handle, name, (int)type, file, (int)line);
}

void SCOREP_User_RegionBegin(SCOREP_User_RegionHandle *handle, UNUSED const char **last_name,
                             UNUSED SCOREP_SourceFileHandle *last_file, const char *name, SCOREP_User_RegionType type,
                             const char *file, uint32_t line)
{
    link_with_rsinst_user_begin(handle, name, (int)type, file, (int)line);
}

void SCOREP_User_RegionEnter(SCOREP_User_RegionHandle handle)
{
    rsinst_annotation_begin(handle);
}

void SCOREP_User_RegionEnd(SCOREP_User_RegionHandle handle)
{
    rsinst_annotation_end(handle, (struct source_line){0});
}

void SCOREP_User_RegionByNameBegin(const char *name, SCOREP_User_RegionType type, const char *file, uint32_t line)
{
    link_with_rsinst_user_begin_named(name, (int)type, file, (int)line);
}

void SCOREP_User_RegionByNameEnd(const char *name)
{
    link_with_rsinst_user_end_named(name, NULL, 0);
}

void SCOREP_User_ParameterInt64(UNUSED SCOREP_User_ParameterHandle *handle, const char *name, int64_t value)
{
    link_with_rsinst_user_parameter_int64(name, value);
}

void SCOREP_User_ParameterUint64(UNUSED SCOREP_User_ParameterHandle *handle, const char *name, uint64_t value)
{
    link_with_rsinst_user_parameter_uint64(name, value);
}

void SCOREP_User_ParameterString(UNUSED SCOREP_User_ParameterHandle *handle, const char *name, const char *value)
{
    link_with_rsinst_user_parameter_text(name, value);
}

/* A metric's handle is too small for an address. */
static uint64_t key_of_metric(SCOREP_SamplingSetHandle handle)
{
    return rsinst_key_of("s", (struct name){(const char *)&handle, sizeof handle});
}

void SCOREP_User_InitMetric(SCOREP_SamplingSetHandle *handle, const char *name, const char *unit,
                            SCOREP_User_MetricType type, int8_t context)
{
    struct annotation *metric = link_with_rsinst_user_metric(name, unit, (int)type, context);
    if (!metric)
        return;
    for (SCOREP_SamplingSetHandle free = (SCOREP_SamplingSetHandle)metric->key | 1;; free += 2) {
        const struct annotation *alias =
            rsinst_annotation_add((struct annotation){.key = key_of_metric(free), .value = metric});
        if (!alias || alias->value == metric) {
            *handle = free;
            return;
        }
    }
}

static const struct annotation *metric_of(SCOREP_SamplingSetHandle handle)
{
    const struct annotation *alias = rsinst_annotation_find(key_of_metric(handle));
    return alias ? alias->value : NULL;
}

void SCOREP_User_TriggerMetricInt64(SCOREP_SamplingSetHandle handle, int64_t value)
{
    rsinst_metric_int64(metric_of(handle), value);
}

void SCOREP_User_TriggerMetricUint64(SCOREP_SamplingSetHandle handle, uint64_t value)
{
    rsinst_metric_uint64(metric_of(handle), value);
}

void SCOREP_User_TriggerMetricDouble(SCOREP_SamplingSetHandle handle, double value)
{
    rsinst_metric_double(metric_of(handle), value);
}

void SCOREP_User_EnableRecording(void)
{
    rsinst_resume_recording();
}

void SCOREP_User_DisableRecording(void)
{
    rsinst_pause_recording((struct source_line){0});
}

bool SCOREP_User_RecordingEnabled(void)
{
    return rsinst_is_recording();
}
/* NOLINTEND(misc-unused-parameters) */

/* Groups, rewinding and topologies change no profile. */
static void do_nothing(void)
{
}

#define ACCEPTED(name) void accepted_##name(void) __asm__("SCOREP_User_" #name) __attribute__((alias("do_nothing")))
ACCEPTED(RegionSetGroup);
ACCEPTED(RewindRegionBegin);
ACCEPTED(RewindRegionEnter);
ACCEPTED(RewindRegionEnd);
ACCEPTED(CartTopologyCreate);
ACCEPTED(CartTopologyAddDim);
ACCEPTED(CartTopologyInit);
ACCEPTED(CartTopologySetCoords);
