/* The warnings about annotations. They go to the report alone, and leave the program's output as it is. */
#include "rsinst_unbalanced.h"

#include "core/image.h"
#include "rsinst_thread.h"

enum { SHORT_NAME_FIELD = 3, FILE_FIELD = 5, LINE_FIELD = 6 };

void rsinst_append_file(struct text *text, struct source_line where)
{
    if (where.is_escaped)
        rsinst_append_unescaped(text, where.file);
    else
        APPEND(text, where.file);
}

void rsinst_warn_at(struct source_line where, const char *sentence)
{
    char buffer[2 * LONGEST_NAME];
    struct text text = TEXT_IN(buffer);
    if (where.line > 0) {
        rsinst_append_file(&text, where);
        APPEND(&text, ":");
        rsinst_append_number(&text, where.line, 10);
        APPEND(&text, ": ");
    }
    APPEND(&text, sentence);
    rsinst_image_note(0, "warning", buffer, text.length);
}

static void report(struct region *region, enum imbalance imbalance, struct source_line where, const char *predicate)
{
    /* A region that was stopped has lost some of its beginnings. */
    if (__atomic_fetch_or(&region->excused, imbalance, __ATOMIC_RELAXED) & imbalance ||
        __atomic_load_n(&region->was_stopped, __ATOMIC_RELAXED))
        return;
    char buffer[LONGEST_NAME + 128];
    struct text sentence = TEXT_IN(buffer);
    APPEND(&sentence, "the region `");
    rsinst_append_unescaped(&sentence, rsinst_record_field(region->text, SHORT_NAME_FIELD));
    APPEND(&sentence, "` ", predicate);
    rsinst_warn_at(where, buffer);
}

void rsinst_report_end(struct region *region, enum imbalance imbalance, struct source_line where)
{
    report(region, imbalance, where,
           imbalance == NOT_BEGUN ? "is ended here but was not begun; this end is ignored"
           : imbalance == NOT_NESTED
               ? "ends on another thread, or too many are open at once; its visits are exact, but its time is not"
               : "is ended inside a function or construct that began in it, whose time is cut off here");
}

void rsinst_report_unended(const struct rsinst_node *node)
{
    struct region *region = rsinst_region_of(node);
    const char *line = rsinst_record_field(region->text, LINE_FIELD);
    struct source_line where = {rsinst_record_field(region->text, FILE_FIELD), (unsigned)rsinst_parse_number(&line, 10),
                                true};
    report(region, UNENDED, where, "begins here and was left open; it ends with what encloses it");
}

void rsinst_report_open_annotations(void)
{
    const struct thread *thread = rsinst_known_thread();
    for (const struct rsinst_node *node = thread ? thread->current : NULL; node; node = node->link.parent)
        if (node->role == NODE_ANNOTATION)
            rsinst_report_unended(node);
}
