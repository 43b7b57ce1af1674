/* What the kernel says that a process has used. Nothing here uses libc or static data. */
#ifndef RSINST_CORE_USAGE_H
#define RSINST_CORE_USAGE_H

#include "core/format.h"

#pragma GCC visibility push(hidden)

/* Brings the header's figures of memory and processor time up to date. */
void rsinst_note_own_usage(struct image_header *header);

/* The same from outside. Returns false if the id is that of a stranger, as it may be in another namespace. */
bool rsinst_note_usage(struct image_header *header);

#pragma GCC visibility pop

#endif
