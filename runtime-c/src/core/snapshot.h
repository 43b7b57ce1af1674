/* Storage on the node: the images of a run's processes lie in one folder there, and reach the run's folder together,
 * as one file that is replaced by rename. Uses neither libc nor static data, so that the keeper can call it. */
#ifndef RSINST_SNAPSHOT_H
#define RSINST_SNAPSHOT_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Makes the node's folder if need be, and locks it so that an image can be added. Returns it open. */
int rsinst_snapshot_enter(const struct place *place);

/* Unlocks and closes a folder. */
void rsinst_snapshot_leave(int folder);

/* Sends a first snapshot, unless another process of the node has. */
void rsinst_snapshot_start(const struct place *place);

/* Sends a snapshot unless the last is younger than `seconds`, or another is under way. */
void rsinst_snapshot_refresh(const struct place *place, int seconds);

/* After a process has ended: if it was the node's last, sends the final snapshot and removes the folder.
 * Returns 0 or the negated error number. */
long rsinst_snapshot_finish(const struct place *place);

#pragma GCC visibility pop

#endif
