/* The entry points for procedures and plain constructs in Fortran (spec/probes.md). */
#include "core/regions.h"
#include "rsinst_call_tree.h"

/* These two are inlined here, and called by adapters. */
inline __attribute__((always_inline)) struct region *rsinst_known_region(const uint64_t *key)
{
    const struct process *process = rsinst_process;
    return LIKELY(process && process->phase != PHASE_OFF) ? rsinst_region_with_key(process, *key) : NULL;
}

static __attribute__((noinline)) struct region *register_region(const char *record)
{
    return rsinst_may_add() && rsinst_measuring() ? rsinst_region_named(record) : NULL;
}

inline __attribute__((always_inline)) struct region *rsinst_fortran_region(const uint64_t *key, const char *record)
{
    struct region *region = rsinst_known_region(key);
    return LIKELY(region) ? region : register_region(record);
}

FORTRAN_SUBROUTINE(link_with_rsinst_fenter, LINK_WITH_RSINST_FENTER, const uint64_t *key, const char *record)
{
    struct region *region = rsinst_fortran_region(key, record);
    if (!region || !rsinst_gate_is_open(region))
        return;
    struct thread *thread = rsinst_self;
    struct rsinst_node *node = LIKELY(thread) ? thread->current->last_child : NULL;
    if (LIKELY(node && node->link.key == region))
        rsinst_open_node(thread, node);
    else
        rsinst_enter_region(region);
}

/* Something inside was left open, or this visit was never opened. */
static __attribute__((noinline)) void exit_elsewhere(const struct region *region)
{
    const struct thread *thread = rsinst_known_thread();
    struct rsinst_node *node = thread ? thread->current : rsinst_process->forked_in;
    while (node && node->link.key != region)
        node = node->link.parent;
    if (node)
        link_with_rsinst_exit(node);
}

FORTRAN_SUBROUTINE(link_with_rsinst_fexit, LINK_WITH_RSINST_FEXIT, const uint64_t *key)
{
    const struct region *region = rsinst_known_region(key);
    struct thread *thread = rsinst_self;
    if (!region)
        return;
    if (thread && thread->current->link.key == region)
        rsinst_close_node(thread, thread->current);
    else if (!__atomic_load_n(&region->was_stopped, __ATOMIC_RELAXED) && !region->is_excluded)
        exit_elsewhere(region);
}
