/* The table of the blocks that the program holds. It lies apart from them, so any allocator will do, and a pointer
 * that was never seen does no harm. */
#include "heap.h"

enum { SHARD_BITS = 6, FIRST_SLOTS = 128, SPINS = 64 };

/* Open addressing, without tombstones. */
struct shard {
    _Alignas(64) bool is_locked;
    size_t count;
    size_t capacity;
    struct block *slots;
};

struct table {
    bool is_kept;
    struct shard shards[1 << SHARD_BITS];
};

static struct table *table;

bool rsinst_blocks_start(void)
{
    table = rsinst_map_unforked(sizeof *table);
    if (table)
        table->is_kept = true;
    return table;
}

void rsinst_blocks_forget_all(void)
{
    SYSTEM(madvise, table, sizeof *table, MADV_DONTNEED);
    table->is_kept = true;
}

bool rsinst_blocks_are_kept(void)
{
    return table && __atomic_load_n(&table->is_kept, __ATOMIC_RELAXED);
}

void rsinst_blocks_stop(void)
{
    __atomic_store_n(&table->is_kept, false, __ATOMIC_RELAXED);
}

static uint64_t hash_of(const void *address)
{
    uint64_t hash = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static size_t home_of(const struct shard *shard, const void *address)
{
    return hash_of(address) & (shard->capacity - 1);
}

static struct shard *shard_of(const void *address)
{
    return &table->shards[hash_of(address) >> (64 - SHARD_BITS)];
}

/* Without the lock the place may be wrong, which does no harm. */
void rsinst_blocks_expect(const void *address)
{
    const struct shard *shard = shard_of(address);
    if (shard->slots)
        __builtin_prefetch(&shard->slots[home_of(shard, address)], 1);
}

static struct shard *lock_shard_of(const void *address)
{
    struct shard *shard = shard_of(address);
    for (unsigned tries = 0; __atomic_exchange_n(&shard->is_locked, true, __ATOMIC_ACQUIRE); tries++) {
        /* Yielding alone would starve an owner of lower priority. */
        if (tries > 2 * SPINS)
            SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 50000});
        else if (tries > SPINS)
            SYSTEM(sched_yield);
    }
    return shard;
}

static void unlock(struct shard *shard)
{
    __atomic_store_n(&shard->is_locked, false, __ATOMIC_RELEASE);
}

/* The block's slot, or the empty one where it belongs. */
static struct block *slot_for(const struct shard *shard, const void *address)
{
    size_t slot = home_of(shard, address);
    while (shard->slots[slot].address && shard->slots[slot].address != address)
        slot = (slot + 1) & (shard->capacity - 1);
    return &shard->slots[slot];
}

static bool grow(struct shard *shard)
{
    struct block *old = shard->slots;
    size_t old_capacity = shard->capacity, capacity = old ? 2 * old_capacity : FIRST_SLOTS;
    struct block *slots = rsinst_map_unforked(capacity * sizeof *slots);
    if (!slots)
        return false;
    shard->slots = slots;
    shard->capacity = capacity;
    if (!old)
        return true;
    for (size_t slot = 0; slot < old_capacity; slot++)
        if (old[slot].address)
            *slot_for(shard, old[slot].address) = old[slot];
    SYSTEM(munmap, old, old_capacity * sizeof *old);
    return true;
}

bool rsinst_blocks_add(struct block block, struct block *replaced)
{
    struct shard *shard = lock_shard_of(block.address);
    bool has_room = shard->count < shard->capacity / 4 * 3 || grow(shard);
    if (has_room) {
        struct block *slot = slot_for(shard, block.address);
        *replaced = *slot;
        shard->count += !slot->address;
        *slot = block;
    }
    unlock(shard);
    return has_room;
}

/* Moves up the blocks that a search would no longer find behind the gap. */
static void empty_slot(struct shard *shard, size_t gap)
{
    size_t mask = shard->capacity - 1;
    for (size_t slot = (gap + 1) & mask; shard->slots[slot].address; slot = (slot + 1) & mask) {
        if (((slot - home_of(shard, shard->slots[slot].address)) & mask) >= ((slot - gap) & mask)) {
            shard->slots[gap] = shard->slots[slot];
            gap = slot;
        }
    }
    shard->slots[gap].address = NULL;
    shard->count--;
}

struct block rsinst_blocks_take(const void *address)
{
    struct shard *shard = lock_shard_of(address);
    struct block *slot = shard->count ? slot_for(shard, address) : NULL;
    struct block block = slot ? *slot : (struct block){0};
    if (block.address)
        empty_slot(shard, (size_t)(slot - shard->slots));
    unlock(shard);
    return block;
}
