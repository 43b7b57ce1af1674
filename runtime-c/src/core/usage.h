/* What the kernel says that a process has used. Nothing here uses libc or static data. */
#ifndef RSINST_CORE_USAGE_H
#define RSINST_CORE_USAGE_H

#include "core/format.h"

#pragma GCC visibility push(hidden)

/* Brings the header's figures of memory and processor time up to date. The first call must be the process's own. */
void rsinst_note_usage(struct image_header *header, bool is_own);

#pragma GCC visibility pop

#endif
