/* The entry points that the annotation headers and POMP directives call in C and C++. */
#include "adapters/user/annotation.h"
#include "user/rsinst_entries.h"

static struct source_line source_line_at(const char *file, int line)
{
    return (struct source_line){file, (unsigned)line, false};
}

static struct annotation *load(void *const *handle)
{
    return __atomic_load_n(handle, __ATOMIC_ACQUIRE);
}

void link_with_rsinst_user_init(void **handle, const char *name, int type, const char *file, int line)
{
    if (!load(handle))
        rsinst_handled_region((struct annotation **)handle, rsinst_name(name), (unsigned)type,
                              source_line_at(file, line));
}

void link_with_rsinst_user_enter(void *const *handle)
{
    rsinst_annotation_begin(load(handle));
}

void link_with_rsinst_user_begin(void **handle, const char *name, int type, const char *file, int line)
{
    link_with_rsinst_user_init(handle, name, type, file, line);
    rsinst_annotation_begin(load(handle));
}

void link_with_rsinst_user_end(void *const *handle, const char *file, int line)
{
    rsinst_annotation_end(load(handle), source_line_at(file, line));
}

void *link_with_rsinst_user_named(const char *name, int type, const char *file, int line)
{
    return rsinst_named_region(rsinst_name(name), (unsigned)type, source_line_at(file, line));
}

void link_with_rsinst_user_begin_named(const char *name, int type, const char *file, int line)
{
    rsinst_annotation_begin(link_with_rsinst_user_named(name, type, file, line));
}

void link_with_rsinst_user_end_named(const char *name, const char *file, int line)
{
    rsinst_annotation_end_named(rsinst_name(name), source_line_at(file, line));
}

void *link_with_rsinst_user_enter_scope(void *region)
{
    struct annotation *annotation = region;
    /* Only exit and longjmp leave a scope open, and they are no fault of the annotation's. */
    uint8_t *excused = annotation ? &((struct region *)annotation->site)->excused : NULL;
    if (excused && !(__atomic_load_n(excused, __ATOMIC_RELAXED) & UNENDED))
        __atomic_fetch_or(excused, UNENDED, __ATOMIC_RELAXED);
    rsinst_annotation_begin(annotation);
    return annotation;
}

void *link_with_rsinst_user_begin_scope(const char *name, int type, const char *file, int line)
{
    return link_with_rsinst_user_enter_scope(link_with_rsinst_user_named(name, type, file, line));
}

void link_with_rsinst_user_end_scope(void **scope)
{
    if (*scope)
        rsinst_annotation_end(*scope, (struct source_line){0});
}

void link_with_rsinst_user_push(__UINT64_TYPE__ owner, void *region)
{
    rsinst_range_push(owner, region);
}

int link_with_rsinst_user_pop(__UINT64_TYPE__ owner)
{
    return rsinst_range_pop(owner);
}

static uint64_t key_of_number(uint64_t number)
{
    return rsinst_key_of("k", (struct name){(const char *)&number, sizeof number});
}

void link_with_rsinst_user_map(__UINT64_TYPE__ number, void *region)
{
    struct annotation *entry = rsinst_annotation_find(key_of_number(number));
    entry = entry ? entry : rsinst_annotation_add((struct annotation){.key = key_of_number(number)});
    if (entry)
        __atomic_store_n(&entry->value, region, __ATOMIC_RELEASE);
}

void *link_with_rsinst_user_mapped(__UINT64_TYPE__ number)
{
    const struct annotation *entry = rsinst_annotation_find(key_of_number(number));
    return entry ? load(&entry->value) : NULL;
}

void link_with_rsinst_user_parameter_int64(const char *name, __INT64_TYPE__ value)
{
    rsinst_parameter_signed(rsinst_name(name), value);
}

void link_with_rsinst_user_parameter_uint64(const char *name, __UINT64_TYPE__ value)
{
    rsinst_parameter_unsigned(rsinst_name(name), value);
}

void link_with_rsinst_user_parameter_text(const char *name, const char *value)
{
    rsinst_parameter_text(rsinst_name(name), rsinst_name(value));
}

void *link_with_rsinst_user_metric(const char *name, const char *unit, int type, int context)
{
    return rsinst_named_metric(rsinst_name(name), rsinst_name(unit ? unit : ""), (unsigned)type, context == 0);
}

void link_with_rsinst_user_add_int64(void *metric, __INT64_TYPE__ value)
{
    rsinst_metric_int64(metric, value);
}

void link_with_rsinst_user_add_uint64(void *metric, __UINT64_TYPE__ value)
{
    rsinst_metric_uint64(metric, value);
}

void link_with_rsinst_user_add_double(void *metric, double value)
{
    rsinst_metric_double(metric, value);
}

void link_with_rsinst_user_metadata(const char *name, const char *value)
{
    rsinst_metadata(rsinst_name(name), rsinst_name(value));
}

void link_with_rsinst_user_pause(const char *file, int line)
{
    rsinst_pause_recording(source_line_at(file, line));
}

void link_with_rsinst_user_resume(void)
{
    rsinst_resume_recording();
}

int link_with_rsinst_user_is_recording(void)
{
    return rsinst_is_recording();
}
