/* Finds and reads the filter file, and tells the profile its patterns. */
#include "core/filter/rules.h"
#include "core/image.h"

enum { LARGEST_FILE = 4 << 20, LONGEST_QUOTE = 200 };

#define UNFILTERED "; this run is not filtered"

/* Returns the size or the negated error number. The file may be a pipe. */
static long read_text(const char *path, char *text)
{
    int file = rsinst_open(AT_FDCWD, path, O_RDONLY);
    if (file < 0)
        return file;
    long size = 0, count;
    while ((count = SYSTEM(read, file, text + size, LARGEST_FILE + 1 - size)) > 0)
        size += count;
    SYSTEM(close, file);
    return count < 0 ? count : size;
}

static void append_place(struct text *text, const char *path, unsigned line)
{
    APPEND(text, path, ":");
    rsinst_append_number(text, line, 10);
    APPEND(text, ": ");
}

void rsinst_filter_note(const struct filter *filter, const struct rule *rule, const char *key)
{
    char buffer[2 * LONGEST_QUOTE];
    struct text note = TEXT_IN(buffer);
    append_place(&note, rsinst_after_last(filter->path, '/'), rule->line);
    APPEND(&note, rule->entry);
    rsinst_image_note(0, key, buffer, note.length);
}

static void warn_of(const char *path, struct fault fault)
{
    char buffer[4 * LONGEST_QUOTE];
    struct text message = TEXT_IN(buffer);
    append_place(&message, path, fault.line);
    size_t length = rsinst_length(fault.word);
    APPEND(&message, "`");
    rsinst_append_bytes(&message, fault.word, length < LONGEST_QUOTE ? length : LONGEST_QUOTE);
    WARN(buffer, "` ", fault.cause, UNFILTERED);
}

/* Returns why the text cannot be had, or null. */
static const char *fetch(const char *path, char *text)
{
    long size = text ? read_text(path, text) : -ENOMEM;
    if (size < 0)
        return size == -EISDIR ? "it is a folder" : rsinst_error_text(size);
    if (size > LARGEST_FILE)
        return "it is larger than 4 MiB";
    return rsinst_length(text) == (size_t)size ? NULL : "it is not plain text in UTF-8";
}

struct filter *rsinst_filter_load(void)
{
    const char *path = rsinst_setting(SETTING_FILTER);
    if (!path)
        return NULL;
    size_t path_size = rsinst_length(path) + 1;
    struct filter *filter = rsinst_allocate(sizeof *filter + path_size);
    /* Only the pages that the file fills take memory. */
    char *text = filter ? rsinst_allocate(LARGEST_FILE + 2) : NULL;
    const char *cause = fetch(path, text);
    if (cause || !filter) {
        WARN("cannot read the filter ", path, ": ", cause, UNFILTERED);
        return NULL;
    }
    /* The program may overwrite its environment. */
    rsinst_copy(filter + 1, path, path_size);
    filter->path = (const char *)(filter + 1);
    struct fault fault = rsinst_filter_parse(filter, text);
    if (fault.cause) {
        warn_of(path, fault);
        return NULL;
    }
    for (const struct rule *rule = filter->first; rule; rule = rule->next)
        rsinst_filter_note(filter, rule, "pattern");
    return filter;
}
