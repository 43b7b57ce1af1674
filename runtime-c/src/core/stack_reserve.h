/* More stack for the first thread, once probes have been seen to recurse: each level then pays for a probe's frame. */
#ifndef RSINST_STACK_RESERVE_H
#define RSINST_STACK_RESERVE_H

#include "core/format.h"

#pragma GCC visibility push(hidden)

/* Looks at a node that has just been made. */
void rsinst_reserve_stack_for(const struct rsinst_node *node);

#pragma GCC visibility pop

#endif
