/* The events that adapters add (include/rsinst_trace.h). */
#include "core/image.h"
#include "core/regions.h"
#include "core/trace/stream.h"
#include "rsinst_call_tree.h"
#include "rsinst_text.h"

enum { LOCK_SLOTS = 16384, LOCK_TRIES = 8 };

/* Counts a lock's acquisitions. Where the table is crowded, locks share a count, which still grows. */
struct lock_count {
    uint64_t lock;
    uint64_t acquisitions;
};

/* The calling thread if it is traced, or null. */
static struct thread *traced_thread(void)
{
    struct thread *thread = rsinst_process && rsinst_process->trace.is_wanted ? rsinst_thread() : NULL;
    return thread && thread->stream ? thread : NULL;
}

bool rsinst_tracing(void)
{
    return rsinst_measuring() && rsinst_process->trace.is_wanted;
}

uint64_t rsinst_trace_now(void)
{
    return rsinst_now();
}

double rsinst_trace_rate(void)
{
    double rate = 1e9;
    if (rsinst_measuring())
        rsinst_clock_read(&rsinst_process->clock, &rate);
    return rate;
}

void rsinst_trace_event(enum rsinst_event code, bool is_now, unsigned count, const uint64_t *operands)
{
    struct thread *thread = traced_thread();
    /* An idle worker's barrier ends at the join, which must not follow a later event. */
    if (thread && !rsinst_is_idle(thread))
        rsinst_stream_add(thread, is_now ? rsinst_now() : 0, code, count, operands);
}

void rsinst_trace_put(int target, uint64_t bytes)
{
    if (target >= 0)
        RSINST_TRACE_EVENT(RSINST_EVENT_PUT, false, (uint64_t)target, bytes);
}

void rsinst_trace_get(int target, uint64_t bytes)
{
    if (target >= 0)
        RSINST_TRACE_EVENT(RSINST_EVENT_GET, false, (uint64_t)target, bytes);
}

static uint64_t next_acquisition(uint64_t lock)
{
    static struct lock_count *shared_counts;
    struct lock_count *counts = __atomic_load_n(&shared_counts, __ATOMIC_ACQUIRE), *count = NULL;
    if (!counts && (counts = rsinst_shared("lock counts", LOCK_SLOTS * sizeof *counts)))
        __atomic_store_n(&shared_counts, counts, __ATOMIC_RELEASE);
    size_t slot = lock * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (size_t try = 0; counts && try < LOCK_TRIES; try++) {
        count = &counts[(slot + try) % LOCK_SLOTS];
        uint64_t owner = 0;
        if (__atomic_compare_exchange_n(&count->lock, &owner, lock, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            owner == lock)
            break;
    }
    return count ? __atomic_fetch_add(&count->acquisitions, 1, __ATOMIC_RELAXED) : 0;
}

void rsinst_trace_acquire(const void *lock)
{
    if (traced_thread())
        RSINST_TRACE_EVENT(RSINST_EVENT_ACQUIRE, true, (uintptr_t)lock, next_acquisition((uintptr_t)lock));
}

void rsinst_trace_release(const void *lock)
{
    RSINST_TRACE_EVENT(RSINST_EVENT_RELEASE, true, (uintptr_t)lock);
}

/* Constructs of one name share a lock, and a record's fifth field has the name. Addresses are even. */
void rsinst_trace_critical(struct thread *thread, const struct rsinst_node *node)
{
    const char *name = rsinst_record_field(rsinst_region_of(node)->text, 4);
    size_t length = 0;
    while (name[length] && name[length] != '|')
        length++;
    uint64_t lock = (uint32_t)rsinst_hash(HASH_START, name, length) | 1;
    STREAM_ADD(thread, 0, RSINST_EVENT_HOLD, lock, next_acquisition(lock));
}

void rsinst_trace_counter(rsinst_site *metric, double value)
{
    struct region *region = traced_thread() ? rsinst_region_at(metric) : NULL;
    uint32_t id = region ? rsinst_region_id(region) : 0;
    /* With its bytes reversed, a round number is short. */
    union amount amount = {.as_double = value};
    if (id)
        RSINST_TRACE_EVENT(RSINST_EVENT_COUNTER, true, id, __builtin_bswap64(amount.as_uint64));
}

void rsinst_trace_sample(const struct rsinst_node *node)
{
    if (node)
        RSINST_TRACE_EVENT(RSINST_EVENT_SAMPLE, true, node->id);
}

void rsinst_trace_activity(const struct rsinst_node *node, unsigned queue, uint64_t start, uint64_t end)
{
    if (node)
        RSINST_TRACE_EVENT(RSINST_EVENT_ACTIVITY, true, node->id, queue, start, rsinst_ticks_between(start, end));
}

uint32_t rsinst_trace_group(const struct rsinst_ranks *ranges, uint32_t members, uint32_t others, uint32_t **count)
{
    if (!traced_thread() || !rsinst_may_add())
        return 0;
    uint32_t id = 0;
    size_t size = ((size_t)members + others) * sizeof *ranges;
    struct guard guard = rsinst_guard_and_lock();
    struct group_record *record = rsinst_process_record(sizeof *record + size, &id);
    if (record) {
        record->members = members;
        record->others = others;
        rsinst_copy(record->ranges, ranges, size);
        rsinst_publish(&record->head, TYPE_GROUP);
        *count = &record->communicators;
    }
    rsinst_unguard(guard);
    return record ? id : 0;
}
