/* The events of Linux perf, by name. */
#ifndef RSINST_PERF_EVENT_H
#define RSINST_PERF_EVENT_H

#include <linux/perf_event.h>

#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

enum { LONGEST_EVENT = 63 };

struct perf_code {
    uint32_t type;
    uint64_t config;
};

/* Copies the next word of a list that commas or blanks separate. Returns what follows it, or null at the end. */
const char *rsinst_next_event(const char *list, char word[LONGEST_EVENT + 1]);

/* Letter case does not matter, and '-' is '_'. */
bool rsinst_event_is(const char *name, const char *known);

/* Knows the names of events.def, also after "perf::", and raw codes such as "r01c2". */
bool rsinst_find_perf_event(const char *name, struct perf_code *code);

/* Whether it counts nanoseconds of processor time. */
static inline bool rsinst_is_perf_clock(struct perf_code code)
{
    return code.type == PERF_TYPE_SOFTWARE && code.config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Whether it happens when the thread stops or starts to run, and so only in the kernel. */
static inline bool rsinst_is_scheduler_event(struct perf_code code)
{
    return code.type == PERF_TYPE_SOFTWARE &&
           (code.config == PERF_COUNT_SW_CONTEXT_SWITCHES || code.config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* Opens an event for the calling thread, with the kernel's share if that is allowed; `exclude_kernel` then tells.
 * `group` is a descriptor or -1. Returns the descriptor or the negated error number. */
int rsinst_open_perf_event(struct perf_code code, struct perf_event_attr *attributes, int group);

const char *rsinst_perf_error_text(long error);

#pragma GCC visibility pop

#endif
