/* What becomes of the measurement in a child of fork. */
#ifndef RSINST_FORK_H
#define RSINST_FORK_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Has this copy told of each fork. */
void rsinst_watch_forks(void);

/* For a copy that is being unloaded. The caller must not hold the lock. */
void rsinst_await_forking_threads(void);

/* Forgets the parent's image, unless that has been done. */
void rsinst_become_child(void);

/* _Fork and clone run no handlers, so each slow path looks for itself. */
static inline void rsinst_notice_fork(const struct process *process)
{
    if (UNLIKELY(process && process->is_own && !*process->is_own))
        rsinst_become_child();
}

#pragma GCC visibility pop

#endif
