/* The slow paths of the call tree: new nodes, and paths that were not left in order. */
#include "rsinst_call_tree.h"

#include "core/adapt.h"
#include "core/counter/boundary.h"
#include "core/image.h"
#include "core/stack_reserve.h"
#include "core/trace/encode.h"

static void (*own_watcher)(struct thread *thread, struct rsinst_node *node);

void rsinst_watch_new_nodes(void (*watch)(struct thread *thread, struct rsinst_node *node), bool for_all_copies)
{
    own_watcher = watch;
    if (for_all_copies && !rsinst_process->node_watcher)
        rsinst_process->node_watcher = watch;
}

static struct rsinst_node *new_node(struct thread *thread, struct child_request request)
{
    struct rsinst_node *parent = thread->current;
    /* A signal handler may have added it since the caller looked. */
    struct link *link = rsinst_find(thread, request.key, parent);
    if (link)
        return RECORD_WITH(link, struct rsinst_node);

    uint32_t id, region_id = rsinst_region_id(request.region);
    struct rsinst_node *node = region_id ? rsinst_thread_record(thread, sizeof *node, &id) : NULL;
    if (!node)
        return NULL;
    node->parent_id = request.parent_id;
    node->region_id = region_id;
    node->min = UINT64_MAX;
    node->link = (struct link){request.key, parent};
    node->id = id;
    node->depth = parent->depth + 1;
    node->role = (uint8_t)request.role;
    if (request.role == NODE_WORKER)
        node->parallel_region = request.region;
    rsinst_adapt_new_node(node, request.region);
    rsinst_reserve_stack_for(node);
    rsinst_publish(&node->head, TYPE_NODE);
    rsinst_index_add(thread, &node->link);
    if (parent->role != NODE_ARRIVAL)
        parent->last_child = node;
    return node;
}

struct rsinst_node *rsinst_add_child(struct thread *thread, struct child_request request)
{
    if (!rsinst_may_add())
        return NULL;
    struct rsinst_node *node = NULL;
    bool is_full = __atomic_load_n(&rsinst_process->header->flags, __ATOMIC_RELAXED) & IMAGE_FULL;
    if (!is_full) {
        struct guard guard = rsinst_guard();
        node = new_node(thread, request);
        void (*watch)(struct thread *, struct rsinst_node *) = own_watcher ? own_watcher : rsinst_process->node_watcher;
        if (node && watch)
            watch(thread, node);
        rsinst_unguard(guard);
    }
    if (!node)
        rsinst_count_dropped();
    return node;
}

struct rsinst_node *rsinst_enter_region(struct region *region)
{
    if (!region || !rsinst_gate_is_open(region))
        return NULL;
    struct thread *thread = rsinst_thread();
    if (!thread) {
        if (!rsinst_is_guarded())
            rsinst_count_dropped();
        return NULL;
    }
    if (UNLIKELY(thread->current->role == NODE_ARRIVAL))
        rsinst_settle_if_released(thread);
    struct rsinst_node *node = rsinst_child(thread, region, (enum node_role)region->role);
    return node ? rsinst_open_node(thread, node) : NULL;
}

__attribute__((noinline)) struct rsinst_node *rsinst_watch_entry(struct thread *thread, struct rsinst_node *node)
{
    node->is_watched = true;
    /* A parallel region enters a trace with its team. */
    if (thread->stream && node->role != NODE_PARALLEL && node->role != NODE_WORKER)
        rsinst_stream_enter(thread, node, node->entered);
    if (UNLIKELY(thread->counters))
        rsinst_counters_book(thread, node->link.parent);
    return node;
}

static __attribute__((noinline)) struct rsinst_node *open_anyhow(struct thread *thread, struct rsinst_node *node)
{
    node->entered = rsinst_now();
    return rsinst_will_watch(thread, node) ? rsinst_watch_entry(thread, node) : node;
}

/* Whether the thread is traced by the cycle counter, and nothing else needs doing. */
HOT bool is_only_traced(const struct thread *thread)
{
    return LIKELY(rsinst_clock_is_counter && thread->stream && !thread->counters);
}

struct rsinst_node *rsinst_open_unusual(struct thread *thread, struct rsinst_node *node)
{
    if (!is_only_traced(thread) || node->pace == PACE_SAMPLED || node->role > NODE_MPI)
        return open_anyhow(thread, node);
    node->entered = rsinst_cycle_counter();
    node->is_watched = true;
    return rsinst_stream_try(thread->stream, node, node->entered) ? node : rsinst_watch_entry(thread, node);
}

static __attribute__((noinline)) void close_anyhow(struct thread *thread, struct rsinst_node *node)
{
    if (node->is_watched && thread->counters)
        rsinst_counters_book(thread, node);
    uint64_t now = rsinst_now();
    if (node->is_watched && thread->stream)
        rsinst_stream_leave(thread, now);
    node->is_watched = false;
    rsinst_close_timed(thread, node, now);
}

void rsinst_close_unusual(struct thread *thread, struct rsinst_node *node)
{
    if (is_only_traced(thread)) {
        uint64_t now = rsinst_cycle_counter();
        if (rsinst_stream_try(thread->stream, NULL, now)) {
            node->is_watched = false;
            rsinst_close_timed(thread, node, now);
            return;
        }
    }
    close_anyhow(thread, node);
}

void rsinst_watch_end(struct thread *thread, struct rsinst_node *node, uint64_t now)
{
    if (thread->stream)
        rsinst_stream_leave_through(thread, node, now);
    node->is_watched = false;
    if (UNLIKELY(thread->counters))
        rsinst_counters_book(thread, node);
}

struct rsinst_node *rsinst_open_counterpart(const struct thread *thread, const struct rsinst_node *node)
{
    struct rsinst_node *open = thread->current;
    while (open->depth > node->depth)
        open = open->link.parent;
    return open->depth == node->depth && open->link.key == node->link.key ? open : NULL;
}

void rsinst_settle(struct thread *thread)
{
    struct thread_record *record = thread->record;
    uint64_t released = __atomic_load_n(&record->released, __ATOMIC_RELAXED);
    rsinst_close_below(thread, thread->worker_node->link.parent, released != record->settled ? released : rsinst_now());
    thread->worker_node = NULL;
    thread->suspension_count = 0;
    IN_ORDER();
    record->settled = released;
}

void rsinst_reopen_path(struct thread *thread, const struct rsinst_node *last)
{
    const struct rsinst_node **path = rsinst_allocate((last->depth + 1) * sizeof(const struct rsinst_node *));
    if (!path)
        return;
    for (const struct rsinst_node *node = last; node->depth > 0; node = node->link.parent)
        path[node->depth - 1] = node;
    uint64_t now = rsinst_now();
    for (; *path; path++) {
        const void *key = (*path)->link.key;
        struct child_request request = {key, rsinst_region_of(*path), (enum node_role)(*path)->role,
                                        thread->current->id};
        struct rsinst_node *node = new_node(thread, request);
        if (!node)
            return;
        node->entered = now;
        thread->current = node;
        node->is_watched = thread->is_watched;
        if (thread->stream)
            rsinst_stream_enter(thread, node, now);
    }
}
