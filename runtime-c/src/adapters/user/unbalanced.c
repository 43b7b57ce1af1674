/* The warnings about annotations. They go to the report alone, and leave the program's output as it is. */
#include "adapters/user/unbalanced.h"

#include "adapters/user/annotation.h"
#include "core/image.h"
#include "core/thread.h"

enum { SHORT_NAME_FIELD = 3, FILE_FIELD = 5, LINE_FIELD = 6 };

void rsinst_append_file(struct text *text, struct spot spot)
{
    if (spot.is_escaped)
        rsinst_append_unescaped(text, spot.file);
    else
        APPEND(text, spot.file);
}

static const char *field_of(const struct region *region, unsigned index)
{
    const char *field = region->text;
    for (; index > 0; field++)
        index -= *field == '|';
    return field;
}

void rsinst_warn_at(struct spot spot, const char *sentence)
{
    char buffer[2 * LONGEST_NAME];
    struct text text = TEXT_IN(buffer);
    if (spot.line > 0) {
        rsinst_append_file(&text, spot);
        APPEND(&text, ":");
        rsinst_append_number(&text, spot.line, 10);
        APPEND(&text, ": ");
    }
    APPEND(&text, sentence);
    rsinst_image_note(0, "warning", buffer, text.length);
}

static void report(struct region *region, enum imbalance imbalance, struct spot spot, const char *predicate)
{
    /* A region that was stopped has lost some of its beginnings. */
    if (__atomic_fetch_or(&region->excused, imbalance, __ATOMIC_RELAXED) & imbalance ||
        __atomic_load_n(&region->was_stopped, __ATOMIC_RELAXED))
        return;
    char buffer[LONGEST_NAME + 128];
    struct text sentence = TEXT_IN(buffer);
    APPEND(&sentence, "the region `");
    rsinst_append_unescaped(&sentence, field_of(region, SHORT_NAME_FIELD));
    APPEND(&sentence, "` ", predicate);
    rsinst_warn_at(spot, buffer);
}

void rsinst_report_end(struct region *region, enum imbalance imbalance, struct spot spot)
{
    report(region, imbalance, spot,
           imbalance == NOT_BEGUN ? "is ended here while it is not open; this end is ignored"
                                  : "is ended inside a function or construct that began in it, which ends with it");
}

void rsinst_report_unended(const struct rsinst_node *node)
{
    struct region *region = rsinst_region_of(node);
    const char *line = field_of(region, LINE_FIELD);
    struct spot spot = {field_of(region, FILE_FIELD), (unsigned)rsinst_parse_number(&line, 10), true};
    report(region, UNENDED, spot, "begins here and was left open; it ends with what encloses it");
}

void rsinst_report_open_annotations(void)
{
    const struct thread *thread = rsinst_known_thread();
    for (const struct rsinst_node *node = thread ? thread->current : NULL; node; node = node->link.parent)
        if (node->role == NODE_ANNOTATION)
            rsinst_report_unended(node);
}
