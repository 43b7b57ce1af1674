/* Reads a process's use of memory and processors. getrusage would give it the peak of the program before an exec. */
#include "core/usage.h"

#include "rsinst_system.h"
#include "rsinst_text.h"

static int open_file(const struct image_header *header, bool is_own, const char *name)
{
    char path[40];
    struct text text = TEXT_IN(path);
    APPEND(&text, is_own ? "/proc/self" : "/proc/");
    if (!is_own)
        rsinst_append_number(&text, header->pid, 10);
    APPEND(&text, name);
    return rsinst_open(AT_FDCWD, path, O_RDONLY);
}

/* Fields are numbered as in proc(5), where the name is the second. */
static uint64_t number_at(const char *stat, unsigned number)
{
    const char *field = rsinst_field(rsinst_after_last(stat, ')'), number - 2);
    return rsinst_parse_number(&field, 10);
}

/* Returns whether the process is the image's. In another namespace, its id may be that of a stranger. */
static bool read_counts(struct image_header *header, bool is_own)
{
    enum { MINOR_FAULTS = 10, MAJOR_FAULTS = 12, IN_USER_MODE = 14, IN_KERNEL = 15, START = 22 };
    char stat[400];
    int file = open_file(header, is_own, "/stat");
    long size = SYSTEM(read, file, stat, sizeof stat - 1);
    SYSTEM(close, file);
    if (size <= 0)
        return false;
    stat[size] = '\0';
    if (is_own)
        header->own.birth = number_at(stat, START);
    else if (header->own.birth != number_at(stat, START))
        return false;
    header->page_faults = number_at(stat, MINOR_FAULTS) + number_at(stat, MAJOR_FAULTS);
    header->processor_time = (uint32_t)(number_at(stat, IN_USER_MODE) + number_at(stat, IN_KERNEL));
    return true;
}

static uint64_t bytes_after(const char *line, const char *key)
{
    const char *rest = rsinst_after(line, key);
    while (rest && (*rest == ' ' || *rest == '\t'))
        rest++;
    return rest ? rsinst_parse_number(&rest, 10) * 1024 : 0;
}

/* The list of groups has no limit, and a signal handler's stack may be small. */
static void read_sizes(struct image_header *header, bool is_own)
{
    char piece[256], line[40];
    size_t length = 0;
    uint64_t resident = 0;
    int file = open_file(header, is_own, "/status");
    for (long size; !resident && (size = SYSTEM(read, file, piece, sizeof piece)) > 0;)
        for (long at = 0; !resident && at < size; at++) {
            if (piece[at] != '\n') {
                line[length] = piece[at];
                length += length + 1 < sizeof line;
                continue;
            }
            line[length] = '\0';
            length = 0;
            uint64_t peak = bytes_after(line, "VmHWM:");
            header->memory_peak = peak > header->memory_peak ? peak : header->memory_peak;
            resident = bytes_after(line, "VmRSS:");
        }
    SYSTEM(close, file);
    header->resident = resident ? resident : header->resident;
}

void rsinst_note_usage(struct image_header *header, bool is_own)
{
    /* At its start, a process need only say who it is. */
    bool is_known = header->own.birth;
    if (read_counts(header, is_own) && is_known)
        read_sizes(header, is_own);
}
