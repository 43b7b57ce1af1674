/* Metrics and other records of call paths, and messages to peers. */
#include "core/call_sites.h"
#include "core/image.h"
#include "core/regions.h"
#include "rsinst_thread.h"

static struct value_record *new_value(struct thread *thread, struct rsinst_node *node, struct region *metric)
{
    uint32_t id, metric_id = rsinst_region_id(metric);
    struct value_record *value = metric_id ? rsinst_thread_record(thread, sizeof *value, &id) : NULL;
    if (value) {
        value->node_id = node ? node->id : 0;
        value->metric_id = metric_id;
        value->link = (struct link){metric, node};
        rsinst_publish(&value->head, TYPE_VALUE);
        rsinst_index_add(thread, &value->link);
    }
    return value;
}

static __attribute__((noinline)) struct value_record *first_value(struct thread *thread, struct rsinst_node *node,
                                                                  rsinst_site *site)
{
    thread = thread ? thread : rsinst_thread();
    struct region *metric = rsinst_region_at(site);
    if (!thread || !metric || !rsinst_may_add())
        return NULL;
    struct guard guard = rsinst_guard();
    struct link *link = rsinst_find(thread, metric, node);
    struct value_record *value = link ? RECORD_WITH(link, struct value_record) : new_value(thread, node, metric);
    rsinst_unguard(guard);
    return value;
}

static inline struct value_record *find_value(struct thread *thread, struct rsinst_node *node, rsinst_site *site)
{
    struct link *link = LIKELY(thread) ? rsinst_find(thread, __atomic_load_n(site, __ATOMIC_RELAXED), node) : NULL;
    return LIKELY(link) ? RECORD_WITH(link, struct value_record) : first_value(thread, node, site);
}

#define DEFINE_ADD(type, c_type)                                                                                       \
    static inline void add_##type(struct value_record *value, c_type amount)                                           \
    {                                                                                                                  \
        if (!value)                                                                                                    \
            return;                                                                                                    \
        if (value->count == 0 || amount < value->min.as_##type)                                                        \
            value->min.as_##type = amount;                                                                             \
        if (value->count == 0 || amount > value->max.as_##type)                                                        \
            value->max.as_##type = amount;                                                                             \
        value->sum.as_##type += amount;                                                                                \
        value->count++;                                                                                                \
    }                                                                                                                  \
    void rsinst_add_##type(struct rsinst_node *node, rsinst_site *metric, c_type amount)                               \
    {                                                                                                                  \
        add_##type(find_value(rsinst_self, node, metric), amount);                                                     \
    }

DEFINE_ADD(uint64, uint64_t)
DEFINE_ADD(int64, int64_t)
DEFINE_ADD(double, double)

void rsinst_thread_add_uint64(struct thread *thread, struct rsinst_node *node, rsinst_site *metric, uint64_t value)
{
    add_uint64(find_value(thread, node, metric), value);
}

void rsinst_thread_add_double(struct thread *thread, struct rsinst_node *node, rsinst_site *metric, double value)
{
    add_double(find_value(thread, node, metric), value);
}

void rsinst_ledger_add_uint64(struct rsinst_ledger *ledger, struct rsinst_node *node, rsinst_site *metric,
                              uint64_t value)
{
    rsinst_thread_add_uint64(&ledger->thread, node, metric, value);
}

void rsinst_ledger_add_double(struct rsinst_ledger *ledger, struct rsinst_node *node, rsinst_site *metric, double value)
{
    rsinst_thread_add_double(&ledger->thread, node, metric, value);
}

static __attribute__((noinline)) void add_and_remember(struct rsinst_node *node, rsinst_site *metric, uint64_t bytes,
                                                       struct value_record **latest)
{
    struct value_record *value = find_value(rsinst_self, node, metric);
    add_uint64(value, bytes);
    /* A child that was forked during the call has its parent's node here, and must not write to it. */
    if (value && rsinst_self->current == node)
        *latest = value;
}

static inline void add_bytes(struct rsinst_node *node, rsinst_site *metric, uint64_t bytes,
                             struct value_record **latest)
{
    if (LIKELY(*latest && (*latest)->link.key == __atomic_load_n(metric, __ATOMIC_RELAXED)))
        add_uint64(*latest, bytes);
    else
        add_and_remember(node, metric, bytes, latest);
}

void rsinst_add_bytes_out(struct rsinst_node *call, rsinst_site *metric, uint64_t bytes, bool is_message)
{
    struct call_record *site = call->call;
    if (UNLIKELY(!site)) {
        rsinst_add_uint64(call, metric, bytes);
        return;
    }
    *(is_message ? &site->sent : &site->other_bytes) += bytes;
    add_bytes(call, metric, bytes, &site->bytes_out);
}

void rsinst_add_bytes_in(struct rsinst_node *call, rsinst_site *metric, uint64_t bytes, bool is_message)
{
    struct call_record *site = call->call;
    if (UNLIKELY(!site)) {
        rsinst_add_uint64(call, metric, bytes);
        return;
    }
    *(is_message ? &site->received : &site->other_bytes) += bytes;
    add_bytes(call, metric, bytes, &site->bytes_in);
}

/* Odd, so that it equals no pointer to a region. */
static const void *peer_key(int rank)
{
    return (const void *)((uintptr_t)(uint32_t)rank << 1 | 1); // NOLINT(performance-no-int-to-ptr): never followed
}

static __attribute__((noinline)) struct peer_record *new_peer(struct thread *thread, int rank)
{
    if (!rsinst_may_add())
        return NULL;
    struct guard guard = rsinst_guard();
    uint32_t id;
    struct peer_record *peer = rsinst_thread_record(thread, sizeof *peer, &id);
    if (peer) {
        peer->rank = rank;
        peer->link.key = peer_key(rank);
        rsinst_publish(&peer->head, TYPE_PEER);
        rsinst_index_add(thread, &peer->link);
    }
    rsinst_unguard(guard);
    return peer;
}

static inline void add_message(struct peer_record *peer, uint64_t bytes)
{
    peer->messages++;
    peer->bytes += bytes;
}

static __attribute__((noinline)) void add_for_other_peer(struct rsinst_node *call, int rank, uint64_t bytes)
{
    struct thread *thread = rsinst_thread();
    if (!thread)
        return;
    struct link *link = rsinst_find(thread, peer_key(rank), NULL);
    struct peer_record *peer = LIKELY(link) ? RECORD_WITH(link, struct peer_record) : new_peer(thread, rank);
    if (peer)
        add_message(peer, bytes);
    if (call->call && thread->current == call)
        call->call->peer = peer;
}

void rsinst_add_message(struct rsinst_node *call, int rank, uint64_t bytes)
{
    if (LIKELY(call->call && call->call->peer && call->call->peer->rank == rank))
        add_message(call->call->peer, bytes);
    else
        add_for_other_peer(call, rank, bytes);
}

static __attribute__((noinline)) struct node_record *new_node_record(struct thread *thread, struct rsinst_node *node,
                                                                     const void *key, int type)
{
    if (!rsinst_may_add())
        return NULL;
    struct guard guard = rsinst_guard();
    uint32_t id;
    struct node_record *record = rsinst_thread_record(thread, sizeof *record, &id);
    if (record) {
        record->node_id = node->id;
        record->link = (struct link){key, node};
        rsinst_publish(&record->head, (enum record_type)type);
        rsinst_index_add(thread, &record->link);
    }
    rsinst_unguard(guard);
    return record;
}

void *rsinst_node_record(struct rsinst_node *node, const void *key, int type)
{
    struct thread *thread = node ? rsinst_thread() : NULL;
    if (!thread)
        return NULL;
    struct link *link = rsinst_find(thread, key, node);
    return LIKELY(link) ? RECORD_WITH(link, struct node_record) : new_node_record(thread, node, key, type);
}
