/* What the process knows of its code: the loaded modules, and the addresses that have been seen on a stack. All copies
 * of the runtime share it. Nothing is ever removed, so readers need no lock; writers hold the process's. */
#ifndef RSINST_STACK_STACKS_H
#define RSINST_STACK_STACKS_H

#include "core/regions.h"
#include "core/stack/eh_frame.h"
#include "core/thread.h"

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

enum step {
    STEP_SIMPLE,
    STEP_BY_ROW,
    STEP_GUESSED,     /* there are no rules for this address */
    STEP_FROM_SIGNAL, /* nor for this one, to which a handler returns */
    STEP_OUTERMOST,
};

/* An address in a module, and how to get from there to the caller. */
struct frame {
    uint64_t address; /* within the instruction that runs or calls */
    const struct module *module;
    uint64_t function; /* where it starts; `address` if that is unknown */
    struct region *region;
    const struct row *row;
    /* A simple step: the CFA is a register plus an offset. Registers are saved at offsets from it, or unchanged if 0.
     */
    int32_t cfa_offset;
    int32_t return_offset;
    int32_t fp_offset;
    int32_t base_offset;
    uint8_t cfa_register;
    uint8_t step;
    bool is_hidden;
};

/* Open addressing by address. A larger table replaces it. */
struct frame_table {
    size_t mask;
    size_t count;
    const struct frame *slots[];
};

/* The frames of a stack, innermost first. */
struct stack {
    const struct frame **frames;
    size_t count;
    size_t capacity;
    bool is_complete; /* it reaches the start of the thread */
};

enum { MOST_PERMANENT_MODULES = 256, MISSES = 16 };

struct stacks {
    struct frame_table *frames;
    struct module *modules;
    bool keeps_recursion;
    bool is_flat;
    /* Lets an interpreter's module put frames of its own, of which only `region` and `function` matter, in place of
     * those that evaluate them. Runs on the stack's thread, also in signal handlers. Its module must stay loaded. */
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
    char chunk[PAGE];
    char line[PATH_MAX + 128];
    char record[3 * PATH_MAX + 256];
};

/* The shared state, or null. */
struct stacks *rsinst_stacks(void);

/* A region for a record, outside the table of those that probes name; or null. The caller holds the lock. */
struct region *rsinst_unlisted_region(const char *record);

/* Learns which modules cannot be unloaded. Takes the loader's lock. */
void rsinst_find_permanent_modules(struct stacks *stacks);

bool rsinst_is_loaded(const struct module *module);

/* The module with code at an address, or null. The caller holds the lock. */
const struct module *rsinst_module_at(struct stacks *stacks, uint64_t address);

/* Adds the frame at an address. Returns null if no module has code there. */
const struct frame *rsinst_add_frame(struct stacks *stacks, uint64_t address);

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
void rsinst_unwind(struct stacks *stacks, const struct cursor *start, unsigned skipped, struct stack *stack);

/* The node for the code that a signal interrupted, below the thread's innermost open region; or null. */
struct rsinst_node *rsinst_node_of_context(struct thread *thread, const ucontext_t *context);

/* The node for the function at an address, as called by a frame or at the root. Otherwise `caller`, unless that is the
 * root. */
struct rsinst_node *rsinst_node_of_callee(struct thread *thread, struct rsinst_node *caller, uint64_t address);

#pragma GCC visibility pop

#endif
