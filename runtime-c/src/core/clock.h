/* Ticks: the cycle counter where it is invariant, otherwise nanoseconds. */
#ifndef RSINST_CLOCK_H
#define RSINST_CLOCK_H

#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

struct clock {
    bool is_counter;
    /* One moment on both scales, from which the rate is found. */
    uint64_t first_tick;
    int64_t first_nanosecond;
    /* RSINST_CLOCK_SKEW: nanoseconds added, and parts per million gained since `first_nanosecond`. */
    int64_t offset;
    int64_t drift;
    int64_t origin; /* what rsinst_clock_origin gave its process */
};

struct clock rsinst_clock_choose(void);

/* When the monotonic clock began, in nanoseconds since 1970. */
int64_t rsinst_clock_origin(void);

/* The present tick and the rate up to it. Uses neither libc nor static data. */
uint64_t rsinst_clock_read(const struct clock *clock, double *ticks_per_second);

#pragma GCC visibility pop

#endif
