/* The regions that the process has met. Equal records are one region, whichever module they come from. */
#ifndef RSINST_REGIONS_H
#define RSINST_REGIONS_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* The first byte of what a site points to. */
enum { GATE_CLOSED = 0, GATE_OPEN = 1, GATE_UNREGISTERED = '@' };

/* How far adaptation may go. */
enum treatment { ALWAYS_TIMED, MAY_BE_SAMPLED, MAY_BE_STOPPED };

/* How filters see a region. */
enum filtering { FILTER_NEVER, FILTER_SCOREP = FILTER_NEVER, FILTER_FUNCTION, FILTER_ANNOTATION, FILTER_MPI };

/* What spec/kinds.txt says of the records that start in some way. */
struct kind {
    const char *start;
    enum treatment treatment;
    enum node_role role;
    enum filtering filtering;
};

const struct kind *rsinst_kind_of(const char *record);

struct region {
    char gate;
    uint8_t treatment;
    uint8_t role; /* of its nodes */
    bool is_excluded;
    bool was_stopped;
    bool is_resting; /* stopped until the keeper's next beat */
    bool is_paused;  /* closed until recording resumes */
    uint8_t excused; /* the kinds of imbalance that need no further report */
    uint32_t branchings;
    uint32_t spared_until; /* it is not stopped before this coarse time */
    uint64_t key;
    const char *text;
    struct region *next_build;
    const struct entry_record *entry; /* of its latest node, if stacks are walked */

    /* Its record in the image of this generation. */
    struct text_record *record;
    uint32_t id;
    uint32_t generation;
};

/* Open addressing by key. A larger table replaces it, so readers need no lock. */
struct region_table {
    size_t mask;
    size_t count;
    struct region *slots[];
};

bool rsinst_regions_start(struct process *process);

/* In a forked child: stops sharing the gates with the parent. */
void rsinst_regions_unshare(struct process *process);

/* Opens the gates of resting regions. Uses neither libc nor static data. */
void rsinst_regions_retry(struct region_pool *pool);

/* Closes all gates, or opens them again. Returns whether they were closed before. */
bool rsinst_regions_pause(bool is_paused);
bool rsinst_is_paused(void);

/* Registers the `build` records of this copy's module. */
void rsinst_regions_add_builds(void);

/* The region with this record, which ends at its semicolon; or null. */
struct region *rsinst_region_named(const char *record);

struct region *rsinst_register_site(rsinst_site *site);

/* The site's region, or null. */
static inline struct region *rsinst_region_at(rsinst_site *site)
{
    const char *target = __atomic_load_n(site, __ATOMIC_ACQUIRE);
    if (LIKELY(__atomic_load_n(target, __ATOMIC_RELAXED) == GATE_OPEN))
        return (struct region *)target;
    return rsinst_register_site(site);
}

static inline struct region *rsinst_region_with_key(const struct process *process, uint64_t key)
{
    const struct region_table *table = __atomic_load_n(&process->regions, __ATOMIC_ACQUIRE);
    for (size_t slot = key >> 16;; slot++) {
        struct region *region = __atomic_load_n(&table->slots[slot & table->mask], __ATOMIC_ACQUIRE);
        if (!region || LIKELY(region->key == key))
            return region;
    }
}

static inline struct region *rsinst_region_of(const struct rsinst_node *node)
{
    return node->role == NODE_WORKER ? node->parallel_region : (struct region *)node->link.key;
}

static inline bool rsinst_gate_is_open(const struct region *region)
{
    return __atomic_load_n(&region->gate, __ATOMIC_RELAXED) == GATE_OPEN;
}

/* The id of the region's record, which is written if this image lacks it; 0 if there is no room. */
uint32_t rsinst_region_id(struct region *region);

/* Stops recording the region: until the keeper's next beat if `may_return`, otherwise for good. */
void rsinst_region_stop(struct region *region, bool may_return);

/* The region is long on some call path, and must not be stopped for being short on another. */
void rsinst_region_keep(struct region *region);

#pragma GCC visibility pop

#endif
