/* TAU's subroutines for Fortran. They are linked only into a program that calls one. */
#include "user/fortran.h"

#define SAME_AS(target, name)                                                                                          \
    extern __typeof__(target)(name) __attribute__((alias(#target))), name##_ __attribute__((alias(#target))),          \
        name##__ __attribute__((alias(#target)))

static struct annotation *timer(const char *name, fortran_length length, unsigned type)
{
    return rsinst_named_region(rsinst_fortran_name(name, length), type, rsinst_take_spot());
}

static struct annotation *event(const char *name, fortran_length length)
{
    return rsinst_named_metric(rsinst_fortran_name(name, length), rsinst_name(""), METRIC_DOUBLE, false);
}

FORTRAN_SUBROUTINE(tau_start, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, 0));
}

FORTRAN_SUBROUTINE(tau_static_phase_start, const char *name, fortran_length length)
{
    rsinst_annotation_begin(timer(name, length, REGION_PHASE));
}

FORTRAN_SUBROUTINE(tau_stop, const char *name, fortran_length length)
{
    rsinst_annotation_end_named(rsinst_fortran_name(name, length), rsinst_take_spot());
}
SAME_AS(tau_stop, tau_static_phase_stop);

FORTRAN_SUBROUTINE(tau_profile_timer_dynamic, fortran_handle *handle, const char *name, fortran_length length)
{
    *handle = timer(name, length, 0);
}

FORTRAN_SUBROUTINE(tau_profile_timer, fortran_handle *handle, const char *name, fortran_length length)
{
    if (!*handle)
        *handle = timer(name, length, 0);
}

FORTRAN_SUBROUTINE(tau_phase_create_dynamic, fortran_handle *handle, const char *name, fortran_length length)
{
    *handle = timer(name, length, REGION_PHASE);
}

FORTRAN_SUBROUTINE(tau_phase_create_static, fortran_handle *handle, const char *name, fortran_length length)
{
    if (!*handle)
        *handle = timer(name, length, REGION_PHASE);
}

FORTRAN_SUBROUTINE(tau_profile_start, fortran_handle *handle)
{
    rsinst_annotation_begin(*handle);
}
SAME_AS(tau_profile_start, tau_phase_start);

FORTRAN_SUBROUTINE(tau_profile_stop, fortran_handle *handle)
{
    rsinst_annotation_end(*handle, rsinst_take_spot());
}
SAME_AS(tau_profile_stop, tau_phase_stop);

FORTRAN_SUBROUTINE(tau_register_event, fortran_handle *handle, const char *name, fortran_length length)
{
    *handle = event(name, length);
}
SAME_AS(tau_register_event, tau_register_context_event);

FORTRAN_SUBROUTINE(tau_event, fortran_handle *handle, const double *value)
{
    rsinst_metric_double(*handle, *value);
}
SAME_AS(tau_event, tau_context_event);

FORTRAN_SUBROUTINE(tau_trigger_event, const char *name, const double *value, fortran_length length)
{
    rsinst_metric_double(event(name, length), *value);
}

FORTRAN_SUBROUTINE(tau_metadata, const char *name, const char *value, fortran_length length,
                   fortran_length value_length)
{
    rsinst_metadata(rsinst_fortran_name(name, length), rsinst_fortran_name(value, value_length));
}

FORTRAN_SUBROUTINE(tau_disable_instrumentation, void)
{
    rsinst_pause_recording(rsinst_take_spot());
}

FORTRAN_SUBROUTINE(tau_enable_instrumentation, void)
{
    rsinst_resume_recording();
}

/* The measurement starts by itself, knows its rank, and is always on disk. */
FORTRAN_SUBROUTINE(tau_profile_init, void)
{
}
SAME_AS(tau_profile_init, tau_init);
SAME_AS(tau_profile_init, tau_profile_set_node);
SAME_AS(tau_profile_init, tau_profile_set_context);
SAME_AS(tau_profile_init, tau_register_thread);
SAME_AS(tau_profile_init, tau_profile_exit);
SAME_AS(tau_profile_init, tau_db_dump);
