/* Records for regions whose names are known only at run time. */
#include "core/regions.h"
#include "rsinst_text.h"

/* Longer fields are cut, so that the record fits the stack of a signal handler. */
enum { LONGEST_FIELD = 600 };

static void append_field(struct text *record, const char *field, size_t longest)
{
    size_t end = record->length + longest;
    for (const char *c = field; c && *c && record->length + 3 <= end; c++)
        rsinst_append_escaped(record, *c);
    APPEND(record, "|");
}

enum { FIELDS = 5, FRAMING = 64 };

static rsinst_site define(struct text record, const char *const fields[FIELDS], size_t longest, unsigned line)
{
    APPEND(&record, "@rsinst1|");
    for (size_t i = 0; i < FIELDS; i++)
        append_field(&record, fields[i], longest);
    rsinst_append_number(&record, line, 10);
    APPEND(&record, "|0|;");
    struct region *region = rsinst_region_named(record.start);
    return region ? &region->gate : NULL;
}

rsinst_site rsinst_define(const char *kind, const char *role, const char *short_name, const char *name,
                          const char *file, unsigned line)
{
    if (!rsinst_may_add() || !rsinst_measuring())
        return NULL;
    const char *fields[] = {kind, role, short_name, name && !rsinst_equal(name, short_name) ? name : NULL, file};
    char buffer[FIELDS * LONGEST_FIELD + FRAMING];
    return define(TEXT_IN(buffer), fields, LONGEST_FIELD, line);
}

rsinst_site rsinst_define_whole(const char *kind, const char *role, const char *name)
{
    size_t size = 3 * (rsinst_length(kind) + rsinst_length(role) + rsinst_length(name)) + FRAMING;
    char *buffer = rsinst_may_add() && rsinst_measuring() ? rsinst_map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : NULL;
    if (!buffer)
        return NULL;
    rsinst_site site = define(rsinst_text(buffer, size), (const char *[FIELDS]){kind, role, name}, size, 0);
    SYSTEM(munmap, buffer, size);
    return site;
}
