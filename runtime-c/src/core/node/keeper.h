/* The keeper: one small process for each node and run, which does what must happen while the measured ones hang, or
 * after they have crashed. Ten times a second it looks at each of them, and copies what they keep on the node. */
#ifndef RSINST_KEEPER_H
#define RSINST_KEEPER_H

#include "core/node/orphan.h"

#pragma GCC visibility push(hidden)

/* For a process that has entered the roster: starts a keeper unless there is one. rsinst_await_orphan must follow
 * before it enrols, and says whether there is one now. */
void rsinst_keeper_start(struct process *process, struct orphan *keeper);

/* Ends a member's membership. Returns the roster's file for the next call, which must follow. */
int rsinst_keeper_let_go(struct process *process);

/* The last process on its node waits until the keeper has finished, or does that work itself. */
void rsinst_keeper_await(struct process *process, int file);

#pragma GCC visibility pop

#endif
