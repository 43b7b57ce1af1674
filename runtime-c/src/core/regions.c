/* The table of regions, and their gates. */
#include "core/regions.h"
#include "core/binaries.h"

#include "core/filter/filter.h"
#include "core/image.h"
#include "rsinst_text.h"

enum { FIRST_SLOTS = 256 };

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

bool rsinst_regions_start(struct process *process)
{
    process->regions = new_table(FIRST_SLOTS);
    return process->regions;
}

static void set_first_gate(struct region *region, const struct process *process)
{
    region->is_paused = process->is_paused && !region->is_excluded;
    region->gate = region->is_excluded || region->is_paused ? GATE_CLOSED : GATE_OPEN;
}

void rsinst_regions_restart(struct process *process)
{
    for (struct region *region = process->stopped; region; region = region->next) {
        set_first_gate(region, process);
        region->was_stopped = region->is_resting = false;
    }
    process->stopped = NULL;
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
    char *text = make_room(process) ? rsinst_allocate(length + 1) : NULL;
    struct region *region = rsinst_allocate(sizeof *region);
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
        region->next = process->builds;
        process->builds = region;
    }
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

void rsinst_region_note_fiber(struct region *region)
{
    if (rsinst_region_id(region) && !(__atomic_load_n(&region->record->head.flags, __ATOMIC_RELAXED) & REGION_OF_FIBER))
        __atomic_fetch_or(&region->record->head.flags, REGION_OF_FIBER, __ATOMIC_RELAXED);
}

void rsinst_region_stop(struct region *region, bool may_return)
{
    if (!rsinst_region_id(region))
        return;
    __atomic_fetch_or(&region->record->head.flags, REGION_WAS_STOPPED, __ATOMIC_RELAXED);
    if (!__atomic_exchange_n(&region->was_stopped, true, __ATOMIC_RELAXED)) {
        region->next = __atomic_load_n(&rsinst_process->stopped, __ATOMIC_RELAXED);
        while (!__atomic_compare_exchange_n(&rsinst_process->stopped, &region->next, region, true, __ATOMIC_RELEASE,
                                            __ATOMIC_RELAXED))
            continue;
    }
    __atomic_store_n(&region->gate, GATE_CLOSED, __ATOMIC_RELEASE);
    __atomic_store_n(&region->is_resting, may_return, __ATOMIC_RELEASE);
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

void rsinst_retry_stopped_regions(void)
{
    struct region *region = __atomic_load_n(&rsinst_process->stopped, __ATOMIC_ACQUIRE);
    for (; region && !rsinst_is_paused(); region = region->next)
        wake(region);
}

void rsinst_allow_stopping_regions(void)
{
    rsinst_process->may_stop_regions = rsinst_process->adaptation == ADAPT_AUTO;
}

bool rsinst_is_paused(void)
{
    return __atomic_load_n(&rsinst_process->is_paused, __ATOMIC_RELAXED);
}

bool rsinst_regions_pause(bool is_paused)
{
    struct guard guard = rsinst_guard_and_lock();
    bool was_paused = __atomic_exchange_n(&rsinst_process->is_paused, is_paused, __ATOMIC_RELAXED);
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
