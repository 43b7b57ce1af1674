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

FORTRAN_SUBROUTINE(tau_static_phase_start, TAU_STATIC_PHASE_START, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, REGION_PHASE));
}

FORTRAN_SUBROUTINE(tau_stop, TAU_STOP, const char *name, fortran_length length)
{
    rsinst_annotation_end_named(rsinst_fortran_name(name, length), rsinst_take_source_line());
}
SAME_AS(tau_stop, tau_static_phase_stop, TAU_STATIC_PHASE_STOP);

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
