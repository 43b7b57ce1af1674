/* The entry points for functions and plain constructs in C and C++ (spec/probes.md). */
#include "core/process.h"
#include "core/regions.h"
#include "rsinst_call_tree.h"

void *link_with_rsinst_here(void);
void link_with_rsinst_land(const struct rsinst_node *mark);

static __attribute__((noinline)) struct rsinst_node *enter_elsewhere(rsinst_site *site)
{
    return rsinst_enter_region(rsinst_region_at(site));
}

HOT struct rsinst_node *enter_child(struct thread *thread, rsinst_site *site)
{
    struct rsinst_node *node = rsinst_find_child(thread, __atomic_load_n(site, __ATOMIC_RELAXED));
    if (LIKELY(node && thread->current->role != NODE_ARRIVAL && rsinst_gate_is_open(node->link.key)))
        return rsinst_open_node(thread, node);
    return enter_elsewhere(site);
}

/* For a caller that goes from one callee to another. */
static __attribute__((noinline)) struct rsinst_node *enter_sibling(struct thread *thread, rsinst_site *site)
{
    return enter_child(thread, site);
}

struct rsinst_node *link_with_rsinst_enter(rsinst_site *site)
{
    struct thread *thread = rsinst_self;
    if (UNLIKELY(!thread))
        return enter_elsewhere(site);
    struct rsinst_node *node = thread->current->last_child;
    if (LIKELY(node && node->link.key == __atomic_load_n(site, __ATOMIC_RELAXED)))
        return rsinst_open_node(thread, node);
    return enter_sibling(thread, site);
}

/* Closes what longjmp or an exception skipped, and with `also_itself` the node too. A node that is not open, because a
 * fiber or a task has been switched away from it, is left alone. */
static __attribute__((noinline)) void unwind_to(const struct rsinst_node *node, bool also_itself)
{
    struct process *process = rsinst_process;
    struct thread *thread = rsinst_known_thread();
    if (!thread) {
        if (process->forked_in && process->forked_in->depth >= node->depth)
            process->forked_in = also_itself ? node->link.parent : (struct rsinst_node *)node;
        return;
    }
    const struct rsinst_node *open = rsinst_open_counterpart(thread, node);
    if (open && (also_itself || open != thread->current))
        rsinst_close_below(thread, also_itself ? open->link.parent : open, rsinst_now());
}

void link_with_rsinst_exit(struct rsinst_node *node)
{
    struct thread *thread = rsinst_self;
    if (LIKELY(thread && thread->current == node))
        rsinst_close_node(thread, node);
    else
        unwind_to(node, true);
}

void *link_with_rsinst_here(void)
{
    struct thread *thread = rsinst_thread();
    return thread ? thread->current : NULL;
}

void link_with_rsinst_land(const struct rsinst_node *mark)
{
    if (!mark || LIKELY(rsinst_self && rsinst_self->current == mark))
        return;
    unwind_to(mark, false);
    /* Only a fiber comes back to a region that has been closed. */
    struct thread *thread = rsinst_known_thread();
    if (thread && mark->depth > 0 && !rsinst_open_counterpart(thread, mark)) {
        thread->current->head.flags |= NODE_RESUMES_FIBER;
        rsinst_region_note_fiber(rsinst_region_of(mark));
    }
}

static __attribute__((noinline)) struct rsinst_node *enter_first_mpi(rsinst_site *site)
{
    struct thread *thread = rsinst_thread();
    return thread && thread->current->role != NODE_MPI ? enter_sibling(thread, site) : NULL;
}

struct rsinst_node *rsinst_enter_mpi(rsinst_site *site)
{
    struct thread *thread = rsinst_self;
    if (UNLIKELY(!thread))
        return enter_first_mpi(site);
    return LIKELY(thread->current->role != NODE_MPI) ? enter_child(thread, site) : NULL;
}

struct rsinst_node *rsinst_current(void)
{
    struct thread *thread = rsinst_known_thread();
    return thread && thread->current != &thread->root ? thread->current : NULL;
}
