/* The regions that the process has met. Equal records are one region, whichever module they come from. */
#ifndef RSINST_CORE_REGIONS_H
#define RSINST_CORE_REGIONS_H

#include "core/process.h"
#include "rsinst_regions.h"

#pragma GCC visibility push(hidden)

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

/* Open addressing by key. A larger table replaces it, so readers need no lock. */
struct region_table {
    size_t mask;
    size_t count;
    struct region *slots[];
};

bool rsinst_regions_start(struct process *process);

/* For a further image, as in a forked child: no region is stopped. */
void rsinst_regions_restart(struct process *process);

/* Registers the `build` records of this copy's module. */
void rsinst_regions_add_builds(void);

/* The region with this record, which ends at its semicolon; or null. */
struct region *rsinst_region_named(const char *record);

static inline struct region *rsinst_region_with_key(const struct process *process, uint64_t key)
{
    const struct region_table *table = __atomic_load_n(&process->regions, __ATOMIC_ACQUIRE);
    for (size_t slot = key >> 16;; slot++) {
        struct region *region = __atomic_load_n(&table->slots[slot & table->mask], __ATOMIC_ACQUIRE);
        if (!region || LIKELY(region->key == key))
            return region;
    }
}

/* The id of the region's record, which is written if this image lacks it; 0 if there is no room. */
uint32_t rsinst_region_id(struct region *region);

/* Tells the reader that the region has gone on in a fiber after its visit was closed. */
void rsinst_region_note_fiber(struct region *region);

/* Stops recording the region: until the next retry if `may_return`, otherwise for good. */
void rsinst_region_stop(struct region *region, bool may_return);

/* The region is long on some call path, and must not be stopped for being short on another. */
void rsinst_region_keep(struct region *region);

#pragma GCC visibility pop

#endif
