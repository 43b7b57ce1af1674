/* Opens and closes the calls of wrapped libraries. */
#include "adapters/library/wrappers.h"
#include "rsinst_call_tree.h"

/* A longjmp out of the library leaves its call open, and a program without probes never closes it. A call that is
 * truly inside another stands lower on the stack. */
static struct thread *close_abandoned_calls(const void *frame)
{
    struct thread *thread = rsinst_thread();
    while (thread && UNLIKELY(thread->current->role == NODE_LIBRARY) && thread->current->frame <= (uintptr_t)frame)
        link_with_rsinst_exit(thread->current);
    return thread;
}

static struct rsinst_node *mark(struct rsinst_node *node, const void *frame)
{
    if (LIKELY(node)) {
        node->frame = (uintptr_t)frame;
        node->role = NODE_LIBRARY;
    }
    return node;
}

static bool is_recorded(const struct rsinst_wrapped *function)
{
    return *__atomic_load_n(&function->site, __ATOMIC_RELAXED) != GATE_CLOSED;
}

struct rsinst_node *rsinst_enter_library(struct rsinst_wrapped *function, const void *frame)
{
    if (!is_recorded(function))
        return NULL;
    close_abandoned_calls(frame);
    return mark(link_with_rsinst_enter(&function->site), frame);
}

static bool have_one_kind(const struct region *a, const struct region *b)
{
    for (size_t i = sizeof "@rsinst1|" - 1; a->text[i] == b->text[i]; i++)
        if (a->text[i] == '|')
            return true;
    return false;
}

struct rsinst_node *rsinst_enter_layer(struct rsinst_wrapped *function, const void *frame)
{
    const struct thread *thread = is_recorded(function) ? close_abandoned_calls(frame) : NULL;
    if (!thread)
        return NULL;
    if (thread->current->role == NODE_LIBRARY) {
        const struct region *region = rsinst_region_at(&function->site);
        if (!region || have_one_kind(region, rsinst_region_of(thread->current)))
            return NULL;
    }
    return mark(rsinst_enter_mpi(&function->site), frame);
}

struct rsinst_node *rsinst_enter_transfer(struct rsinst_wrapped *function, const void *frame)
{
    struct rsinst_node *node = rsinst_enter_layer(function, frame);
    if (LIKELY(node))
        node->role = NODE_MPI;
    return node;
}

void rsinst_leave_library(struct rsinst_node *const *node)
{
    if (LIKELY(*node))
        link_with_rsinst_exit(*node);
}
