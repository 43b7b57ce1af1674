/* Call paths that come from the machine's stack, for code without probes. Safe in signal handlers and in malloc. */
#ifndef RSINST_STACK_H
#define RSINST_STACK_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* As link_with_rsinst_enter, but the frames between the innermost open region and the caller come into the path first.
 * rsinst's own frames are left out. Close the visit with rsinst_exit_from_stack. */
struct rsinst_node *rsinst_enter_from_stack(rsinst_site *site);
void rsinst_exit_from_stack(struct rsinst_node *node);

/* The node that rsinst_enter_from_stack would open, with one more visit that is not timed and is not left open. With a
 * null site, the node of the caller's own frame, and no visit. May return null. */
struct rsinst_node *rsinst_count_from_stack(rsinst_site *site);

#pragma GCC visibility pop

#endif
