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
    uint64_t entered;         /* of the task itself: when it began */
    uint32_t suspended;       /* of the task itself: how many entries before it are its own */
    bool is_watched;
};

/* The innermost parallel region; without one, where the outermost task began. */
static struct rsinst_node *anchor_of(const struct thread *thread)
{
    for (struct rsinst_node *node = thread->current; node->depth > 0; node = node->link.parent) {
        if (node->role == NODE_PARALLEL || node->role == NODE_WORKER)
            return node;
        if (node->role == NODE_TASK)
            return node->link.parent;
    }
    return thread->current;
}

static bool make_room(struct thread *thread, uint32_t entries)
{
    uint32_t needed = thread->suspension_count + entries;
    if (LIKELY(needed <= thread->suspension_capacity))
        return true;
    uint32_t capacity = 2 * needed + FIRST_CAPACITY;
    struct suspension *larger = rsinst_allocate(capacity * sizeof *larger);
    if (!larger)
        return false;
    rsinst_copy(larger, thread->suspensions, thread->suspension_count * sizeof *larger);
    thread->suspensions = larger;
    thread->suspension_capacity = capacity;
    return true;
}

/* A task that `resumes` has had its visit counted, perhaps on another thread. */
static void *begin_task(struct region *region, bool resumes)
{
    struct thread *thread = region && rsinst_gate_is_open(region) ? rsinst_thread() : NULL;
    if (!thread)
        return NULL;
    rsinst_settle_if_released(thread);
    struct rsinst_node *anchor = anchor_of(thread);
    uint32_t suspended = thread->current->depth - anchor->depth;
    if (!make_room(thread, suspended + 1))
        return NULL;

    uint64_t now = rsinst_now();
    for (struct rsinst_node *node; (node = thread->current) != anchor; rsinst_ascend(thread, node)) {
        thread->suspensions[thread->suspension_count++] = (struct suspension){node, node->entered, 0, node->is_watched};
        /* Booked for now, in case the process ends in the task. */
        if (node->entered > NODE_UNTIMED)
            node->time += rsinst_ticks_between(node->entered, now);
        node->entered = NODE_CLOSED;
        node->is_watched = false;
    }
    thread->suspensions[thread->suspension_count++] = (struct suspension){anchor, now, suspended, false};
    struct rsinst_node *task = rsinst_child(thread, region, NODE_TASK);
    rsinst_open_at(thread, task, now);
    if (resumes && task)
        task->visits--;
    return thread;
}

static void end_task(struct thread *thread)
{
    if (!thread || thread->suspension_count == 0)
        return;
    const struct suspension task = thread->suspensions[--thread->suspension_count];
    if (rsinst_open_counterpart(thread, task.node) != task.node) {
        thread->suspension_count -= task.suspended;
        return;
    }
    uint64_t now = rsinst_now();
    rsinst_close_below(thread, task.node, now);
    for (uint32_t i = 0; i < task.suspended; i++) {
        const struct suspension *entry = &thread->suspensions[--thread->suspension_count];
        uint64_t earlier = entry->entered > NODE_UNTIMED ? rsinst_ticks_between(entry->entered, task.entered) : 0;
        thread->current = entry->node;
        IN_ORDER();
        entry->node->time -= earlier;
        entry->node->is_watched = entry->is_watched;
        entry->node->entered = entry->entered > NODE_UNTIMED ? now - earlier : entry->entered;
    }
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
