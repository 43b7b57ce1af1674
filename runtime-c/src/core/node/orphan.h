/* Starts copies of the process that no measured process can see. They must use neither libc nor static data. */
#ifndef RSINST_ORPHAN_H
#define RSINST_ORPHAN_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Whether a copy would stay unseen and do no harm. `has_relatives` says that a measured ancestor may be alive. */
bool rsinst_may_start_orphan(const struct process *process, bool has_relatives);

/* A copy on its way. */
struct orphan {
    int (*work)(struct process *process, int file, void *argument);
    struct process *process;
    int file; /* the only one that it has open, or -1 */
    void *argument;

    int flags;
    int go_between;
    int was_subreaper;
    int saved_errno;
    bool has_started;
    char *stack;
};

/* Begins to make a copy that has a session of its own, and runs `work`. The caller gives the first four fields, zeroes
 * the rest, and may close the file afterwards. */
void rsinst_begin_orphan(struct orphan *orphan);

/* Must follow before the program goes on. Returns whether the copy has started. */
bool rsinst_await_orphan(struct orphan *orphan);

#pragma GCC visibility pop

#endif
