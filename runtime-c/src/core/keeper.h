/* The keeper: a small process beside the measured one that does what must happen while that hangs, or after it has
 * crashed. It stamps the time, lets stopped regions be tried again, and sends snapshots from the node. */
#ifndef RSINST_KEEPER_H
#define RSINST_KEEPER_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

void rsinst_keeper_start(struct process *process);
void rsinst_keeper_stop(struct process *process);

#pragma GCC visibility pop

#endif
