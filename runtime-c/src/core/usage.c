/* Reads a process's use of memory and processors. */
#include "core/usage.h"

#include <sys/resource.h>

#include "core/proc.h"

/* getrusage would give the peak of the program before an exec. */
static void note_sizes(struct image_header *header, uint64_t pid)
{
    struct status status = rsinst_read_status(pid);
    header->memory_peak = status.memory_peak > header->memory_peak ? status.memory_peak : header->memory_peak;
    header->resident = status.resident ? status.resident : header->resident;
}

static uint32_t hundredths(struct timeval time)
{
    return (uint32_t)(time.tv_sec * 100 + time.tv_usec / 10000);
}

void rsinst_note_own_usage(struct image_header *header)
{
    struct rusage usage = {0};
    SYSTEM(getrusage, RUSAGE_SELF, &usage);
    header->page_faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    header->processor_time = hundredths(usage.ru_utime) + hundredths(usage.ru_stime);
    note_sizes(header, 0);
}

bool rsinst_note_usage(struct image_header *header)
{
    char stat[400];
    if (!rsinst_read_process_file(header->pid, "stat", stat, sizeof stat) ||
        header->own.birth != rsinst_stat_number(stat, STAT_START))
        return false;
    header->page_faults = rsinst_stat_number(stat, STAT_MINOR_FAULTS) + rsinst_stat_number(stat, STAT_MAJOR_FAULTS);
    header->processor_time =
        (uint32_t)(rsinst_stat_number(stat, STAT_IN_USER_MODE) + rsinst_stat_number(stat, STAT_IN_KERNEL));
    note_sizes(header, header->pid);
    return true;
}
