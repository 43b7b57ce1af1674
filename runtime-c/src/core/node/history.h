/* The run over time (spec/profile-format.md). What the keeper runs uses neither libc nor static data. */
#ifndef RSINST_HISTORY_H
#define RSINST_HISTORY_H

#include "core/node/members.h"

#pragma GCC visibility push(hidden)

/* Makes room for the history in the process's image. The caller holds the lock. */
void rsinst_history_begin(struct image_header *header);

/* For the keeper, who has just stamped the member: ends a stretch, if one is due. */
void rsinst_history_extend(struct member *member);

#pragma GCC visibility pop

#endif
