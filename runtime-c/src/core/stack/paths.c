/* Hangs the frames of a stack into the thread's call tree, below the innermost open region.
 *
 * Probes do not note the stack pointer. Instead the functions on the stack are noted once, when a region's node is
 * made. The innermost of them that is still on the stack later is the *anchor*, the frame that holds the region. */
#include "rsinst_stack.h"

#include "core/image.h"
#include "core/stack/stacks.h"
#include "rsinst_call_tree.h"

/* Most stacks fit the first size. The second is taken from a stack only when that has proved to be deep. */
enum { USUAL_DEPTH = 96, GREATEST_DEPTH = 1024, ENTRY_FUNCTIONS = 10 };

/* The innermost functions on the stack when a node was made, by the low halves of their addresses. */
struct entry_record {
    struct record_head head;
    uint32_t functions[ENTRY_FUNCTIONS];
    struct link link;
};
_Static_assert(sizeof(struct entry_record) == RECORD_ALIGNMENT, "entry");

/* Even and small, so that it is the key of no region, team or peer. */
#define ENTRY_KEY rsinst_at(2)

static void note_entry(struct thread *thread, struct rsinst_node *node)
{
    const struct frame *frames[ENTRY_FUNCTIONS];
    struct stack stack = {.frames = frames, .capacity = ENTRY_FUNCTIONS};
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    rsinst_unwind(rsinst_stacks(), &cursor, 1, &stack);
    uint32_t id;
    struct entry_record *entry = rsinst_thread_record(thread, sizeof *entry, &id);
    if (!entry)
        return;
    for (size_t i = 0; i < stack.count; i++)
        entry->functions[i] = (uint32_t)frames[i]->function;
    entry->link = (struct link){ENTRY_KEY, node};
    rsinst_publish(&entry->head, TYPE_ENTRY);
    rsinst_index_add(thread, &entry->link);
    __atomic_store_n(&rsinst_region_of(node)->entry, entry, __ATOMIC_RELEASE);
}

__attribute__((constructor(102))) static void watch_entries(void)
{
    struct stacks *stacks = rsinst_measuring() ? rsinst_stacks() : NULL;
    if (!stacks)
        return;
    rsinst_find_permanent_modules(stacks);
    if (!rsinst_process->note_entry)
        rsinst_process->note_entry = note_entry;
}

__attribute__((destructor(102))) static void stop_watching_entries(void)
{
    if (rsinst_process && rsinst_process->note_entry == note_entry)
        rsinst_process->note_entry = NULL;
}

/* The index of the frame that holds an open region; or the number of frames. */
static size_t find_anchor(const struct thread *thread, const struct rsinst_node *node, const struct stack *stack)
{
    if (node->depth == 0)
        return stack->count;
    /* The nodes that a forked child has reopened have no entry of their own. */
    struct link *link = rsinst_find(thread, ENTRY_KEY, node);
    const struct entry_record *entry = link ? RECORD_WITH(link, struct entry_record)
                                            : __atomic_load_n(&rsinst_region_of(node)->entry, __ATOMIC_ACQUIRE);
    for (size_t i = 0; entry && i < ENTRY_FUNCTIONS && entry->functions[i]; i++)
        for (size_t anchor = 0; anchor < stack->count; anchor++)
            if ((uint32_t)stack->frames[anchor]->function == entry->functions[i])
                return anchor;
    return stack->count;
}

/* A forked child's image needs the modules again, also for the frames that it has reopened. */
static void record_modules(struct stacks *stacks, const struct frame *frame)
{
    if (stacks->generation != rsinst_process->generation) {
        stacks->generation = rsinst_process->generation;
        for (const struct module *module = stacks->modules; module; module = module->next)
            rsinst_region_id(module->region);
    }
    if (frame->module)
        rsinst_region_id(frame->module->region);
}

static struct rsinst_node *new_node(struct thread *thread, struct rsinst_node *parent, const struct frame *frame,
                                    bool is_anchor)
{
    /* A signal handler may have added it since the caller looked. */
    struct link *link = rsinst_find(thread, frame->region, parent);
    if (link)
        return RECORD_WITH(link, struct rsinst_node);
    record_modules(rsinst_stacks(), frame);
    uint32_t id, region_id = rsinst_region_id(frame->region);
    struct rsinst_node *node = region_id ? rsinst_thread_record(thread, sizeof *node, &id) : NULL;
    if (!node)
        return NULL;
    node->head.flags = is_anchor ? NODE_OF_FRAME | NODE_OF_ANCHOR : NODE_OF_FRAME;
    node->parent_id = parent->id;
    node->region_id = region_id;
    node->min = UINT64_MAX;
    node->link = (struct link){frame->region, parent};
    node->id = id;
    node->depth = parent->depth + 1;
    node->role = NODE_FRAME;
    rsinst_publish(&node->head, TYPE_NODE);
    rsinst_index_add(thread, &node->link);
    return node;
}

static __attribute__((noinline)) struct rsinst_node *add_node(struct thread *thread, struct rsinst_node *parent,
                                                              const struct frame *frame, bool is_anchor)
{
    if (!rsinst_may_add() || __atomic_load_n(&rsinst_process->header->flags, __ATOMIC_RELAXED) & IMAGE_FULL)
        return NULL;
    struct guard guard = rsinst_guard();
    struct rsinst_node *node = new_node(thread, parent, frame, is_anchor);
    rsinst_unguard(guard);
    return node;
}

static inline struct rsinst_node *child_for(struct thread *thread, struct rsinst_node *parent,
                                            const struct frame *frame, bool is_anchor)
{
    struct rsinst_node *node = parent->last_child;
    if (node && node->link.key == frame->region)
        return node;
    struct link *link = rsinst_find(thread, frame->region, parent);
    node = LIKELY(link) ? RECORD_WITH(link, struct rsinst_node) : add_node(thread, parent, frame, is_anchor);
    /* A region's last child serves its probes. */
    if (parent->role == NODE_FRAME)
        parent->last_child = node;
    return node;
}

static struct rsinst_node *innermost_region(struct rsinst_node *node)
{
    while (node->role == NODE_FRAME)
        node = node->link.parent;
    return node;
}

/* Returns the deepest node that there is room for. */
static struct rsinst_node *hang(struct stacks *stacks, struct thread *thread, struct stack *stack)
{
    if (stacks->rewrite)
        stacks->rewrite(stack);
    struct rsinst_node *node = innermost_region(thread->current), *child = node;
    size_t anchor = find_anchor(thread, node, stack);
    size_t count = anchor < stack->count ? anchor + 1 : stack->count;
    if (stacks->is_flat)
        count = count > 0;
    else if (anchor == stack->count && !stack->is_complete)
        child = child_for(thread, node, &stacks->incomplete, false);
    while (child && count-- > 0) {
        node = child;
        child = child_for(thread, node, stack->frames[count], count == anchor);
    }
    return child ? child : node;
}

static __attribute__((noinline)) struct rsinst_node *hang_deep(struct stacks *stacks, struct thread *thread,
                                                               const struct cursor *cursor, unsigned skipped)
{
    const struct frame *frames[GREATEST_DEPTH];
    struct stack stack = {.frames = frames, .capacity = GREATEST_DEPTH};
    rsinst_unwind(stacks, cursor, skipped, &stack);
    return hang(stacks, thread, &stack);
}

/* Returns the root where there is neither a region nor a frame. */
static struct rsinst_node *node_at(struct thread *thread, const struct cursor *cursor, unsigned skipped)
{
    struct stacks *stacks = rsinst_stacks();
    /* What the MPI library does inside a call is that call's. */
    if (!stacks || thread->current->role == NODE_MPI)
        return thread->current;
    const struct frame *frames[USUAL_DEPTH];
    struct stack stack = {.frames = frames, .capacity = stacks->is_flat ? 1 : USUAL_DEPTH};
    rsinst_unwind(stacks, cursor, skipped, &stack);
    bool may_be_cut = stack.count == USUAL_DEPTH || (stacks->rewrite && !stacks->is_flat);
    return may_be_cut ? hang_deep(stacks, thread, cursor, skipped) : hang(stacks, thread, &stack);
}

struct rsinst_node *rsinst_node_of_context(struct thread *thread, const ucontext_t *context)
{
    struct cursor cursor;
    rsinst_cursor_from_context(&cursor, context);
    struct rsinst_node *node = node_at(thread, &cursor, 0);
    return node->depth > 0 ? node : NULL;
}

struct rsinst_node *rsinst_node_of_callee(struct thread *thread, struct rsinst_node *caller, uint64_t address)
{
    struct stacks *stacks = rsinst_stacks();
    const struct frame *frame = rsinst_known_frame(stacks, address, NULL);
    frame = frame ? frame : rsinst_add_frame(stacks, address);
    struct rsinst_node *node = NULL;
    if (frame && !frame->is_hidden && (caller->role == NODE_FRAME || caller->depth == 0))
        node = child_for(thread, stacks->is_flat ? innermost_region(caller) : caller, frame, false);
    return node ? node : caller->depth > 0 ? caller : NULL;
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

struct rsinst_node *rsinst_enter_from_stack(rsinst_site *site)
{
    struct region *region = rsinst_region_at(site);
    struct thread *thread = region && rsinst_gate_is_open(region) ? recording_thread() : NULL;
    if (!thread)
        return NULL;
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    struct rsinst_node *open = thread->current;
    thread->current = node_at(thread, &cursor, 1);
    struct rsinst_node *node = link_with_rsinst_enter(site);
    if (!node)
        thread->current = open;
    return node;
}

void rsinst_exit_from_stack(struct rsinst_node *node)
{
    if (!node)
        return;
    link_with_rsinst_exit(node);
    struct thread *thread = rsinst_known_thread();
    if (LIKELY(thread))
        thread->current = innermost_region(thread->current);
    else if (rsinst_process->forked_in)
        rsinst_process->forked_in = innermost_region(rsinst_process->forked_in);
}

struct rsinst_node *rsinst_count_from_stack(rsinst_site *site)
{
    struct region *region = site ? rsinst_region_at(site) : NULL;
    struct thread *thread = !site || (region && rsinst_gate_is_open(region)) ? recording_thread() : NULL;
    if (!thread)
        return NULL;
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    struct rsinst_node *open = thread->current, *node = node_at(thread, &cursor, 1);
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
