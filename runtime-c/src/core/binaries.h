/* Keeps in the experiment what gives names to a binary's addresses, so that they outlive it (spec/profile-format.md).
 *
 * A process only leaves a request on its node, where no network is involved. The keeper serves it in slices while
 * the program runs, and what remains at the end is done once the clock has stopped. */
#ifndef RSINST_BINARIES_H
#define RSINST_BINARIES_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Takes a record that has entered the image, and leaves a request if it is a module's. Safe in signal handlers. */
void rsinst_binaries_request(const char *record);

/* Copies a few megabytes at most. Returns whether more may be left. */
bool rsinst_binaries_advance(const struct place *place);

/* Removes the requests from the run's folder on the node. */
void rsinst_binaries_forget(int node_folder);

#pragma GCC visibility pop

#endif
