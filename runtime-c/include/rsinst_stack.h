/* Call paths that come from the machine's stack, for code without probes. Safe in signal handlers and in malloc. */
#ifndef RSINST_STACK_H
#define RSINST_STACK_H

#include <ucontext.h>

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* As link_with_rsinst_enter, but the frames between the innermost open region and the caller come into the path first.
 * rsinst's own frames are left out. Close the visit with rsinst_exit_from_stack. */
struct rsinst_node *rsinst_enter_from_stack(rsinst_site *site);
void rsinst_exit_from_stack(struct rsinst_node *node);

/* The same without the calling function's frame, which in an executable is not known to be rsinst's own. */
struct rsinst_node *rsinst_enter_from_callers_stack(rsinst_site *site);

/* The node that rsinst_enter_from_stack would open, with one more visit that is not timed and is not left open. With a
 * null site, the node of the caller's own frame, and no visit. May return null. */
struct rsinst_node *rsinst_count_from_stack(rsinst_site *site);

/* rsinst_node_record for rsinst_count_from_stack(site), but fast on a stack that the thread has been on before.
 * `caller` is the return address into the program. The adapter calls the second of these once at its start, and the
 * third whenever the loader may have been at work. */
void *rsinst_record_from_stack(rsinst_site *site, const void *caller, int type);
void rsinst_memos_start(void);
void rsinst_forget_stacks(void);

struct thread;

/* Prepares the process for walks, and returns whether it could. Takes the loader's lock. */
bool rsinst_start_walking(void);

/* Notes where on the stack a node is made, so that later frames can be hung below it. For rsinst_watch_new_nodes. */
void rsinst_note_entry(struct thread *thread, struct rsinst_node *node);

/* The node for the code that a signal interrupted, below the thread's innermost open region; or null. Once the thread
 * has `most_frames`, a new path keeps only its innermost frame. */
struct rsinst_node *rsinst_node_of_context(struct thread *thread, const ucontext_t *context, uint32_t most_frames);

/* The node for the function at an address, as called by a frame or at the root. Otherwise `caller`, unless that is the
 * root. */
struct rsinst_node *rsinst_node_of_callee(struct thread *thread, struct rsinst_node *caller, uint64_t address);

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

/* The frames of a stack, innermost first. */
struct stack {
    const struct frame **frames;
    size_t count;
    size_t capacity;
    unsigned most_steps;    /* of the walk, which may find one function many times; 0 for no limit */
    uint32_t last_function; /* the walk ends in the function whose address has this low half */
    bool is_complete;       /* it reaches the start of the thread */
};

/* The state that all copies of the runtime share, or null. */
struct stacks *rsinst_stacks(void);

/* Lets an interpreter's module put frames of its own, of which only `region` and `function` matter, in place of those
 * that evaluate them. `rewrite` runs on the stack's thread, also in signal handlers. Its module must stay loaded. */
void rsinst_rewrite_stacks(struct stacks *stacks, void (*rewrite)(struct stack *stack));

/* A region for a record, outside the table of those that probes name; or null. The caller holds the lock. */
struct region *rsinst_unlisted_region(const char *record);

#pragma GCC visibility pop

#endif
