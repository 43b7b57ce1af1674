/* The keeper: one small process for each node and run, which does what must happen while the measured ones hang, or
 * after they have crashed. Ten times a second it looks at each of them, and copies what they keep on the node. */
#ifndef RSINST_KEEPER_H
#define RSINST_KEEPER_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* For a process that has entered the roster: starts a keeper unless there is one. Returns whether there is one now. */
bool rsinst_keeper_start(struct process *process);

/* Ends the process's membership. The last on its node waits until the keeper has finished, or does that work itself. */
void rsinst_keeper_part(struct process *process);

#pragma GCC visibility pop

#endif
