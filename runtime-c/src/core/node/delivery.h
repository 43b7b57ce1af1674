/* Storage on the node: brings what the members record to the run's folder, in three files for the whole node. Uses
 * neither libc nor static data. */
#ifndef RSINST_DELIVERY_H
#define RSINST_DELIVERY_H

#include "core/node/members.h"

#pragma GCC visibility push(hidden)

/* Adds the images of ended members to the node's profile file and new events to its trace file, and writes a snapshot
 * of the members that live. Returns 0 or the negated error number. */
long rsinst_deliver(struct keeper *keeper);

#pragma GCC visibility pop

#endif
