/* Regions that an adapter opens from code without probes, below the frames that lead there. */
#include "core/stack/stacks.h"
#include "rsinst_call_tree.h"

/* Only preloaded modules and executables have this file, and they stay loaded. */
__attribute__((constructor(103))) static void watch_entries(void)
{
    if (rsinst_measuring() && rsinst_start_walking())
        rsinst_watch_new_nodes(rsinst_note_entry, true);
}

/* The calling thread, if it records now. */
static struct thread *recording_thread(void)
{
    struct thread *thread = rsinst_thread();
    if (!thread || rsinst_is_paused())
        return NULL;
    if (UNLIKELY(thread->current->role == NODE_ARRIVAL))
        rsinst_settle_if_released(thread);
    return thread;
}

HOT struct rsinst_node *enter_below_frames(rsinst_site *site, unsigned skipped)
{
    struct region *region = rsinst_region_at(site);
    struct thread *thread = region && rsinst_gate_is_open(region) ? recording_thread() : NULL;
    if (!thread)
        return NULL;
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    struct rsinst_node *open = thread->current;
    thread->current = rsinst_node_at(thread, &cursor, skipped);
    struct rsinst_node *node = link_with_rsinst_enter(site);
    if (!node)
        thread->current = open;
    return node;
}

struct rsinst_node *rsinst_enter_from_stack(rsinst_site *site)
{
    return enter_below_frames(site, 1);
}

struct rsinst_node *rsinst_enter_from_callers_stack(rsinst_site *site)
{
    return enter_below_frames(site, 2);
}

void rsinst_exit_from_stack(struct rsinst_node *node)
{
    if (!node)
        return;
    link_with_rsinst_exit(node);
    struct thread *thread = rsinst_known_thread();
    if (LIKELY(thread))
        thread->current = rsinst_innermost_region(thread->current);
    else if (rsinst_process->forked_in)
        rsinst_process->forked_in = rsinst_innermost_region(rsinst_process->forked_in);
}

struct rsinst_node *rsinst_count_from_stack(rsinst_site *site)
{
    struct region *region = site ? rsinst_region_at(site) : NULL;
    struct thread *thread = !site || (region && rsinst_gate_is_open(region)) ? recording_thread() : NULL;
    if (!thread)
        return NULL;
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    struct rsinst_node *open = thread->current, *node = rsinst_node_at(thread, &cursor, 1);
    if (!region)
        return node->depth > 0 ? node : NULL;
    thread->current = node;
    node = rsinst_child(thread, region, (enum node_role)region->role);
    IN_ORDER();
    thread->current = open;
    if (node)
        node->visits++;
    return node;
}
