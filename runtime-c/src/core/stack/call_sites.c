/* The places in the program from which an MPI call path is reached.
 *
 * A site has the time that its node gains while it is the node's latest. So a call needs no clock of its own, and one
 * that never returns still has its time. */
#include "core/call_sites.h"

#include "core/stack/stacks.h"

static struct call_record *add_site(struct thread *thread, struct rsinst_node *node, const void *caller)
{
    if (!rsinst_may_add())
        return NULL;
    struct guard guard = rsinst_guard();
    /* Valgrind would complain of how addresses are tested. */
    uint32_t id, frame_id = rsinst_is_under_valgrind() ? 0 : rsinst_frame_id((uintptr_t)caller - 1);
    struct call_record *site = rsinst_thread_record(thread, sizeof *site, &id);
    if (site) {
        site->node_id = node->id;
        site->frame_id = frame_id;
        site->id = id;
        site->link = (struct link){caller, node};
        rsinst_publish(&site->head, TYPE_CALL);
        rsinst_index_add(thread, &site->link);
    }
    rsinst_unguard(guard);
    return site;
}

static __attribute__((noinline)) void change_site(struct rsinst_node *node, const void *caller)
{
    struct call_record *last = node->call;
    struct call_record *site = last ? last->next : NULL;
    if (!site || site->link.key != caller) {
        struct thread *thread = rsinst_self;
        struct link *link = thread ? rsinst_find(thread, caller, node) : NULL;
        site = link ? RECORD_WITH(link, struct call_record) : thread ? add_site(thread, node, caller) : NULL;
    }
    if (last) {
        uint64_t since = last->since - 1;
        last->since = 0;
        IN_ORDER();
        last->time += node->time - since;
        last->next = site;
    }
    node->call = site;
    if (site) {
        site->since = node->time + 1;
        site->visits++;
    }
}

void rsinst_note_caller(struct rsinst_node *call, const void *caller)
{
    if (LIKELY(call->call && call->call->link.key == caller))
        call->call->visits++;
    else
        change_site(call, caller);
}

static __attribute__((noinline)) void add_other_size(struct call_record *site, uint64_t bytes)
{
    unsigned exponent = bytes > 1 ? 64 - (unsigned)__builtin_clzll(bytes - 1) : 0;
    /* In the index, the site stands where a node does for other records. */
    struct rsinst_node *owner = (struct rsinst_node *)site;
    const void *key = rsinst_at(2 * exponent + 1);
    struct thread *thread = rsinst_self;
    struct link *link = thread ? rsinst_find(thread, key, owner) : NULL;
    struct size_record *size = link ? RECORD_WITH(link, struct size_record) : NULL;
    if (!size && thread && rsinst_may_add()) {
        struct guard guard = rsinst_guard();
        uint32_t id;
        if ((size = rsinst_thread_record(thread, sizeof *size, &id))) {
            size->call_id = site->id;
            size->exponent = exponent;
            size->least = exponent ? (UINT64_C(1) << (exponent - 1)) + 1 : 0;
            size->range = exponent ? size->least - 2 : 1;
            size->link = (struct link){key, owner};
            rsinst_publish(&size->head, TYPE_SIZE);
            rsinst_index_add(thread, &size->link);
        }
        rsinst_unguard(guard);
    }
    if (size) {
        size->count++;
        site->size = size;
    }
}

void rsinst_add_size(struct rsinst_node *call, uint64_t bytes)
{
    struct call_record *site = call->call;
    if (LIKELY(site && site->size && bytes - site->size->least <= site->size->range))
        site->size->count++;
    else if (site)
        add_other_size(site, bytes);
}
