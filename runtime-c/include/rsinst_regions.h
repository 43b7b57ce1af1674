/* A region and its gate, as the probes of C and Fortran find them. */
#ifndef RSINST_REGIONS_H
#define RSINST_REGIONS_H

#include "rsinst_records.h"
#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

/* The first byte of what a site points to. */
enum { GATE_CLOSED = 0, GATE_OPEN = 1, GATE_UNREGISTERED = '@' };

struct region {
    char gate;
    uint8_t treatment;
    uint8_t role; /* of its nodes */
    bool is_excluded;
    bool was_stopped;
    bool is_resting; /* stopped until the next retry */
    bool is_paused;  /* closed until recording resumes */
    uint8_t excused; /* the kinds of imbalance that need no further report */
    uint32_t branchings;
    uint32_t spared_until; /* it is not stopped before this coarse time */
    uint64_t key;
    const char *text;
    struct region *next;   /* of the builds, or of the regions that have been stopped */
    struct entry *entries; /* where its nodes were made, if stacks are walked */

    /* Its record in the image of this generation. */
    struct text_record *record;
    uint32_t id;
    uint32_t generation;
};

struct region *rsinst_register_site(rsinst_site *site);

/* The site's region, or null. */
static inline struct region *rsinst_region_at(rsinst_site *site)
{
    const char *target = __atomic_load_n(site, __ATOMIC_ACQUIRE);
    if (LIKELY(__atomic_load_n(target, __ATOMIC_RELAXED) == GATE_OPEN))
        return (struct region *)target;
    return rsinst_register_site(site);
}

static inline struct region *rsinst_region_of(const struct rsinst_node *node)
{
    return node->role == NODE_WORKER ? node->parallel_region : (struct region *)node->link.key;
}

static inline bool rsinst_gate_is_open(const struct region *region)
{
    return __atomic_load_n(&region->gate, __ATOMIC_RELAXED) == GATE_OPEN;
}

/* Lets adaptation stop hot, short regions, since samples will find their time. The second has those recorded again, to
 * see whether they are still short. */
void rsinst_allow_stopping_regions(void);
void rsinst_retry_stopped_regions(void);

/* Closes all gates, or opens them again. Returns whether they were closed before. */
bool rsinst_regions_pause(bool is_paused);
bool rsinst_is_paused(void);

/* Defines a function under each name that Fortran compilers and their flags may give it, in lower case and in
 * capitals. The lengths of character arguments, which follow the others, are not needed. */
#define FORTRAN_FUNCTION(type, name, NAME, ...)                                                                        \
    type name(__VA_ARGS__);                                                                                            \
    type name##_(__VA_ARGS__) __attribute__((alias(#name)));                                                           \
    type name##__(__VA_ARGS__) __attribute__((alias(#name)));                                                          \
    type NAME(__VA_ARGS__) __attribute__((alias(#name)));                                                              \
    type NAME##_(__VA_ARGS__) __attribute__((alias(#name)));                                                           \
    type NAME##__(__VA_ARGS__) __attribute__((alias(#name)));                                                          \
    type name(__VA_ARGS__)
#define FORTRAN_SUBROUTINE(name, NAME, ...) FORTRAN_FUNCTION(void, name, NAME, __VA_ARGS__)

/* The region with this key if it has been met, or null. */
struct region *rsinst_known_region(const uint64_t *key);

/* The same, but it is registered if it is new. */
struct region *rsinst_fortran_region(const uint64_t *key, const char *record);

#pragma GCC visibility pop

#endif
