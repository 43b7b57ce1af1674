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

/* A one-sided transfer to or from a rank of MPI_COMM_WORLD or a processing element. A negative one is left out. */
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

/* spec/trace-format.md gives each event's operands. */
enum rsinst_event {
    RSINST_EVENT_LEAVE_THROUGH,
    RSINST_EVENT_SEND,
    RSINST_EVENT_SEND_DONE,
    RSINST_EVENT_RECEIVE_POSTED,
    RSINST_EVENT_RECEIVE,
    RSINST_EVENT_REQUEST_DROPPED,
    RSINST_EVENT_COLLECTIVE,
    RSINST_EVENT_PUT,
    RSINST_EVENT_GET,
    RSINST_EVENT_FORK,
    RSINST_EVENT_TEAM_BEGIN,
    RSINST_EVENT_ACQUIRE,
    RSINST_EVENT_RELEASE,
    RSINST_EVENT_HOLD,
    RSINST_EVENT_COUNTER,
    RSINST_EVENT_SAMPLE,
    RSINST_EVENT_ACTIVITY,
    RSINST_EVENT_RESTATE,
};

/* Adds an event of up to seven operands, at this moment or at that of the event before. */
void rsinst_trace_event(enum rsinst_event code, bool is_now, unsigned count, const uint64_t *operands);

#define RSINST_TRACE_EVENT(code, is_now, ...)                                                                          \
    rsinst_trace_event(code, is_now, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t),                       \
                       (const uint64_t[]){__VA_ARGS__})

/* Evenly spaced ranks of MPI_COMM_WORLD. */
struct rsinst_ranks {
    int32_t first, step, count;
};

/* Stores the ranks of communicators: `members` ranges, and `others` more for an intercommunicator. Returns the record's
 * id, or 0, and points `count` at its number of communicators, which the caller keeps. */
uint32_t rsinst_trace_group(const struct rsinst_ranks *ranges, uint32_t members, uint32_t others, uint32_t **count);

#pragma GCC visibility pop

#endif
