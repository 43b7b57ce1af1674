/* Maps and scratch space that need neither a lock nor the program's allocator. */
#include "memory.h"

#include "rsinst_adapter.h"

struct rsinst_mpi_map_node {
    struct rsinst_mpi_map below;
    uint64_t key;
    uint64_t value[];
};

/* Returns the key's node, or else null and in `free_slot` the place where it belongs. */
static struct rsinst_mpi_map_node *descend(struct rsinst_mpi_map *map, uint64_t key,
                                           struct rsinst_mpi_map_node *_Atomic **free_slot)
{
    /* An odd factor gives distinct keys distinct paths. */
    for (uint64_t path = key * UINT64_C(0x9e3779b97f4a7c15);; path <<= 2) {
        *free_slot = &map->children[path >> 62];
        struct rsinst_mpi_map_node *node = atomic_load_explicit(*free_slot, memory_order_acquire);
        if (!node || node->key == key)
            return node;
        map = &node->below;
    }
}

void *rsinst_mpi_find(struct rsinst_mpi_map *map, uint64_t key)
{
    struct rsinst_mpi_map_node *_Atomic *slot;
    struct rsinst_mpi_map_node *node = descend(map, key, &slot);
    return node ? node->value : NULL;
}

__attribute__((noinline)) static void *add_key(struct rsinst_mpi_map *map, uint64_t key, size_t size)
{
    struct rsinst_mpi_map_node *fresh = rsinst_allocate(sizeof *fresh + size);
    if (!fresh)
        return NULL;
    fresh->key = key;
    for (;;) {
        struct rsinst_mpi_map_node *_Atomic *slot;
        struct rsinst_mpi_map_node *node = descend(map, key, &slot);
        if (node)
            return node->value;
        if (atomic_compare_exchange_strong(slot, &node, fresh))
            return fresh->value;
    }
}

void *rsinst_mpi_find_or_add(struct rsinst_mpi_map *map, uint64_t key, size_t size)
{
    void *value = rsinst_mpi_find(map, key);
    return value ? value : add_key(map, key, size);
}

struct rsinst_mpi_scratch *rsinst_mpi_take_scratch(size_t size)
{
    static struct rsinst_mpi_scratch *_Atomic all;
    for (struct rsinst_mpi_scratch *scratch = all; scratch; scratch = scratch->next)
        if (scratch->size >= size && !atomic_exchange(&scratch->taken, true))
            return scratch;

    /* Doubling keeps the sum of all pieces within a multiple of the largest need. */
    struct rsinst_mpi_scratch *fresh = rsinst_allocate(sizeof *fresh + 2 * size);
    if (!fresh)
        return NULL;
    fresh->size = 2 * size;
    fresh->taken = true;
    while (!atomic_compare_exchange_weak(&all, &fresh->next, fresh))
        continue;
    return fresh;
}

void rsinst_mpi_give_back(struct rsinst_mpi_scratch *scratch)
{
    if (scratch)
        atomic_store_explicit(&scratch->taken, false, memory_order_release);
}
