/* What the process knows of its code: the loaded modules, and the addresses that have been seen on a stack. All copies
 * of the runtime share it. Nothing is ever removed, so readers need no lock; writers hold the process's. */
#ifndef RSINST_STACK_STACKS_H
#define RSINST_STACK_STACKS_H

#include "core/regions.h"
#include "core/stack/eh_frame.h"
#include "rsinst_stack.h"
#include "rsinst_thread.h"

#pragma GCC visibility push(hidden)

/* An executable or shared library, at one place in memory. */
struct module {
    struct module *next;
    uint64_t bias; /* what the loader added to the file's addresses */
    uint64_t low;  /* of its code */
    uint64_t high;
    struct unwind_tables tables;
    /* Bytes of its build id or header. Once they are gone, it has been unloaded. */
    const uint32_t *mark;
    uint32_t mark_words[4];
    bool is_permanent;
    bool is_own; /* one of rsinst's libraries */
    bool is_loader;
    uint64_t key; /* by which frames name it */
    struct region *region;
};

/* Open addressing by address. A larger table replaces it. */
struct frame_table {
    size_t mask;
    size_t count;
    const struct frame *slots[];
};

enum { MOST_PERMANENT_MODULES = 256, MISSES = 16 };

struct stacks {
    struct frame_table *frames;
    struct module *modules;
    bool keeps_recursion;
    bool is_flat;
    void (*rewrite)(struct stack *stack);

    /* Stand for the missing outer part of a stack, and for code outside all modules. */
    struct frame incomplete;
    struct frame unknown;

    uint32_t generation; /* of the image that has the modules' records */
    uint64_t permanent_biases[MOST_PERMANENT_MODULES];
    size_t permanent_count;
    /* Places where no module was found of late, so that generated code does not cause a search for each sample. */
    struct miss {
        uint64_t place;
        uint64_t tick;
    } misses[MISSES];

    /* Working space. */
    struct row_search search;
    char line[PATH_MAX + 128];
    char record[3 * PATH_MAX + 256];
};

/* Learns which modules cannot be unloaded. Takes the loader's lock. */
void rsinst_find_permanent_modules(struct stacks *stacks);

bool rsinst_is_loaded(const struct module *module);

/* The module with code at an address, or null. The caller holds the lock. */
const struct module *rsinst_module_at(struct stacks *stacks, uint64_t address);

/* Adds the frame at an address. Returns null if no module has code there. */
const struct frame *rsinst_add_frame(struct stacks *stacks, uint64_t address);

/* The id of the record that describes an address in the image, or 0. */
uint32_t rsinst_frame_id(uint64_t address);

/* The frame at an address, or null. `checked` is a module that is known to be loaded. */
static inline const struct frame *rsinst_known_frame(const struct stacks *stacks, uint64_t address,
                                                     const struct module *checked)
{
    const struct frame_table *table = __atomic_load_n(&stacks->frames, __ATOMIC_ACQUIRE);
    for (size_t slot = rsinst_first_slot(rsinst_at(address), NULL);; slot++) {
        const struct frame *frame = __atomic_load_n(&table->slots[slot & table->mask], __ATOMIC_ACQUIRE);
        if (!frame || (frame->address == address &&
                       (frame->module == checked || frame->module->is_permanent || rsinst_is_loaded(frame->module))))
            return frame;
    }
}

/* Fills a stack from the cursor outwards, without rsinst's libraries and without the first `skipped` frames. */
void rsinst_unwind(struct stacks *stacks, struct thread *thread, const struct cursor *start, unsigned skipped,
                   struct stack *stack);

/* The node for those frames. It is the root where there is neither a region nor a frame. */
struct rsinst_node *rsinst_node_at(struct thread *thread, const struct cursor *cursor, unsigned skipped);

static inline struct rsinst_node *rsinst_innermost_region(struct rsinst_node *node)
{
    while (node->role == NODE_FRAME)
        node = node->link.parent;
    return node;
}

#pragma GCC visibility pop

#endif
