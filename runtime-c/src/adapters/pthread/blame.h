/* Charges the time that threads wait to the call path that kept them waiting. */
#ifndef RSINST_BLAME_H
#define RSINST_BLAME_H

#include "adapters/interpose/interpose.h"

#pragma GCC visibility push(hidden)

void rsinst_blame_start(void);

/* A thread begins to wait for a lock, and ends that with or without it. */
struct slot *rsinst_begin_waiting(const void *lock);
void rsinst_end_waiting(struct slot *slot);

/* Where a call path of this thread collects blame. Both may be null. */
struct holder_record *rsinst_holder_at(struct rsinst_node *node);

/* This call path holds the lock from now on, or is the last to have signalled the condition. It may be null. */
void rsinst_become_holder(const void *object, struct holder_record *holder);

/* A wait for a condition or semaphore that began at this tick has been ended by a signal. */
void rsinst_blame_signaller(const void *condition, uint64_t start);

#pragma GCC visibility pop

#endif
