/* TAU's subroutines for Fortran. They are linked only into a program that calls one. */
#include "adapters/user/fortran.h"

#define ALIASES(target, name)                                                                                          \
    extern __typeof__(target)(name) __attribute__((alias(#target))), name##_ __attribute__((alias(#target))),          \
        name##__ __attribute__((alias(#target)))
#define SAME_AS(target, name, NAME)                                                                                    \
    ALIASES(target, name);                                                                                             \
    ALIASES(target, NAME)

static struct annotation *timer(const char *name, fortran_length length, unsigned type)
{
    return rsinst_named_region(rsinst_fortran_name(name, length), type, rsinst_take_source_line());
}

static struct annotation *event(const char *name, fortran_length length)
{
    return rsinst_named_metric(rsinst_fortran_name(name, length), rsinst_name(""), METRIC_DOUBLE, false);
}

FORTRAN_SUBROUTINE(tau_start, TAU_START, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, 0));
}
SAME_AS(tau_start, tau_pure_start, TAU_PURE_START);
SAME_AS(tau_start, tau_static_timer_start, TAU_STATIC_TIMER_START);

FORTRAN_SUBROUTINE(tau_static_phase_start, TAU_STATIC_PHASE_START, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, REGION_PHASE));
}

FORTRAN_SUBROUTINE(tau_stop, TAU_STOP, const char *name, fortran_length length)
{
    rsinst_annotation_end_named(rsinst_fortran_name(name, length), rsinst_take_source_line());
}
SAME_AS(tau_stop, tau_static_phase_stop, TAU_STATIC_PHASE_STOP);
SAME_AS(tau_stop, tau_pure_stop, TAU_PURE_STOP);
SAME_AS(tau_stop, tau_static_timer_stop, TAU_STATIC_TIMER_STOP);

/* The runtime counts the instances itself. */
#define ITERATION __attribute__((unused)) const void *iteration

FORTRAN_SUBROUTINE(tau_dynamic_timer_start, TAU_DYNAMIC_TIMER_START, ITERATION, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, REGION_DYNAMIC));
}

FORTRAN_SUBROUTINE(tau_dynamic_phase_start, TAU_DYNAMIC_PHASE_START, ITERATION, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, REGION_DYNAMIC | REGION_PHASE));
}

FORTRAN_SUBROUTINE(tau_dynamic_timer_stop, TAU_DYNAMIC_TIMER_STOP, ITERATION, const char *name, fortran_length length)
{
    tau_stop(name, length);
}
SAME_AS(tau_dynamic_timer_stop, tau_dynamic_phase_stop, TAU_DYNAMIC_PHASE_STOP);

FORTRAN_SUBROUTINE(tau_profile_dynamic_iter, TAU_PROFILE_DYNAMIC_ITER, ITERATION, fortran_handle *handle,
                   const char *name, fortran_length length)
{
    *handle = timer(name, length, REGION_DYNAMIC);
}

FORTRAN_SUBROUTINE(tau_phase_dynamic_iter, TAU_PHASE_DYNAMIC_ITER, ITERATION, fortran_handle *handle, const char *name,
                   fortran_length length)
{
    *handle = timer(name, length, REGION_DYNAMIC | REGION_PHASE);
}

FORTRAN_SUBROUTINE(tau_profile_param_1l, TAU_PROFILE_PARAM_1L, const char *name, const int32_t *value,
                   fortran_length length)
{
    rsinst_parameter_signed(rsinst_fortran_name(name, length), *value);
}

FORTRAN_SUBROUTINE(tau_profile_timer_dynamic, TAU_PROFILE_TIMER_DYNAMIC, fortran_handle *handle, const char *name,
                   fortran_length length)
{
    *handle = timer(name, length, 0);
}

FORTRAN_SUBROUTINE(tau_profile_timer, TAU_PROFILE_TIMER, fortran_handle *handle, const char *name,
                   fortran_length length)
{
    if (!*handle)
        *handle = timer(name, length, 0);
}

FORTRAN_SUBROUTINE(tau_profile_timer_group, TAU_PROFILE_TIMER_GROUP, fortran_handle *handle, const char *name,
                   __attribute__((unused)) const void *group, fortran_length length)
{
    tau_profile_timer(handle, name, length);
}

FORTRAN_SUBROUTINE(tau_phase_create_dynamic, TAU_PHASE_CREATE_DYNAMIC, fortran_handle *handle, const char *name,
                   fortran_length length)
{
    *handle = timer(name, length, REGION_PHASE);
}

FORTRAN_SUBROUTINE(tau_phase_create_static, TAU_PHASE_CREATE_STATIC, fortran_handle *handle, const char *name,
                   fortran_length length)
{
    if (!*handle)
        *handle = timer(name, length, REGION_PHASE);
}

FORTRAN_SUBROUTINE(tau_profile_start, TAU_PROFILE_START, fortran_handle *handle)
{
    rsinst_annotation_begin(*handle);
}
SAME_AS(tau_profile_start, tau_phase_start, TAU_PHASE_START);

FORTRAN_SUBROUTINE(tau_profile_stop, TAU_PROFILE_STOP, fortran_handle *handle)
{
    rsinst_annotation_end(*handle, rsinst_take_source_line());
}
SAME_AS(tau_profile_stop, tau_phase_stop, TAU_PHASE_STOP);

FORTRAN_SUBROUTINE(tau_register_event, TAU_REGISTER_EVENT, fortran_handle *handle, const char *name,
                   fortran_length length)
{
    *handle = event(name, length);
}
SAME_AS(tau_register_event, tau_register_context_event, TAU_REGISTER_CONTEXT_EVENT);

FORTRAN_SUBROUTINE(tau_event, TAU_EVENT, fortran_handle *handle, const double *value)
{
    rsinst_metric_double(*handle, *value);
}
SAME_AS(tau_event, tau_context_event, TAU_CONTEXT_EVENT);

FORTRAN_SUBROUTINE(tau_trigger_event, TAU_TRIGGER_EVENT, const char *name, const double *value, fortran_length length)
{
    rsinst_metric_double(event(name, length), *value);
}

FORTRAN_SUBROUTINE(tau_metadata, TAU_METADATA, const char *name, const char *value, fortran_length length,
                   fortran_length value_length)
{
    rsinst_metadata(rsinst_fortran_name(name, length), rsinst_fortran_name(value, value_length));
}

FORTRAN_SUBROUTINE(tau_disable_instrumentation, TAU_DISABLE_INSTRUMENTATION, void)
{
    rsinst_pause_recording(rsinst_take_source_line());
}

FORTRAN_SUBROUTINE(tau_enable_instrumentation, TAU_ENABLE_INSTRUMENTATION, void)
{
    rsinst_resume_recording();
}

/* The measurement starts by itself, knows its rank, and is always on disk. */
FORTRAN_SUBROUTINE(tau_profile_init, TAU_PROFILE_INIT, void)
{
}
SAME_AS(tau_profile_init, tau_init, TAU_INIT);
SAME_AS(tau_profile_init, tau_profile_set_node, TAU_PROFILE_SET_NODE);
SAME_AS(tau_profile_init, tau_profile_set_context, TAU_PROFILE_SET_CONTEXT);
SAME_AS(tau_profile_init, tau_register_thread, TAU_REGISTER_THREAD);
SAME_AS(tau_profile_init, tau_profile_exit, TAU_PROFILE_EXIT);
SAME_AS(tau_profile_init, tau_db_dump, TAU_DB_DUMP);
SAME_AS(tau_profile_init, tau_db_dump_incr, TAU_DB_DUMP_INCR);
SAME_AS(tau_profile_init, tau_db_dump_prefix, TAU_DB_DUMP_PREFIX);
SAME_AS(tau_profile_init, tau_db_purge, TAU_DB_PURGE);
SAME_AS(tau_profile_init, tau_online_dump, TAU_ONLINE_DUMP);
SAME_AS(tau_profile_init, tau_profile_snapshot, TAU_PROFILE_SNAPSHOT);
SAME_AS(tau_profile_init, tau_profile_snapshot_1l, TAU_PROFILE_SNAPSHOT_1L);
SAME_AS(tau_profile_init, tau_report_statistics, TAU_REPORT_STATISTICS);
SAME_AS(tau_profile_init, tau_report_thread_statistics, TAU_REPORT_THREAD_STATISTICS);

/* Groups, messages and resources are not the program's to report. */
SAME_AS(tau_profile_init, tau_enable_group, TAU_ENABLE_GROUP);
SAME_AS(tau_profile_init, tau_disable_group, TAU_DISABLE_GROUP);
SAME_AS(tau_profile_init, tau_enable_group_name, TAU_ENABLE_GROUP_NAME);
SAME_AS(tau_profile_init, tau_disable_group_name, TAU_DISABLE_GROUP_NAME);
SAME_AS(tau_profile_init, tau_enable_all_groups, TAU_ENABLE_ALL_GROUPS);
SAME_AS(tau_profile_init, tau_disable_all_groups, TAU_DISABLE_ALL_GROUPS);
SAME_AS(tau_profile_init, tau_trace_sendmsg, TAU_TRACE_SENDMSG);
SAME_AS(tau_profile_init, tau_trace_recvmsg, TAU_TRACE_RECVMSG);
SAME_AS(tau_profile_init, tau_alloc, TAU_ALLOC);
SAME_AS(tau_profile_init, tau_dealloc, TAU_DEALLOC);
SAME_AS(tau_profile_init, tau_set_interrupt_interval, TAU_SET_INTERRUPT_INTERVAL);
SAME_AS(tau_profile_init, tau_track_memory, TAU_TRACK_MEMORY);
SAME_AS(tau_profile_init, tau_track_memory_here, TAU_TRACK_MEMORY_HERE);
SAME_AS(tau_profile_init, tau_enable_tracking_memory, TAU_ENABLE_TRACKING_MEMORY);
SAME_AS(tau_profile_init, tau_disable_tracking_memory, TAU_DISABLE_TRACKING_MEMORY);
SAME_AS(tau_profile_init, tau_track_memory_headroom, TAU_TRACK_MEMORY_HEADROOM);
SAME_AS(tau_profile_init, tau_track_memory_headroom_here, TAU_TRACK_MEMORY_HEADROOM_HERE);
SAME_AS(tau_profile_init, tau_enable_tracking_memory_headroom, TAU_ENABLE_TRACKING_MEMORY_HEADROOM);
SAME_AS(tau_profile_init, tau_disable_tracking_memory_headroom, TAU_DISABLE_TRACKING_MEMORY_HEADROOM);
SAME_AS(tau_profile_init, tau_track_power, TAU_TRACK_POWER);
SAME_AS(tau_profile_init, tau_track_power_here, TAU_TRACK_POWER_HERE);
SAME_AS(tau_profile_init, tau_enable_tracking_power, TAU_ENABLE_TRACKING_POWER);
SAME_AS(tau_profile_init, tau_disable_tracking_power, TAU_DISABLE_TRACKING_POWER);
SAME_AS(tau_profile_init, tau_track_load, TAU_TRACK_LOAD);
SAME_AS(tau_profile_init, tau_track_load_here, TAU_TRACK_LOAD_HERE);
SAME_AS(tau_profile_init, tau_enable_tracking_load, TAU_ENABLE_TRACKING_LOAD);
SAME_AS(tau_profile_init, tau_disable_tracking_load, TAU_DISABLE_TRACKING_LOAD);
SAME_AS(tau_profile_init, tau_track_memory_footprint, TAU_TRACK_MEMORY_FOOTPRINT);
SAME_AS(tau_profile_init, tau_track_memory_footprint_here, TAU_TRACK_MEMORY_FOOTPRINT_HERE);
