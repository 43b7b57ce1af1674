/* Adaptation: a call path whose visits are many and short goes from timed to sampled, and its region may be stopped. */
#ifndef RSINST_ADAPT_H
#define RSINST_ADAPT_H

#include "core/regions.h"
#include "core/thread.h"

#pragma GCC visibility push(hidden)

/* A node's pace changes only as one of its visits ends. PACE_LONG: timed, and found long, but with little time yet. */
enum pace { PACE_FIXED, PACE_NEW, PACE_TIMED, PACE_SAMPLED, PACE_LONG };

/* Sets the process's limits, and measures what a visit costs. */
void rsinst_adapt_calibrate(struct process *process);

/* Prepares a node before it becomes its parent's last child. */
void rsinst_adapt_new_node(struct rsinst_node *node, struct region *region);

/* Gives a long visit's ticks to the callers that are only counting theirs, since no sample stands for a long visit. A
 * timed caller does the same for those above it when it ends. */
void rsinst_credit_long_visit(const struct rsinst_node *node, uint64_t ticks);

/* Looks at the current node after a timed visit of `ticks` that ended `now`, and leaves it. */
void rsinst_review_and_ascend(struct thread *thread, struct rsinst_node *node, uint64_t ticks, uint64_t now);

#pragma GCC visibility pop

#endif
