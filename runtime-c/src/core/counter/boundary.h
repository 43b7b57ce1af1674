/* Counters that are read whenever a thread enters or leaves a region (RSINST_COUNTERS). */
#ifndef RSINST_BOUNDARY_H
#define RSINST_BOUNDARY_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Reads the variable once the image is there. Warns of events that it cannot use. */
void rsinst_counters_choose(struct process *process);

/* Gives the calling thread its counters, if any are wanted. The caller holds the lock. */
void rsinst_counters_begin_thread(struct thread *thread);
void rsinst_counters_end_thread(struct thread *thread);

/* Books what has been counted since the last boundary on a node, or on the nearest above it that has boundaries. */
void rsinst_counters_book(struct thread *thread, struct rsinst_node *node);

#pragma GCC visibility pop

#endif
