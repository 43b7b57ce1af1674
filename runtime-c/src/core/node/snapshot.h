/* The node's snapshot file in the run's folder (spec/profile-format.md). Nothing here uses libc or static data. */
#ifndef RSINST_SNAPSHOT_H
#define RSINST_SNAPSHOT_H

#include "core/node/members.h"

#pragma GCC visibility push(hidden)

/* Opens one of the node's files in the run's folder, once the snapshot file has given them their name. */
int rsinst_open_delivered(const struct keeper *keeper, const char *ending, int flags);

/* These return 0 or the negated error number. */

/* Opens the file, which it makes if there is none. */
long rsinst_snapshot_open(struct keeper *keeper);

/* Makes these images the latest snapshot. */
long rsinst_snapshot_write(struct keeper *keeper, const char *images, size_t size);

/* Has the kernel send the latest snapshot to the server, and keeps it until a later one has surely arrived too. */
void rsinst_snapshot_flush(struct keeper *keeper);

/* Closes the file. With `is_done`, it is removed or known to be gone, and its name is free for others. */
void rsinst_snapshot_close(struct keeper *keeper, bool is_done);

#pragma GCC visibility pop

#endif
