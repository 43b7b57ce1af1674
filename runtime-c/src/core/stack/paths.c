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

/* The innermost functions on the stack when a node was made, by the low halves of their addresses. A region has a list
 * of them, and the upper byte of a node's flags is its place there. */
struct entry {
    uint32_t functions[ENTRY_FUNCTIONS];
    struct entry *next;
};

enum { ENTRY_SHIFT = 8, LAST_ENTRY = 255 };

/* The first two are the runtime's own, and the third may be. */
enum { USUAL_HOLDER = 2 };

/* A function's holder stays on the stack. That of an annotation may return. */
static bool is_alike(const struct entry *one, const struct entry *other, const struct rsinst_node *node)
{
    for (size_t i = 0; i < (node->role == NODE_PLAIN ? USUAL_HOLDER + 2 : ENTRY_FUNCTIONS); i++)
        if (one->functions[i] != other->functions[i])
            return false;
    return true;
}

/* What lies beyond it holds no region. A library that referred to it would make the program export it. */
#ifdef RSINST_SHARED
#define OUTERMOST_FUNCTION 0
#else
extern const char program_main[] __asm__("main") __attribute__((weak, visibility("default")));
#define OUTERMOST_FUNCTION ((uint32_t)(uintptr_t)program_main)
#endif

void rsinst_note_entry(struct thread *thread, struct rsinst_node *node)
{
    /* It has no frames below it. */
    if (node->role == NODE_MPI)
        return;
    const struct frame *frames[ENTRY_FUNCTIONS];
    struct stack stack = {.frames = frames, .capacity = ENTRY_FUNCTIONS, .most_steps = 2 * ENTRY_FUNCTIONS};
    stack.last_function = OUTERMOST_FUNCTION;
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    rsinst_unwind(rsinst_stacks(), thread, &cursor, 1, &stack);
    struct entry here = {0};
    for (size_t i = 0; i < stack.count; i++)
        here.functions[i] = (uint32_t)frames[i]->function;

    struct entry **link = &rsinst_region_of(node)->entries, *added = NULL;
    for (unsigned place = 0; place <= LAST_ENTRY; place++) {
        struct entry *entry = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!entry) {
            if (!added && !(added = rsinst_allocate(sizeof *added)))
                return;
            *added = here;
            if (__atomic_compare_exchange_n(link, &entry, added, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
                entry = added;
        }
        if (is_alike(entry, &here, node)) {
            node->head.flags |= (uint16_t)(place << ENTRY_SHIFT);
            return;
        }
        link = &entry->next;
    }
}

bool rsinst_start_walking(void)
{
    /* The guards inside this one make no system calls. */
    struct guard guard = rsinst_guard();
    struct stacks *stacks = rsinst_stacks();
    if (stacks)
        rsinst_find_permanent_modules(stacks);
    rsinst_unguard(guard);
    return stacks;
}

static const struct entry *entry_of(const struct rsinst_node *node)
{
    const struct entry *entry =
        node->depth ? __atomic_load_n(&rsinst_region_of(node)->entries, __ATOMIC_ACQUIRE) : NULL;
    for (unsigned place = node->head.flags >> ENTRY_SHIFT; entry && place > 0; place--)
        entry = entry->next;
    return entry;
}

/* The index of the frame that holds an open region; or the number of frames. */
static size_t find_anchor(const struct entry *entry, const struct stack *stack)
{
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

uint32_t rsinst_frame_id(uint64_t address)
{
    struct stacks *stacks = rsinst_stacks();
    const struct frame *frame = stacks ? rsinst_add_frame(stacks, address) : NULL;
    if (!frame || !frame->region)
        return 0;
    struct guard guard = rsinst_guard_and_lock();
    record_modules(stacks, frame);
    uint32_t id = rsinst_region_id(frame->region);
    rsinst_unguard(guard);
    return id;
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
    thread->frames++;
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

struct walk {
    struct stacks *stacks;
    struct thread *thread;
    const struct cursor *cursor;
    unsigned skipped;
    uint32_t most_frames;
    struct rsinst_node *region;
    const struct entry *entry;
};

/* Returns the deepest node that there is room for. */
static struct rsinst_node *hang(const struct walk *walk, struct stack *stack)
{
    struct stacks *stacks = walk->stacks;
    struct thread *thread = walk->thread;
    if (stacks->rewrite)
        stacks->rewrite(stack);
    struct rsinst_node *node = walk->region, *child = node;
    size_t anchor = find_anchor(walk->entry, stack);
    size_t count = anchor < stack->count ? anchor + 1 : stack->count;
    if (stacks->is_flat)
        count = count > 0;
    else if (anchor == stack->count && !stack->is_complete)
        child = child_for(thread, node, &stacks->incomplete, false);
    while (child && count-- > 0) {
        node = child;
        if (thread->frames >= walk->most_frames && count > 0 &&
            !rsinst_find(thread, stack->frames[count]->region, node)) {
            child = child_for(thread, walk->region, &stacks->incomplete, false);
            node = child ? child : node;
            count = 0;
        }
        child = child ? child_for(thread, node, stack->frames[count], count == anchor) : NULL;
    }
    return child ? child : node;
}

static void fill(const struct walk *walk, struct stack *stack)
{
    stack->last_function = walk->entry && !walk->stacks->rewrite ? walk->entry->functions[USUAL_HOLDER] : 0;
    rsinst_unwind(walk->stacks, walk->thread, walk->cursor, walk->skipped, stack);
}

static __attribute__((noinline)) struct rsinst_node *hang_deep(const struct walk *walk)
{
    const struct frame *frames[GREATEST_DEPTH];
    struct stack stack = {.frames = frames, .capacity = GREATEST_DEPTH};
    fill(walk, &stack);
    return hang(walk, &stack);
}

static struct rsinst_node *node_at(struct thread *thread, const struct cursor *cursor, unsigned skipped,
                                   uint32_t most_frames)
{
    struct stacks *stacks = rsinst_stacks();
    /* What the MPI library does inside a call is that call's. */
    if (!stacks || thread->current->role == NODE_MPI)
        return thread->current;
    struct rsinst_node *region = rsinst_innermost_region(thread->current);
    const struct walk walk = {stacks, thread, cursor, skipped, most_frames, region, entry_of(region)};
    const struct frame *frames[USUAL_DEPTH];
    struct stack stack = {.frames = frames, .capacity = stacks->is_flat ? 1 : USUAL_DEPTH};
    fill(&walk, &stack);
    bool may_be_cut = stack.count == USUAL_DEPTH || (stacks->rewrite && !stacks->is_flat);
    return may_be_cut ? hang_deep(&walk) : hang(&walk, &stack);
}

struct rsinst_node *rsinst_node_at(struct thread *thread, const struct cursor *cursor, unsigned skipped)
{
    return node_at(thread, cursor, skipped, UINT32_MAX);
}

struct rsinst_node *rsinst_node_of_context(struct thread *thread, const ucontext_t *context, uint32_t most_frames)
{
    struct cursor cursor;
    rsinst_cursor_from_context(&cursor, context);
    struct rsinst_node *node = node_at(thread, &cursor, 0, most_frames);
    return node->depth > 0 ? node : NULL;
}

struct rsinst_node *rsinst_node_of_callee(struct thread *thread, struct rsinst_node *caller, uint64_t address)
{
    struct stacks *stacks = rsinst_stacks();
    const struct frame *frame = rsinst_known_frame(stacks, address, NULL);
    frame = frame ? frame : rsinst_add_frame(stacks, address);
    struct rsinst_node *node = NULL;
    if (frame && !frame->is_hidden && (caller->role == NODE_FRAME || caller->depth == 0))
        node = child_for(thread, stacks->is_flat ? rsinst_innermost_region(caller) : caller, frame, false);
    return node ? node : caller->depth > 0 ? caller : NULL;
}
