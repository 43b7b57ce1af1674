/* The table of regions, and their gates. */
#include "core/regions.h"
#include "core/binaries.h"

#include <sys/shm.h>

#include "core/filter/filter.h"
#include "core/image.h"
#include "rsinst_text.h"

enum { POOL_REGIONS = 128 * 1024, FIRST_SLOTS = 256 };

/* Memory that is shared with the keeper once a region has been stopped. Regions beyond it are never tried again. */
struct region_pool {
    uint64_t start_tick; /* of the image */
    size_t count;
    bool any_resting;
    bool is_paused; /* for the keeper; a forked child would see its parent's later changes here */
    struct region regions[POOL_REGIONS];
};

static const struct kind kinds[] = {
#define KIND(start, treatment, role, filtering) {"@rsinst1|" start, treatment, role, filtering},
#include "core/kinds.def"
};

/* What the sites of a process that is not measured point to. */
static const char closed_gate = GATE_CLOSED;

const struct kind *rsinst_kind_of(const char *record)
{
    size_t row = COUNT_OF(kinds) - 1;
    while (row > 0 && !rsinst_after(record, kinds[row].start))
        row--;
    return &kinds[row];
}

static struct region_table *new_table(size_t slots)
{
    struct region_table *table = rsinst_allocate(sizeof *table + slots * sizeof(struct region *));
    if (table)
        table->mask = slots - 1;
    return table;
}

static struct region_pool *map_pool(void)
{
    return rsinst_map(sizeof(struct region_pool), MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

bool rsinst_regions_start(struct process *process)
{
    process->pool = map_pool();
    process->regions = new_table(FIRST_SLOTS);
    return process->pool && process->regions;
}

static void set_first_gate(struct region *region, const struct process *process)
{
    region->is_paused = process->is_paused && !region->is_excluded;
    region->gate = region->is_excluded || region->is_paused ? GATE_CLOSED : GATE_OPEN;
}

/* Unlike a file, a System V segment takes no room on a disk, and outlasts its removal for as long as it is attached. */
static void share_pool(struct process *process)
{
    struct region_pool *pool = process->pool;
    long id = SYSTEM(shmget, IPC_PRIVATE, sizeof *pool, SHM_NORESERVE | 0600), address = SYSTEM(shmat, id, NULL, 0);
    SYSTEM(shmctl, id, IPC_RMID, NULL);
    if (address < 0)
        return;
    pool->start_tick = process->header->start_tick;
    rsinst_copy((void *)rsinst_at((uint64_t)address), pool, (uintptr_t)&pool->regions[pool->count] - (uintptr_t)pool);
    if (SYSTEM(mremap, address, sizeof *pool, sizeof *pool, MREMAP_MAYMOVE | MREMAP_FIXED, pool) < 0)
        SYSTEM(shmdt, address);
    else
        __atomic_store_n(&process->header->own.pool, (int32_t)id + 1, __ATOMIC_RELEASE);
}

struct region_pool *rsinst_regions_attach(const struct image_header *header)
{
    int32_t id = __atomic_load_n(&header->own.pool, __ATOMIC_ACQUIRE) - 1;
    long address = id < 0 ? -1 : SYSTEM(shmat, id, NULL, 0);
    struct region_pool *pool = address < 0 ? NULL : (struct region_pool *)rsinst_at((uint64_t)address);
    /* The process may have another IPC namespace. */
    if (!pool || pool->start_tick == header->start_tick)
        return pool;
    SYSTEM(shmdt, pool);
    return NULL;
}

void rsinst_regions_restart(struct process *process)
{
    if (!process->has_stopped_regions)
        return;
    process->has_stopped_regions = false;
    struct region_pool *copy = map_pool();
    if (copy) {
        copy->count = process->pool->count;
        copy->is_paused = process->is_paused;
        for (size_t i = 0; i < copy->count; i++) {
            struct region *region = &copy->regions[i];
            *region = process->pool->regions[i];
            set_first_gate(region, process);
            region->was_stopped = region->is_resting = false;
            /* Since the fork, the parent may have begun an image of the generation that is this child's next. */
            region->generation = 0;
        }
    }
    if (!copy || SYSTEM(mremap, copy, sizeof *copy, sizeof *copy, MREMAP_MAYMOVE | MREMAP_FIXED, process->pool) < 0)
        process->phase = PHASE_OFF;
}

static void place(struct region_table *table, struct region *region)
{
    size_t slot = region->key >> 16;
    while (table->slots[slot & table->mask])
        slot++;
    table->count++;
    __atomic_store_n(&table->slots[slot & table->mask], region, __ATOMIC_RELEASE);
}

static bool make_room(struct process *process)
{
    const struct region_table *old = process->regions;
    if (old->count < old->mask / 2)
        return true;
    struct region_table *table = new_table(2 * (old->mask + 1));
    if (!table)
        return false;
    for (size_t slot = 0; slot <= old->mask; slot++)
        if (old->slots[slot])
            place(table, old->slots[slot]);
    __atomic_store_n(&process->regions, table, __ATOMIC_RELEASE);
    return true;
}

static struct region *add_region(struct process *process, const char *record, size_t length, uint64_t key)
{
    struct region_pool *pool = process->pool;
    char *text = make_room(process) ? rsinst_allocate(length + 1) : NULL;
    bool is_pooled = pool->count < POOL_REGIONS;
    struct region *region = is_pooled ? &pool->regions[pool->count] : rsinst_allocate(sizeof *region);
    if (!text || !region)
        return NULL;
    rsinst_copy(text, record, length);
    *region = (struct region){.key = key, .text = text};
    region->is_excluded = process->filter && rsinst_filter_excludes(process->filter, text);
    set_first_gate(region, process);
    const struct kind *kind = rsinst_kind_of(text);
    region->treatment = (uint8_t)kind->treatment;
    region->role = (uint8_t)kind->role;
    if (rsinst_after(text, "@rsinst1|build|")) {
        region->next_build = process->builds;
        process->builds = region;
    }
    pool->count += is_pooled;
    place(process->regions, region);
    /* It will have no node, and the report must still name it. */
    if (region->is_excluded)
        rsinst_region_id(region);
    return region;
}

struct region *rsinst_region_named(const char *record)
{
    size_t length = 1;
    while (record[length - 1] && record[length - 1] != ';')
        length++;
    uint64_t key = rsinst_hash(HASH_START, record, length) >> 1 | 1;
    struct region *region = rsinst_region_with_key(rsinst_process, key);
    if (region)
        return region;
    struct guard guard = rsinst_guard_and_lock();
    region = rsinst_region_with_key(rsinst_process, key);
    region = region ? region : add_region(rsinst_process, record, length, key);
    rsinst_unguard(guard);
    return region;
}

struct region *rsinst_register_site(rsinst_site *site)
{
    const char *target = __atomic_load_n(site, __ATOMIC_ACQUIRE);
    if (__atomic_load_n(target, __ATOMIC_RELAXED) != GATE_UNREGISTERED)
        return target == &closed_gate ? NULL : (struct region *)target;
    if (!rsinst_may_add())
        return NULL;
    struct region *region = NULL;
    if (rsinst_measuring())
        region = rsinst_region_named(target);
    __atomic_store_n(site, region ? &region->gate : &closed_gate, __ATOMIC_RELEASE);
    return region;
}

void rsinst_regions_add_builds(void)
{
    size_t size;
    const char *builds = rsinst_module_builds(&size), *record = NULL;
    for (const char *c = builds; c < builds + size; c++) {
        if (*c == '@') {
            record = c;
        } else if (*c == ';' && record) {
            struct region *build = rsinst_region_named(record);
            if (build && rsinst_process->phase == PHASE_MEASURING)
                rsinst_region_id(build);
            record = NULL;
        }
    }
}

uint32_t rsinst_region_id(struct region *region)
{
    if (__atomic_load_n(&region->generation, __ATOMIC_ACQUIRE) == rsinst_process->generation)
        return region->id;
    struct guard guard = rsinst_guard_and_lock();
    if (region->generation != rsinst_process->generation) {
        size_t length = rsinst_length(region->text);
        region->id = 0;
        region->record = rsinst_process_record(sizeof(struct text_record) + length + 1, &region->id);
        if (region->record) {
            rsinst_copy(region->record->text, region->text, length);
            region->record->head.flags = region->is_excluded   ? REGION_EXCLUDED
                                         : region->was_stopped ? REGION_WAS_STOPPED
                                                               : 0;
            rsinst_publish(&region->record->head, TYPE_REGION);
            rsinst_binaries_request(region->text);
        }
        __atomic_store_n(&region->generation, rsinst_process->generation, __ATOMIC_RELEASE);
    }
    rsinst_unguard(guard);
    return region->id;
}

void rsinst_region_stop(struct region *region, bool may_return)
{
    if (!rsinst_region_id(region))
        return;
    if (!__atomic_load_n(&rsinst_process->has_stopped_regions, __ATOMIC_ACQUIRE)) {
        struct guard guard = rsinst_guard_and_lock();
        if (!rsinst_process->has_stopped_regions)
            share_pool(rsinst_process);
        __atomic_store_n(&rsinst_process->has_stopped_regions, true, __ATOMIC_RELEASE);
        rsinst_unguard(guard);
    }
    __atomic_fetch_or(&region->record->head.flags, REGION_WAS_STOPPED, __ATOMIC_RELAXED);
    __atomic_store_n(&region->was_stopped, true, __ATOMIC_RELAXED);
    __atomic_store_n(&region->gate, GATE_CLOSED, __ATOMIC_RELEASE);
    __atomic_store_n(&region->is_resting, may_return, __ATOMIC_RELEASE);
    __atomic_store_n(&rsinst_process->pool->any_resting, true, __ATOMIC_RELEASE);
}

static void wake(struct region *region)
{
    if (__atomic_load_n(&region->is_resting, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&region->is_resting, false, __ATOMIC_ACQUIRE))
        __atomic_store_n(&region->gate, GATE_OPEN, __ATOMIC_RELAXED);
}

void rsinst_region_keep(struct region *region)
{
    if (__atomic_load_n(&region->treatment, __ATOMIC_RELAXED) == MAY_BE_STOPPED) {
        __atomic_store_n(&region->treatment, MAY_BE_SAMPLED, __ATOMIC_RELAXED);
        if (!rsinst_is_paused())
            wake(region);
    }
}

void rsinst_regions_retry(struct region_pool *pool)
{
    if (!__atomic_load_n(&pool->is_paused, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&pool->any_resting, false, __ATOMIC_ACQUIRE))
        for (size_t i = 0; i < pool->count; i++)
            wake(&pool->regions[i]);
}

bool rsinst_is_paused(void)
{
    return __atomic_load_n(&rsinst_process->is_paused, __ATOMIC_RELAXED);
}

bool rsinst_regions_pause(bool is_paused)
{
    struct guard guard = rsinst_guard_and_lock();
    bool was_paused = __atomic_exchange_n(&rsinst_process->is_paused, is_paused, __ATOMIC_RELAXED);
    __atomic_store_n(&rsinst_process->pool->is_paused, is_paused, __ATOMIC_SEQ_CST);
    const struct region_table *table = rsinst_process->regions;
    for (size_t slot = 0; is_paused != was_paused && slot <= table->mask; slot++) {
        struct region *region = table->slots[slot];
        if (region && (is_paused ? rsinst_gate_is_open(region) : region->is_paused)) {
            region->is_paused = is_paused;
            __atomic_store_n(&region->gate, is_paused ? GATE_CLOSED : GATE_OPEN, __ATOMIC_RELAXED);
        }
    }
    rsinst_unguard(guard);
    return was_paused;
}
