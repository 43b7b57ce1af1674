/* Keeps the bytes in use in the image: for the process, over time, and for each call path, now and at the peak. */
#include "heap.h"
#include "rsinst_process.h"
#include "rsinst_trace.h"

/* A step of the course is this share of the time so far, so a day's run has about a thousand. */
enum { STEP_SHARE = 64 };

static rsinst_site allocated_metric = RSINST_RECORD("metric", "uint64", "bytes_allocated", "bytes");
static rsinst_site in_use_metric = RSINST_RECORD("metric", "uint64", "heap_in_use", "bytes");

bool rsinst_is_guarding;

static struct {
    struct heap_record *record;
    uint32_t generation;
    struct course_point *point;
    struct course_point *last_point; /* of the same record */
    uint64_t next_tick;              /* of the next point */
    uint64_t traced;                 /* the last value that went into the trace */
} heap;

bool rsinst_heap_has_record(void)
{
    return rsinst_phase() == PHASE_MEASURING &&
           __atomic_load_n(&heap.generation, __ATOMIC_ACQUIRE) == rsinst_generation();
}

struct heap_record *rsinst_heap_record(void)
{
    if (LIKELY(rsinst_heap_has_record()))
        return heap.record;
    if (!rsinst_may_add() || !rsinst_measuring())
        return NULL;
    struct guard guard = rsinst_guard_and_lock();
    if (!rsinst_heap_has_record()) {
        uint32_t id;
        heap.record = rsinst_process_record(sizeof *heap.record, &id);
        heap.point = heap.last_point = NULL;
        heap.next_tick = heap.traced = 0;
        if (heap.record) {
            heap.record->head.flags = rsinst_is_guarding ? HEAP_GUARDED : 0;
            rsinst_publish(&heap.record->head, (enum record_type)TYPE_HEAP);
        }
        __atomic_store_n(&heap.generation, rsinst_generation(), __ATOMIC_RELEASE);
    }
    rsinst_unguard(guard);
    return heap.record;
}

static struct course_point *new_course_record(void)
{
    uint32_t id;
    struct guard guard = rsinst_guard_and_lock();
    struct course_record *record = rsinst_process_record(sizeof *record, &id);
    if (record) {
        rsinst_publish(&record->head, (enum record_type)TYPE_COURSE);
        heap.last_point = &record->points[COURSE_POINTS - 1];
    }
    rsinst_unguard(guard);
    return record ? record->points : NULL;
}

/* One thread at a time comes here. */
static __attribute__((noinline)) void add_point(uint64_t now, uint64_t before)
{
    struct course_point *point = heap.point == heap.last_point ? new_course_record() : heap.point + 1;
    if (!point)
        return;
    point->before = point->highest = before;
    __atomic_store_n(&point->tick, now, __ATOMIC_RELEASE);
    __atomic_store_n(&heap.point, point, __ATOMIC_RELEASE);
    uint64_t step = rsinst_ticks_between(rsinst_start_tick(), now) / STEP_SHARE;
    uint64_t shortest = rsinst_long_visit();
    __atomic_store_n(&heap.next_tick, now + (step > shortest ? step : shortest), __ATOMIC_RELEASE);
}

/* Returns whether the value is a new maximum. */
static bool raise_to(uint64_t *maximum, uint64_t value)
{
    uint64_t seen = __atomic_load_n(maximum, __ATOMIC_RELAXED);
    while (value > seen)
        if (__atomic_compare_exchange_n(maximum, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return true;
    return false;
}

/* An event for every call would be most of a trace. */
static void trace_if_changed(uint64_t in_use)
{
    enum { NOTABLE_SHARE = 32, NOTABLE_BYTES = 4096 };
    uint64_t traced = __atomic_load_n(&heap.traced, __ATOMIC_RELAXED);
    uint64_t change = in_use > traced ? in_use - traced : traced - in_use;
    if (change >= NOTABLE_BYTES && change >= __atomic_load_n(&heap.record->peak, __ATOMIC_RELAXED) / NOTABLE_SHARE) {
        __atomic_store_n(&heap.traced, in_use, __ATOMIC_RELAXED);
        rsinst_trace_counter(&in_use_metric, (double)(int64_t)in_use);
    }
}

/* `bytes` and `count` wrap around for a release. */
static void change(struct blocks_record *owner, uint64_t bytes, uint64_t count)
{
    struct heap_record *record = heap.record;
    uint64_t peak = __atomic_load_n(&record->peak, __ATOMIC_RELAXED);
    uint64_t owned = __atomic_fetch_add(&owner->bytes, bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&owner->count, count, __ATOMIC_RELAXED);
    if (__atomic_load_n(&owner->peak_seen, __ATOMIC_RELAXED) != peak) {
        __atomic_store_n(&owner->at_peak, owned, __ATOMIC_RELAXED);
        __atomic_store_n(&owner->peak_seen, peak, __ATOMIC_RELAXED);
    }

    uint64_t before = __atomic_fetch_add(&record->in_use, bytes, __ATOMIC_RELAXED), after = before + bytes;
    uint64_t now = rsinst_now(), due = __atomic_load_n(&heap.next_tick, __ATOMIC_RELAXED);
    if (UNLIKELY(now >= due) &&
        __atomic_compare_exchange_n(&heap.next_tick, &due, UINT64_MAX, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        add_point(now, before);
    struct course_point *point = __atomic_load_n(&heap.point, __ATOMIC_ACQUIRE);
    if (point)
        raise_to(&point->highest, after);
    if (raise_to(&record->peak, after))
        __atomic_store_n(&record->peak_tick, now, __ATOMIC_RELAXED);
    trace_if_changed(after);
}

void rsinst_heap_released(struct block block)
{
    if (block.address)
        change(block.owner, -block.size, -UINT64_C(1));
}

void rsinst_heap_keep(struct block block)
{
    struct block replaced = {0};
    if (block.address && !rsinst_blocks_add(block, &replaced)) {
        /* Its release will not be seen, and it must not pass for a leak. */
        rsinst_heap_released(block);
        rsinst_count_dropped();
    }
    rsinst_heap_released(replaced);
}

struct rsinst_node *rsinst_heap_allocated(rsinst_site *site, const void *caller, const void *address, size_t size)
{
    rsinst_blocks_expect(address);
    struct blocks_record *owner = rsinst_heap_record() ? rsinst_record_from_stack(site, caller, TYPE_BLOCKS) : NULL;
    if (!owner)
        return NULL;
    struct rsinst_node *node = owner->link.parent;
    rsinst_add_uint64(node, &allocated_metric, size);
    change(owner, size, 1);
    rsinst_heap_keep((struct block){address, size, owner});
    return node;
}
