/* Reads the files of a process in /proc. */
#include "core/proc.h"

#include "rsinst_text.h"

int rsinst_open_process_file(uint64_t pid, const char *name)
{
    char path[64];
    struct text text = TEXT_IN(path);
    APPEND(&text, pid ? "/proc/" : "/proc/self");
    if (pid)
        rsinst_append_number(&text, pid, 10);
    APPEND(&text, "/", name);
    return rsinst_open(AT_FDCWD, path, O_RDONLY);
}

size_t rsinst_read_process_file(uint64_t pid, const char *name, char *buffer, size_t capacity)
{
    return rsinst_read_and_close(rsinst_open_process_file(pid, name), buffer, capacity);
}

uint64_t rsinst_stat_number(const char *stat, enum stat_field field)
{
    /* The name in field 2 may hold anything, and ends at the last parenthesis. */
    const char *number = rsinst_field(rsinst_after_last(stat, ')'), field - 2);
    return rsinst_parse_number(&number, 10);
}

static uint64_t number_after(const char *line, const char *key)
{
    const char *rest = rsinst_after(line, key);
    while (rest && (*rest == ' ' || *rest == '\t'))
        rest++;
    return rest ? rsinst_parse_number(&rest, 10) : 0;
}

static bool add_line(const char *line, void *context)
{
    struct status *status = context;
    status->tracer += number_after(line, "TracerPid:");
    status->memory_peak += number_after(line, "VmHWM:") * 1024;
    status->resident += number_after(line, "VmRSS:") * 1024;
    /* The second is there since Linux 5.9. */
    status->filters += number_after(line, "Seccomp:") + number_after(line, "Seccomp_filters:");
    return true;
}

struct status rsinst_read_status(uint64_t pid)
{
    struct status status = {0};
    char line[40];
    rsinst_each_line(rsinst_open_process_file(pid, "status"), line, sizeof line, add_line, &status);
    return status;
}
