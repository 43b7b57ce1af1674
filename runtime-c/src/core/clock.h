/* Ticks: the cycle counter where it is invariant, otherwise nanoseconds. */
#ifndef RSINST_CLOCK_H
#define RSINST_CLOCK_H

#include "core/system.h"

#pragma GCC visibility push(hidden)

struct clock {
    bool is_counter;
    /* One moment on both scales, from which the rate is found. */
    uint64_t first_tick;
    int64_t first_nanosecond;
    /* RSINST_CLOCK_SKEW: nanoseconds added, and parts per million gained since `first_nanosecond`. */
    int64_t offset;
    int64_t drift;
};

/* This copy's view of the process's `clock.is_counter`. */
extern bool rsinst_clock_is_counter;

uint64_t rsinst_monotonic_ticks(void);

static inline uint64_t rsinst_cycle_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

static inline uint64_t rsinst_now(void)
{
    return LIKELY(rsinst_clock_is_counter) ? rsinst_cycle_counter() : rsinst_monotonic_ticks();
}

struct clock rsinst_clock_choose(void);

/* The present tick and the rate up to it. Uses neither libc nor static data. */
uint64_t rsinst_clock_read(const struct clock *clock, double *ticks_per_second);

/* Nanoseconds on a POSIX clock. */
int64_t rsinst_nanoseconds(int clock_id);

#pragma GCC visibility pop

#endif
