/* Decides whether a function's last call nests in it, or must be a jump to save the stack (spec/probes.md). */
#include "rsinst_call_tree.h"
#include "rsinst_regions.h"

enum { NESTED_LEVELS = 100, DEEPEST_NESTING = 1000, DEPTH_INDEX = 29 };

_Static_assert(offsetof(struct rsinst_node, depth) == DEPTH_INDEX * sizeof(unsigned), "probes read the depth there");

int link_with_rsinst_may_nest(const struct rsinst_node *node);
void link_with_rsinst_fexit(const uint64_t *key);

int link_with_rsinst_may_nest(const struct rsinst_node *node)
{
    if (node->depth < NESTED_LEVELS)
        return true;
    if (node->depth >= DEEPEST_NESTING)
        return false;
    for (const struct rsinst_node *caller = node->link.parent; caller->depth > 0; caller = caller->link.parent) {
        if (caller->link.key == node->link.key)
            return false;
    }
    return true;
}

FORTRAN_FUNCTION(int64_t, link_with_rsinst_fleaves, LINK_WITH_RSINST_FLEAVES, const uint64_t *key)
{
    const struct thread *thread = rsinst_self;
    const struct rsinst_node *node = thread ? thread->current : NULL;
    /* The last call may be the one that ends an annotation. */
    bool is_open = node && node->depth > 0 && (node->role == NODE_ANNOTATION || rsinst_region_of(node)->key == *key);
    /* A region that has been stopped opens no node, so an open one is that of an earlier call. */
    const struct region *region = is_open ? rsinst_known_region(key) : NULL;
    if (region && rsinst_gate_is_open(region) && link_with_rsinst_may_nest(node))
        return false;
    link_with_rsinst_fexit(key);
    return true;
}
