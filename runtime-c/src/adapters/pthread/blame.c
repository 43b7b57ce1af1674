/* Charges the time that threads wait to the call path that kept them waiting.
 *
 * A lock's waiting is the integral of the number of its waiters. Each holder gets the part of it up to the moment when
 * the next one takes over, so a wait that outlasts several holders is split among them. */
#include "blame.h"

#include "adapters/interpose/records.h"

/* Locks whose addresses collide share a slot. The one that comes second takes it unless somebody waits for the first,
 * and what either loses is blamed on nobody. */
enum { SLOT_BITS = 14, WAITER_BITS = 16, TICK_SHIFT = 4 };

struct slot {
    _Alignas(64) const void *object;
    struct holder_record *holder;
    /* The low bits count the waiters. The rest is the sum of the moments at which waits ended, less that of those at
     * which they began. One word, so that both change at once. */
    uint64_t waiting;
    uint64_t blamed; /* the waiting that has been charged, shifted as in `waiting` */
};

static struct slot *slots;

static const uint64_t waiter_mask = (UINT64_C(1) << WAITER_BITS) - 1;

static size_t table_size(void)
{
    return sizeof(struct slot) << SLOT_BITS;
}

/* The holders' records are in the parent's image. */
static void after_fork_in_child(void)
{
    SYSTEM(madvise, slots, table_size(), MADV_DONTNEED);
}

void rsinst_blame_start(void)
{
    slots = rsinst_map_unforked(table_size());
    if (slots)
        rsinst_call_in_forked_child(after_fork_in_child);
}

static uint64_t moment(void)
{
    return rsinst_now() >> TICK_SHIFT << WAITER_BITS;
}

static struct slot *slot_for(const void *object)
{
    return slots ? &slots[(uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)] : NULL;
}

/* Returns whether the slot is now this object's. */
static bool claim(struct slot *slot, const void *object)
{
    if (__atomic_load_n(&slot->object, __ATOMIC_RELAXED) == object)
        return true;
    if (__atomic_load_n(&slot->waiting, __ATOMIC_RELAXED) & waiter_mask)
        return false;
    __atomic_store_n(&slot->holder, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->object, object, __ATOMIC_RELAXED);
    return true;
}

static void charge(struct slot *slot, uint64_t ticks, uint64_t waits)
{
    struct holder_record *holder = __atomic_load_n(&slot->holder, __ATOMIC_ACQUIRE);
    if (holder) {
        __atomic_fetch_add(&holder->ticks, ticks, __ATOMIC_RELAXED);
        __atomic_fetch_add(&holder->waits, waits, __ATOMIC_RELAXED);
    }
}

/* Charges to the holder all waiting that has not been charged yet. */
static void settle(struct slot *slot, uint64_t ended_waits)
{
    uint64_t waiting = __atomic_load_n(&slot->waiting, __ATOMIC_RELAXED);
    uint64_t blamed = __atomic_load_n(&slot->blamed, __ATOMIC_RELAXED);
    uint64_t waiters = waiting & waiter_mask;
    uint64_t total = waiting - waiters + (waiters ? waiters * moment() : 0);
    bool is_due = (int64_t)(total - blamed) > 0 &&
                  __atomic_compare_exchange_n(&slot->blamed, &blamed, total, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (is_due || ended_waits)
        charge(slot, is_due ? (total - blamed) >> WAITER_BITS << TICK_SHIFT : 0, ended_waits);
}

struct slot *rsinst_begin_waiting(const void *lock)
{
    struct slot *slot = slot_for(lock);
    if (!slot || !claim(slot, lock))
        return NULL;
    __atomic_fetch_add(&slot->waiting, 1 - moment(), __ATOMIC_RELAXED);
    return slot;
}

void rsinst_end_waiting(struct slot *slot)
{
    if (slot) {
        __atomic_fetch_add(&slot->waiting, moment() - 1, __ATOMIC_RELAXED);
        settle(slot, 1);
    }
}

struct holder_record *rsinst_holder_at(struct rsinst_node *node)
{
    return rsinst_node_record(node, &slots, TYPE_HOLDER);
}

void rsinst_become_holder(const void *object, struct holder_record *holder)
{
    struct slot *slot = slot_for(object);
    if (slot && claim(slot, object)) {
        settle(slot, 0);
        __atomic_store_n(&slot->holder, holder, __ATOMIC_RELEASE);
    }
}

void rsinst_blame_signaller(const void *condition, uint64_t start)
{
    struct slot *slot = slot_for(condition);
    if (slot && __atomic_load_n(&slot->object, __ATOMIC_RELAXED) == condition)
        charge(slot, rsinst_ticks_between(start, rsinst_now()), 1);
}
