/* What /proc says of a process, which is the calling one if its id is 0. Nothing here uses libc or static data. */
#ifndef RSINST_PROC_H
#define RSINST_PROC_H

#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

int rsinst_open_process_file(uint64_t pid, const char *name);

/* As rsinst_read_file. */
size_t rsinst_read_process_file(uint64_t pid, const char *name, char *buffer, size_t capacity);

/* The fields of the file `stat`, numbered as in proc(5). */
enum stat_field {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_IN_USER_MODE = 14,
    STAT_IN_KERNEL = 15,
    STAT_START = 22,
};

uint64_t rsinst_stat_number(const char *stat, enum stat_field field);

/* Of the file `status`. What is unknown is 0. */
struct status {
    uint64_t tracer;
    uint64_t memory_peak; /* in bytes */
    uint64_t resident;
    uint64_t filters; /* grows with the number of filters on its system calls */
};

struct status rsinst_read_status(uint64_t pid);

#pragma GCC visibility pop

#endif
