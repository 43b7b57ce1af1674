/* The events that adapters add to a trace. Each does nothing unless the calling thread is traced. Visits need no call:
 * the core traces those that it times. */
#ifndef RSINST_TRACE_H
#define RSINST_TRACE_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* Whether this process records a trace. */
bool rsinst_tracing(void);

/* The present moment, in the ticks that rsinst_trace_activity takes, and how many of them make a second. */
uint64_t rsinst_trace_now(void);
double rsinst_trace_rate(void);

/* A one-sided transfer to or from a rank of MPI_COMM_WORLD or a processing element. */
void rsinst_trace_put(int target, uint64_t bytes);
void rsinst_trace_get(int target, uint64_t bytes);

/* The thread has just got a lock, or is about to give it up. */
void rsinst_trace_acquire(const void *lock);
void rsinst_trace_release(const void *lock);

/* The value that a counter has reached. The metric is a record, as for rsinst_add_uint64. */
void rsinst_trace_counter(rsinst_site *metric, double value);

/* A sample found the thread at this node. Safe in a signal handler. */
void rsinst_trace_sample(const struct rsinst_node *node);

/* Work that a device has done for a node of any thread. Queues are numbered by the adapter, within the process. */
void rsinst_trace_activity(const struct rsinst_node *node, unsigned queue, uint64_t start, uint64_t end);

#pragma GCC visibility pop

#endif
