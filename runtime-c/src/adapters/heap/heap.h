/* What the parts of the heap module share. */
#ifndef RSINST_HEAP_H
#define RSINST_HEAP_H

#include "adapters/interpose/interpose.h"
#include "adapters/interpose/records.h"
#include "rsinst_stack.h"

#pragma GCC visibility push(hidden)

/* A block that the program holds. */
struct block {
    const void *address;
    size_t size;
    struct blocks_record *owner;
};

/* blocks.c: the blocks that this process has allocated, whichever thread asks. A forked child starts with none. */
bool rsinst_blocks_start(void);
void rsinst_blocks_forget_all(void);
/* False in a child that ran no fork handlers, and after the end. */
bool rsinst_blocks_are_kept(void);
void rsinst_blocks_stop(void);
/* Returns false without memory. A block of the same address, whose release was not seen, comes back in `replaced`. */
bool rsinst_blocks_add(struct block block, struct block *replaced);
/* Starts to fetch the place where a block is about to be added. */
void rsinst_blocks_expect(const void *address);
/* The address is null if the block is not known. */
struct block rsinst_blocks_take(const void *address);

/* account.c: the sums in the image. */

extern bool rsinst_is_guarding;

/* This image's record, or null. */
struct heap_record *rsinst_heap_record(void);
bool rsinst_heap_has_record(void);
/* Books a new block to the caller's call path, and returns that or null. */
struct rsinst_node *rsinst_heap_allocated(rsinst_site *site, const void *caller, const void *address, size_t size);
void rsinst_heap_released(struct block block);
/* Puts back a block that was taken from the table, but not released. */
void rsinst_heap_keep(struct block block);

/* fraction.c: unless there are no lots, an allocation is tracked only if it is drawn. */
extern uint64_t rsinst_heap_lots;
void rsinst_heap_fraction_start(void);
bool rsinst_heap_is_drawn(void);

/* allocator.c: the `free` that the stand-in forwards to. */
uintptr_t rsinst_heap_next_free(void);

/* ending.c: what is left at exit. */

/* Declares the blocks that are still in use to be leaks, less those of the C and C++ libraries. */
void rsinst_heap_settle(void);
/* In the process that rsinst_heap_settle makes, notes that a library gives up a block, and returns true. */
bool rsinst_heap_note_library_block(const void *address);

/* guard.c: blocks that end at a page that cannot be touched. */
struct guarded {
    char *address;
    size_t size;
    uint32_t node_id;
    uint32_t generation; /* of the image that has that node */
};

/* Stands for an alignment that the program has not asked for. */
#define USUAL_ALIGNMENT SIZE_MAX

/* Returns whether blocks are to get guards, and can. */
bool rsinst_guards_start(void);
/* Zeroed memory; or null if the block must do without a guard. */
void *rsinst_guarded_allocate(size_t size, size_t alignment);
/* Null for any other pointer. */
struct guarded *rsinst_guarded_block(const void *address);
void rsinst_guarded_free(struct guarded *block);
/* The block whose guard page holds this address, or null. */
const struct guarded *rsinst_block_guarded_by(const void *address);
/* Looks for overruns that were too short to reach a guard page. */
void rsinst_guarded_check_all(void);

/* fault.c */
void rsinst_catch_overruns(void);

/* overrun.c */

/* `node` is where it happened or was seen, or null; `offset` counts from the block's start. */
void rsinst_record_overrun(const struct guarded *block, const struct rsinst_node *node, size_t offset, uint16_t flags);
/* Says on standard error what has been recorded, if anything. */
void rsinst_tell_overruns(void);

/* unseen.c: runs a function in a copy of the process that the program cannot see, and returns whether that exited with
 * 0. */
bool rsinst_run_unseen(int (*function)(void));

#pragma GCC visibility pop

#endif
