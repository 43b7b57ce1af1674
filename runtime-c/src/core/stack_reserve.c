/* Maps memory right below the stack's limit. Raising the limit instead would show in the program and its children,
 * and `ulimit -s` forbids it. */
#include "core/stack_reserve.h"

#include <sys/resource.h>

#include "rsinst_system.h"
#include "rsinst_text.h"

enum {
    SHALLOWEST_DEPTH = 32,
    LONGEST_CYCLE = 32,
    RESERVE_FACTOR = 3,
    LARGEST_LIMIT = 1 << 30,
    ALIGNMENT = 1 << 16, /* the largest size of a page */
    LONGEST_LINE = 128,  /* enough for the stack's own, in the memory map */
};

static bool recurses(const struct rsinst_node *node)
{
    const struct rsinst_node *caller = node->link.parent;
    for (int level = 0; level < LONGEST_CYCLE && caller->depth > 0; level++, caller = caller->link.parent) {
        if (caller->link.key == node->link.key)
            return true;
    }
    return false;
}

static bool find_stack(const struct mapping *mapping, void *stack)
{
    if (!rsinst_equal(mapping->name, "[stack]"))
        return true;
    *(struct mapping *)stack = *mapping;
    return false;
}

static void reserve(void)
{
    struct rlimit limit;
    struct mapping stack = {0};
    if (SYSTEM(prlimit64, 0, RLIMIT_STACK, NULL, &limit) != 0 || limit.rlim_cur > LARGEST_LIMIT)
        return;
    char line[LONGEST_LINE];
    rsinst_each_mapping(line, sizeof line, find_stack, &stack);
    if (!stack.end)
        return;
    char *bottom = stack.end - limit.rlim_cur;
    bottom += -(uintptr_t)bottom % ALIGNMENT;
    /* A stack cannot grow near another mapping, so the kernel is first made to write to its lowest page. */
    if (bottom >= stack.start || SYSTEM(prlimit64, 0, RLIMIT_STACK, NULL, bottom) != 0)
        return;
    size_t size = RESERVE_FACTOR * (size_t)(stack.end - bottom) / ALIGNMENT * ALIGNMENT;
    /* It grows on, should the program raise its limit later. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE;
    long start = SYSTEM(mmap, bottom - size, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start > 0 && start != (long)(bottom - size))
        SYSTEM(munmap, start, size);
}

void rsinst_reserve_stack_for(const struct rsinst_node *node)
{
    static bool is_done;
    if (node->depth >= SHALLOWEST_DEPTH && !__atomic_load_n(&is_done, __ATOMIC_RELAXED) && recurses(node) &&
        !__atomic_exchange_n(&is_done, true, __ATOMIC_RELAXED))
        reserve();
}
