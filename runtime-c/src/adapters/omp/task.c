/* Tasks (spec/probes.md). A task hangs directly under its parallel region, wherever the thread picks it up, and what
 * the thread stood in is suspended meanwhile. So a barrier's time is true waiting, and recursive tasks make few paths.
 */
#include "adapters/omp/entries.h"
#include "rsinst_call_tree.h"
#include "rsinst_regions.h"
#include "rsinst_text.h"

enum { FIRST_CAPACITY = 16 };

/* A task pushes one for each node that it suspends, innermost first, and then one for itself. */
struct suspension {
    struct rsinst_node *node; /* of the task itself: the node that it hangs under */
    uint64_t entered;
    uint64_t ticks;     /* of the visit so far */
    uint32_t suspended; /* of the task itself: how many entries before it are its own */
    bool is_watched;
};

/* The innermost parallel region; without one, where the outermost task began. */
HOT struct rsinst_node *anchor_of(const struct thread *thread)
{
    for (struct rsinst_node *node = thread->current; node->depth > 0; node = node->link.parent) {
        if (node->role == NODE_PARALLEL || node->role == NODE_WORKER)
            return node;
        if (node->role == NODE_TASK)
            return node->link.parent;
    }
    return thread->current;
}

static __attribute__((noinline)) bool grow(struct thread *thread, uint32_t needed)
{
    uint32_t capacity = 2 * needed + FIRST_CAPACITY;
    struct suspension *larger = rsinst_allocate(capacity * sizeof *larger);
    if (!larger)
        return false;
    rsinst_copy(larger, thread->suspensions, thread->suspension_count * sizeof *larger);
    thread->suspensions = larger;
    thread->suspension_capacity = capacity;
    return true;
}

/* Its time is booked for now, in case the process ends in the task. */
HOT void suspend(struct suspension *entry, struct rsinst_node *node, uint64_t now)
{
    uint64_t ticks = LIKELY(node->entered > NODE_UNTIMED) ? rsinst_ticks_between(node->entered, now) : 0;
    *entry = (struct suspension){.node = node, .entered = node->entered, .ticks = ticks};
    node->time += ticks;
    node->entered = NODE_CLOSED;
    if (UNLIKELY(node->is_watched)) {
        entry->is_watched = true;
        node->is_watched = false;
    }
}

HOT void resume(struct thread *thread, struct suspension entry, uint64_t now)
{
    thread->current = entry.node;
    IN_ORDER();
    entry.node->time -= entry.ticks;
    if (UNLIKELY(entry.is_watched))
        entry.node->is_watched = true;
    entry.node->entered = LIKELY(entry.entered > NODE_UNTIMED) ? now - entry.ticks : entry.entered;
}

/* A task that `resumes` has had its visit counted, perhaps on another thread. */
HOT void *begin_task(struct region *region, bool resumes)
{
    struct thread *thread = LIKELY(region && rsinst_gate_is_open(region)) ? rsinst_thread() : NULL;
    if (!thread)
        return NULL;
    rsinst_settle_if_released(thread);
    struct rsinst_node *node = thread->current, *anchor = anchor_of(thread);
    uint32_t suspended = node->depth - anchor->depth, count = thread->suspension_count + suspended + 1;
    if (UNLIKELY(count > thread->suspension_capacity) && !grow(thread, count))
        return NULL;
    struct suspension *entry = &thread->suspensions[thread->suspension_count];
    thread->suspension_count = count;

    uint64_t now = rsinst_now();
    for (; node != anchor; node = node->link.parent) {
        suspend(entry++, node, now);
        rsinst_ascend(thread, node);
    }
    entry->node = anchor;
    entry->suspended = suspended;
    struct rsinst_node *task = rsinst_child(thread, region, NODE_TASK);
    rsinst_open_at(thread, task, now);
    if (resumes && task)
        task->visits--;
    return thread;
}

HOT void end_task(struct thread *thread)
{
    if (UNLIKELY(!thread || thread->suspension_count == 0))
        return;
    const struct suspension *entry = &thread->suspensions[thread->suspension_count - 1];
    const struct suspension *first = entry - entry->suspended;
    const struct rsinst_node *anchor = entry->node;
    thread->suspension_count -= entry->suspended + 1;
    if (UNLIKELY(thread->current->link.parent != anchor) && rsinst_open_counterpart(thread, anchor) != anchor)
        return;
    uint64_t now = rsinst_now();
    rsinst_close_below(thread, anchor, now);
    while (entry != first)
        resume(thread, *--entry, now);
}

/* For a task without a token, which may have begun while nothing was recorded. */
static void end_task_of(const struct region *region)
{
    struct thread *thread = rsinst_self;
    if (!thread)
        return;
    const struct rsinst_node *node = thread->current;
    while (node->depth > 0 && node->role != NODE_TASK && node->role != NODE_PARALLEL && node->role != NODE_WORKER)
        node = node->link.parent;
    if (node->role == NODE_TASK && node->link.key == region)
        end_task(thread);
}

void *link_with_rsinst_task(rsinst_site *site)
{
    return begin_task(rsinst_region_at(site), false);
}

void link_with_rsinst_task_end(void *token)
{
    if (token == rsinst_self)
        end_task(token);
}

void link_with_rsinst_task_suspend(rsinst_site *site)
{
    end_task_of((const struct region *)__atomic_load_n(site, __ATOMIC_RELAXED));
}

void link_with_rsinst_task_resume(rsinst_site *site)
{
    begin_task(rsinst_region_at(site), true);
}

FORTRAN_SUBROUTINE(link_with_rsinst_ftask, LINK_WITH_RSINST_FTASK, const uint64_t *key, const char *record)
{
    begin_task(rsinst_fortran_region(key, record), false);
}

FORTRAN_SUBROUTINE(link_with_rsinst_ftask_end, LINK_WITH_RSINST_FTASK_END, const uint64_t *key)
{
    end_task_of(rsinst_known_region(key));
}

FORTRAN_SUBROUTINE(link_with_rsinst_ftask_resume, LINK_WITH_RSINST_FTASK_RESUME, const uint64_t *key)
{
    begin_task(rsinst_known_region(key), true);
}
