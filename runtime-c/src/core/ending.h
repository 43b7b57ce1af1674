/* The end of the process's image. */
#ifndef RSINST_ENDING_H
#define RSINST_ENDING_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* For a destructor: if it can only be running because the process exits, puts the end off until the exit status is
 * known and all libraries have run theirs. */
void rsinst_await_exit(void);

/* The last copy of the runtime has gone. The caller holds the lock. */
void rsinst_end_image(struct process *process);

#pragma GCC visibility pop

#endif
