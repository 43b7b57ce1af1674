/* A thread's call tree, and the hot path that moves through it.
 *
 * A call path is open at most once, so its node holds the time of entry and there is no stack. A signal handler may
 * run probes between any two instructions here: a node changes only while it is `current`, which sends the handler to
 * the node's children. */
#ifndef RSINST_CALL_TREE_H
#define RSINST_CALL_TREE_H

#include "rsinst_regions.h"
#include "rsinst_thread.h"
#include "rsinst_unbalanced.h"

#pragma GCC visibility push(hidden)

#define HOT static inline __attribute__((always_inline))

/* A node's pace changes only as one of its visits ends. PACE_LONG: timed, and found long, but with little time yet. */
enum pace { PACE_FIXED, PACE_NEW, PACE_TIMED, PACE_SAMPLED, PACE_LONG };

/* Gives a long visit's ticks to the callers that are only counting theirs, since no sample stands for a long visit. A
 * timed caller does the same for those above it when it ends. */
void rsinst_credit_long_visit(const struct rsinst_node *node, uint64_t ticks);

/* Looks at the current node after a timed visit of `ticks` that ended `now`, and leaves it. */
void rsinst_review_and_ascend(struct thread *thread, struct rsinst_node *node, uint64_t ticks, uint64_t now);

HOT void rsinst_descend(struct thread *thread, struct rsinst_node *node)
{
    thread->current = node;
    IN_ORDER();
    node->visits++;
}

HOT void rsinst_ascend(struct thread *thread, struct rsinst_node *node)
{
    IN_ORDER();
    thread->current = node->link.parent;
}

/* Ticks from `start` to `end`; 0 if the thread has moved to a processor whose counter lags. */
HOT uint64_t rsinst_ticks_between(uint64_t start, uint64_t end)
{
    return (int64_t)(end - start) < 0 ? 0 : end - start;
}

/* Books the timed visit of an open node, and returns its length. */
HOT uint64_t rsinst_book(struct rsinst_node *node, uint64_t now)
{
    uint64_t ticks = rsinst_ticks_between(node->entered, now);
    node->entered = NODE_CLOSED;
    node->time += ticks;
    node->timed++;
    if (UNLIKELY(ticks < node->min))
        node->min = ticks;
    if (UNLIKELY(ticks > node->max))
        node->max = ticks;
    return ticks;
}

/* Whether a timed visit of the node goes into a trace, or has counters read. Those of hot, short regions do not. */
HOT bool rsinst_will_watch(const struct thread *thread, const struct rsinst_node *node)
{
    return UNLIKELY(thread->is_watched) && node->pace != PACE_SAMPLED;
}

/* Notes the entry into such a node, and returns it. */
struct rsinst_node *rsinst_watch_entry(struct thread *thread, struct rsinst_node *node);

/* Begin and end a timed visit that may be watched, or whose clock is a function. Reaching these by tail calls leaves
 * the probes without a stack frame. */
struct rsinst_node *rsinst_open_unusual(struct thread *thread, struct rsinst_node *node);
void rsinst_close_unusual(struct thread *thread, struct rsinst_node *node);

/* Notes a watched visit's end where the thread did not leave it by its own probe. */
void rsinst_watch_end(struct thread *thread, struct rsinst_node *node, uint64_t now);

/* Opens a child of the current node. */
HOT struct rsinst_node *rsinst_open_node(struct thread *thread, struct rsinst_node *node)
{
    rsinst_descend(thread, node);
    if (node->skip) {
        node->skip--;
        node->entered = NODE_UNTIMED;
    } else if (UNLIKELY(thread->is_watched || !rsinst_clock_is_counter)) {
        return rsinst_open_unusual(thread, node);
    } else {
        node->entered = rsinst_cycle_counter();
    }
    return node;
}

/* The same for a node that is always timed, at a tick that the caller has read. The node may be null. */
HOT void rsinst_open_at(struct thread *thread, struct rsinst_node *node, uint64_t now)
{
    if (node) {
        rsinst_descend(thread, node);
        node->entered = now;
        if (rsinst_will_watch(thread, node))
            rsinst_watch_entry(thread, node);
    }
}

HOT void rsinst_close_timed(struct thread *thread, struct rsinst_node *node, uint64_t now)
{
    uint64_t ticks = rsinst_book(node, now);
    if (UNLIKELY(--node->until_review == 0 || ticks > thread->long_visit))
        rsinst_review_and_ascend(thread, node, ticks, now);
    else
        rsinst_ascend(thread, node);
}

/* Closes the current node. */
HOT void rsinst_close_node(struct thread *thread, struct rsinst_node *node)
{
    if (node->entered <= NODE_UNTIMED) {
        node->entered = NODE_CLOSED;
        rsinst_ascend(thread, node);
    } else if (UNLIKELY(node->is_watched || !rsinst_clock_is_counter)) {
        rsinst_close_unusual(thread, node);
    } else {
        rsinst_close_timed(thread, node, rsinst_cycle_counter());
    }
}

/* Closes the nodes below `ancestor`, which is open or the root. */
HOT void rsinst_close_below(struct thread *thread, const struct rsinst_node *ancestor, uint64_t now)
{
    for (struct rsinst_node *node; (node = thread->current)->depth > ancestor->depth; rsinst_ascend(thread, node)) {
        if (node->entered > NODE_UNTIMED) {
            uint64_t ticks = rsinst_book(node, now);
            if (UNLIKELY(ticks > thread->long_visit)) {
                rsinst_credit_long_visit(node, ticks);
                thread->last_long_visit = now;
            }
            if (UNLIKELY(node->is_watched))
                rsinst_watch_end(thread, node, now);
        }
        node->entered = NODE_CLOSED;
        if (UNLIKELY(node->role == NODE_ANNOTATION))
            rsinst_report_unended(node);
    }
}

/* How a node comes to be, where the region does not say it all. */
struct child_request {
    const void *key;
    struct region *region;
    enum node_role role;
    uint32_t parent_id;
};

/* Adds a child to the current node; counts a dropped visit and returns null if it cannot. */
struct rsinst_node *rsinst_add_child(struct thread *thread, struct child_request request);

/* The current node's child for this key, or null if it has yet to be added. */
HOT struct rsinst_node *rsinst_find_child(struct thread *thread, const void *key)
{
    struct rsinst_node *parent = thread->current;
    if (LIKELY(parent->last_child && parent->last_child->link.key == key))
        return parent->last_child;
    struct link *link = rsinst_find(thread, key, parent);
    if (!link)
        return NULL;
    struct rsinst_node *node = RECORD_WITH(link, struct rsinst_node);
    /* An idle worker still stands in its barrier, and must not get past the check for that. */
    if (parent->role != NODE_ARRIVAL)
        parent->last_child = node;
    return node;
}

/* The current node's child for a region, or null. */
HOT struct rsinst_node *rsinst_child(struct thread *thread, struct region *region, enum node_role role)
{
    struct rsinst_node *node = rsinst_find_child(thread, region);
    return LIKELY(node) ? node
                        : rsinst_add_child(thread, (struct child_request){region, region, role, thread->current->id});
}

/* Opens a region, wherever the thread stands and whatever the region's state. May return null. */
struct rsinst_node *rsinst_enter_region(struct region *region);

/* The open node that `node` is, or stands for after a fork; or null. */
struct rsinst_node *rsinst_open_counterpart(const struct thread *thread, const struct rsinst_node *node);

/* Ends a worker's part in its team, at the time of the join if that is known. */
void rsinst_settle(struct thread *thread);

HOT bool rsinst_is_released(const struct thread *thread)
{
    return thread->worker_node &&
           __atomic_load_n(&thread->record->released, __ATOMIC_RELAXED) != thread->record->settled;
}

/* A worker whose team has joined still stands in the barrier. */
HOT bool rsinst_is_idle(const struct thread *thread)
{
    return thread->current->role == NODE_ARRIVAL && rsinst_is_released(thread);
}

HOT void rsinst_settle_if_released(struct thread *thread)
{
    if (rsinst_is_released(thread))
        rsinst_settle(thread);
}

#pragma GCC visibility pop

#endif
