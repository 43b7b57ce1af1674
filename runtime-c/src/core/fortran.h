/* What the entry points for Fortran share. */
#ifndef RSINST_FORTRAN_H
#define RSINST_FORTRAN_H

#include "core/regions.h"

#pragma GCC visibility push(hidden)

/* Defines a subroutine under each name that Fortran compilers and their flags may give it, in lower case and in
 * capitals. The lengths of character arguments, which follow the others, are not needed. */
#define FORTRAN_SUBROUTINE(name, NAME, ...)                                                                            \
    void name(__VA_ARGS__);                                                                                            \
    void name##_(__VA_ARGS__) __attribute__((alias(#name)));                                                           \
    void name##__(__VA_ARGS__) __attribute__((alias(#name)));                                                          \
    void NAME(__VA_ARGS__) __attribute__((alias(#name)));                                                              \
    void NAME##_(__VA_ARGS__) __attribute__((alias(#name)));                                                           \
    void NAME##__(__VA_ARGS__) __attribute__((alias(#name)));                                                          \
    void name(__VA_ARGS__)

struct region *rsinst_register_fortran(const char *record);

/* The region with this key if it has been met, or null. */
static inline struct region *rsinst_known_region(const uint64_t *key)
{
    const struct process *process = rsinst_process;
    return LIKELY(process && process->phase != PHASE_OFF) ? rsinst_region_with_key(process, *key) : NULL;
}

static inline struct region *rsinst_fortran_region(const uint64_t *key, const char *record)
{
    struct region *region = rsinst_known_region(key);
    return LIKELY(region) ? region : rsinst_register_fortran(record);
}

#pragma GCC visibility pop

#endif
