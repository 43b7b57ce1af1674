/* Finds a thread whose keys are empty. The C library empties them before and between the thread's destructors, and the
 * last thread then goes on to `exit`. A copy of the runtime may first meet the thread there. */
#ifndef RSINST_THREAD_TABLE_H
#define RSINST_THREAD_TABLE_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Adds the calling thread. The caller holds the lock. */
void rsinst_thread_table_add(struct process *process, struct thread *thread);

/* The calling thread, or null. Safe in signal handlers. */
struct thread *rsinst_thread_table_find(struct process *process);

#pragma GCC visibility pop

#endif
