/* Records for regions whose names are known only at run time. */
#include "core/regions.h"
#include "core/text.h"

/* Longer fields are cut, so that the record fits the stack of a signal handler. */
enum { LONGEST_FIELD = 600 };

static bool needs_escape(unsigned char c)
{
    bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return !is_letter && !(c >= '-' && c <= ':') && c != '_';
}

static void append_field(struct text *record, const char *field)
{
    size_t end = record->length + LONGEST_FIELD;
    for (const char *c = field; c && *c && record->length + 3 <= end; c++) {
        unsigned char byte = (unsigned char)*c;
        const char escaped[] = {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
        rsinst_append_bytes(record, needs_escape(byte) ? escaped : c, needs_escape(byte) ? sizeof escaped : 1);
    }
    APPEND(record, "|");
}

rsinst_site rsinst_define(const char *kind, const char *role, const char *short_name, const char *name,
                          const char *file, unsigned line)
{
    if (!rsinst_may_add() || !rsinst_measuring())
        return NULL;
    const char *fields[] = {kind, role, short_name, name && !rsinst_equal(name, short_name) ? name : NULL, file};
    char buffer[COUNT_OF(fields) * LONGEST_FIELD + 64];
    struct text record = TEXT_IN(buffer);
    APPEND(&record, "@rsinst1|");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        append_field(&record, fields[i]);
    rsinst_append_number(&record, line, 10);
    APPEND(&record, "|0|;");
    struct region *region = rsinst_region_named(buffer);
    return region ? &region->gate : NULL;
}
