/* Adaptation: a call path whose visits are many and short goes from timed to sampled, and its region may be stopped. */
#ifndef RSINST_ADAPT_H
#define RSINST_ADAPT_H

#include "core/regions.h"
#include "rsinst_call_tree.h"

#pragma GCC visibility push(hidden)

/* Sets the process's limits, and measures what a visit costs. */
void rsinst_adapt_calibrate(struct process *process);

/* Prepares a node before it becomes its parent's last child. */
void rsinst_adapt_new_node(struct rsinst_node *node, struct region *region);

#pragma GCC visibility pop

#endif
