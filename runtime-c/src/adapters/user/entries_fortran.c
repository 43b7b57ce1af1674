/* The subroutines behind the module `rsinst`, the Fortran macros and POMP directives. Their names are short, because a
 * macro must not push its line past column 72. */
#include "adapters/user/fortran.h"

static __thread struct source_line next_source_line;

struct name rsinst_fortran_name(const char *text, fortran_length length)
{
    size_t end = 0;
    for (size_t i = 0; i < length && text[i]; i++)
        end = text[i] == ' ' ? end : i + 1;
    return (struct name){text, end};
}

struct source_line rsinst_take_source_line(void)
{
    struct source_line where = next_source_line;
    next_source_line = (struct source_line){0};
    return where;
}

FORTRAN_SUBROUTINE(link_with_rsinst_fspot, LINK_WITH_RSINST_FSPOT, const char *file, const int64_t *line)
{
    next_source_line = (struct source_line){file, (unsigned)*line, true};
}

static void begin_named(const char *name, fortran_length length, unsigned type)
{
    rsinst_annotation_begin(rsinst_named_region(rsinst_fortran_name(name, length), type, rsinst_take_source_line()));
}

FORTRAN_SUBROUTINE(rsinst_begin, RSINST_BEGIN, const char *name, fortran_length length)
{
    begin_named(name, length, 0);
}

FORTRAN_SUBROUTINE(rsinst_begin_phase, RSINST_BEGIN_PHASE, const char *name, fortran_length length)
{
    begin_named(name, length, REGION_PHASE);
}

FORTRAN_SUBROUTINE(rsinst_end, RSINST_END, const char *name, fortran_length length)
{
    rsinst_annotation_end_named(rsinst_fortran_name(name, length), rsinst_take_source_line());
}

FORTRAN_SUBROUTINE(rsinst_pause, RSINST_PAUSE, void)
{
    rsinst_pause_recording(rsinst_take_source_line());
}

FORTRAN_SUBROUTINE(rsinst_resume, RSINST_RESUME, void)
{
    rsinst_resume_recording();
}

FORTRAN_SUBROUTINE(link_with_rsinst_fpomp, LINK_WITH_RSINST_FPOMP, const int64_t *action, const char *name,
                   fortran_length length)
{
    enum { BEGIN = 1, END, PAUSE };
    if (*action == BEGIN)
        rsinst_begin(name, length);
    else if (*action == END)
        rsinst_end(name, length);
    else if (*action == PAUSE)
        rsinst_pause();
    else
        rsinst_resume();
}

FORTRAN_SUBROUTINE(rsinst_f_is_on, RSINST_F_IS_ON, int32_t *result)
{
    *result = rsinst_is_recording();
}

FORTRAN_SUBROUTINE(rsinst_f_named, RSINST_F_NAMED, const char *name, const unsigned *type, fortran_length length)
{
    begin_named(name, length, *type);
}

FORTRAN_SUBROUTINE(rsinst_f_init, RSINST_F_INIT, struct annotation **handle, const char *name, const unsigned *type,
                   fortran_length length)
{
    rsinst_handled_region(handle, rsinst_fortran_name(name, length), *type, rsinst_take_source_line());
}

FORTRAN_SUBROUTINE(rsinst_f_begin, RSINST_F_BEGIN, struct annotation **handle, const char *name, const unsigned *type,
                   fortran_length length)
{
    rsinst_annotation_begin(
        rsinst_handled_region(handle, rsinst_fortran_name(name, length), *type, rsinst_take_source_line()));
}

FORTRAN_SUBROUTINE(rsinst_f_enter, RSINST_F_ENTER, struct annotation **handle)
{
    rsinst_annotation_begin(__atomic_load_n(handle, __ATOMIC_ACQUIRE));
}

FORTRAN_SUBROUTINE(rsinst_f_end, RSINST_F_END, struct annotation **handle)
{
    rsinst_annotation_end(__atomic_load_n(handle, __ATOMIC_ACQUIRE), rsinst_take_source_line());
}

FORTRAN_SUBROUTINE(rsinst_parameter_i4, RSINST_PARAMETER_I4, const char *name, const int32_t *value,
                   fortran_length length)
{
    rsinst_parameter_signed(rsinst_fortran_name(name, length), *value);
}

FORTRAN_SUBROUTINE(rsinst_parameter_i8, RSINST_PARAMETER_I8, const char *name, const int64_t *value,
                   fortran_length length)
{
    rsinst_parameter_signed(rsinst_fortran_name(name, length), *value);
}

FORTRAN_SUBROUTINE(rsinst_parameter_u8, RSINST_PARAMETER_U8, const char *name, const uint64_t *value,
                   fortran_length length)
{
    rsinst_parameter_unsigned(rsinst_fortran_name(name, length), *value);
}

FORTRAN_SUBROUTINE(rsinst_parameter_s, RSINST_PARAMETER_S, const char *name, const char *value, fortran_length length,
                   fortran_length value_length)
{
    rsinst_parameter_text(rsinst_fortran_name(name, length), rsinst_fortran_name(value, value_length));
}

FORTRAN_SUBROUTINE(rsinst_f_metric, RSINST_F_METRIC, struct annotation **handle, const char *name, const char *unit,
                   const unsigned *type, const unsigned *context, fortran_length length, fortran_length unit_length)
{
    *handle = rsinst_named_metric(rsinst_fortran_name(name, length), rsinst_fortran_name(unit, unit_length), *type,
                                  *context == 0);
}

FORTRAN_SUBROUTINE(rsinst_f_i8, RSINST_F_I8, struct annotation **handle, const int64_t *value)
{
    rsinst_metric_int64(*handle, *value);
}

FORTRAN_SUBROUTINE(rsinst_f_r8, RSINST_F_R8, struct annotation **handle, const double *value)
{
    rsinst_metric_double(*handle, *value);
}

static struct annotation *plain_metric(const char *name, fortran_length length)
{
    return rsinst_named_metric(rsinst_fortran_name(name, length), rsinst_name(""), METRIC_DOUBLE, false);
}

FORTRAN_SUBROUTINE(rsinst_metric_i4, RSINST_METRIC_I4, const char *name, const int32_t *value, fortran_length length)
{
    rsinst_metric_int64(plain_metric(name, length), *value);
}

FORTRAN_SUBROUTINE(rsinst_metric_i8, RSINST_METRIC_I8, const char *name, const int64_t *value, fortran_length length)
{
    rsinst_metric_int64(plain_metric(name, length), *value);
}

FORTRAN_SUBROUTINE(rsinst_metric_r4, RSINST_METRIC_R4, const char *name, const float *value, fortran_length length)
{
    rsinst_metric_double(plain_metric(name, length), *value);
}

FORTRAN_SUBROUTINE(rsinst_metric_r8, RSINST_METRIC_R8, const char *name, const double *value, fortran_length length)
{
    rsinst_metric_double(plain_metric(name, length), *value);
}
