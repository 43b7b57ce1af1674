/* Memory that the program's allocator does not see. */
#include "core/process.h"
#include "rsinst_text.h"

enum { ALIGNMENT = 64, CHUNK = 256 * 1024 };

struct shared {
    struct shared *next;
    uint64_t name_hash;
    void *memory;
};

static void *map_memory(size_t size)
{
    return rsinst_map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *take(struct span *memory, size_t size, bool is_unforked)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!memory->next || size > (size_t)(memory->end - memory->next)) {
        memory->next = map_memory(CHUNK);
        memory->end = memory->next ? memory->next + CHUNK : NULL;
        if (memory->next && is_unforked)
            SYSTEM(madvise, memory->next, CHUNK, MADV_WIPEONFORK);
    }
    char *result = memory->next;
    if (result)
        memory->next += size;
    return result;
}

struct process *rsinst_allocate_state(void)
{
    struct span memory = {0};
    struct process *process = take(&memory, sizeof *process, false);
    if (process)
        process->memory = memory;
    return process;
}

void *rsinst_allocate(size_t size)
{
    if (size > CHUNK / 8)
        return map_memory(size);
    rsinst_attach();
    if (!rsinst_process)
        return NULL;
    struct guard guard = rsinst_guard_and_lock();
    void *result = take(&rsinst_process->memory, size, false);
    rsinst_unguard(guard);
    return result;
}

void *rsinst_allocate_unforked(size_t size)
{
    return take(&rsinst_process->unforked_memory, size, true);
}

void *rsinst_shared(const char *name, size_t size)
{
    rsinst_attach();
    if (!rsinst_process)
        return NULL;
    uint64_t name_hash = rsinst_hash(rsinst_hash_text(HASH_START, name), &size, sizeof size);

    struct guard guard = rsinst_guard_and_lock();
    struct shared *shared = rsinst_process->shared;
    while (shared && shared->name_hash != name_hash)
        shared = shared->next;
    if (!shared && (shared = rsinst_allocate(sizeof *shared))) {
        *shared = (struct shared){rsinst_process->shared, name_hash, rsinst_allocate(size)};
        IN_ORDER();
        rsinst_process->shared = shared;
    }
    rsinst_unguard(guard);
    return shared ? shared->memory : NULL;
}
