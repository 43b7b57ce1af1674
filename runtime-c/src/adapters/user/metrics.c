/* The program's own metrics and metadata. */
#include "adapters/user/annotation.h"
#include "rsinst_text.h"

static const char *const type_names[] = {"int64", "uint64", "double"};

/* Patterns for the names of the report's own metrics. */
static const char *const taken_names[] = {
    "time",  "visits",      "hits",  "comp",        "execution",       "overhead",  "mpi",       "mpi_*",     "omp",
    "omp_*", "paused_time", "bytes", "bytes_sent*", "bytes_received*", "bytes_put", "bytes_get", "io_bytes_*"};

static bool is_taken(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(taken_names); i++)
        if (rsinst_glob_matches(taken_names[i], name, false))
            return true;
    return false;
}

struct annotation *rsinst_named_metric(struct name name, struct name unit, unsigned type, bool is_global)
{
    struct annotation metric = {.key = rsinst_key_of("m", name), .is_global = is_global};
    metric.type = type < METRIC_DOUBLE ? type : METRIC_DOUBLE;
    metric.key += 2 * metric.type + is_global;
    struct annotation *known = rsinst_annotation_find(metric.key);
    if (LIKELY(known))
        return known;
    static const char prefix[] = "user_";
    char name_buffer[LONGEST_NAME], unit_buffer[64];
    struct text name_text = TEXT_IN(name_buffer), unit_text = TEXT_IN(unit_buffer);
    APPEND(&name_text, prefix);
    rsinst_append_bytes(&name_text, name.start, name.length);
    rsinst_append_bytes(&unit_text, unit.start, unit.length);
    const char *bare = name_buffer + sizeof prefix - 1;
    const char *unique = is_taken(bare) || !*bare ? name_buffer : bare;
    metric.site = rsinst_define("metric", type_names[metric.type], unique, unit_buffer, NULL, 0);
    return metric.site ? rsinst_annotation_add(metric) : NULL;
}

static void add(const struct annotation *metric, int64_t as_int64, uint64_t as_uint64, double as_double)
{
    if (!metric || rsinst_is_paused())
        return;
    struct rsinst_node *node = metric->is_global ? NULL : rsinst_current();
    rsinst_site site = metric->site;
    if (metric->type == METRIC_INT64)
        rsinst_add_int64(node, &site, as_int64);
    else if (metric->type == METRIC_UINT64)
        rsinst_add_uint64(node, &site, as_uint64);
    else
        rsinst_add_double(node, &site, as_double);
}

/* Conversions that round or overflow raise floating-point exceptions, which a program may trap; so each is made only
 * for a metric that needs it. */
static bool is_double(const struct annotation *metric)
{
    return metric && metric->type == METRIC_DOUBLE;
}

void rsinst_metric_int64(const struct annotation *metric, int64_t value)
{
    add(metric, value, (uint64_t)value, is_double(metric) ? (double)value : 0);
}

void rsinst_metric_uint64(const struct annotation *metric, uint64_t value)
{
    add(metric, (int64_t)value, value, is_double(metric) ? (double)value : 0);
}

void rsinst_metric_double(const struct annotation *metric, double value)
{
    bool is_converted = !is_double(metric) && __builtin_isless(__builtin_fabs(value), 0x1p63);
    int64_t whole = is_converted ? (int64_t)value : 0;
    add(metric, whole, (uint64_t)whole, value);
}

void rsinst_metadata(struct name name, struct name value)
{
    char buffer[LONGEST_NAME];
    struct text text = TEXT_IN(buffer);
    rsinst_append_bytes(&text, name.start, name.length);
    APPEND(&text, "=");
    rsinst_append_bytes(&text, value.start, value.length);
    uint64_t key = rsinst_key_of("d", rsinst_name(buffer));
    if (!rsinst_annotation_find(key) && rsinst_annotation_add((struct annotation){.key = key}))
        rsinst_note("setting", buffer);
}
